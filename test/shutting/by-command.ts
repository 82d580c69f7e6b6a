import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";

/** Someone at a shell in a new folder, with the store `data/memory.db`. What is put into `env` later counts too. */
export function userWith(variables) {
  const dir = tempDir();
  const env = { MEMSEAL_DB: "data/memory.db", ...variables };
  const run = (line) => memseal(Array.isArray(line) ? line : line.split(" "), { cwd: dir, env });
  return {
    dir,
    env,
    run,
    /** What a command prints, which must succeed. */
    async does(line) {
      const { status, stdout, stderr } = await run(line);
      expect(status, stderr).toBe(0);
      return stdout;
    },
    /** The one line with which a command fails. */
    async isRefused(line, status = 1) {
      const result = await run(line);
      expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(/^memseal: .*\n$/) });
      return result.stderr;
    },
    copy: (name) => copyFileSync(join(dir, env.MEMSEAL_DB), join(dir, name)),
  };
}

/** Leaves Bob's record in the store, Ann's erased, and `snapshot.db` from before that, open for seven more days. */
export async function forgetAfterSnapshot({ does, isRefused, copy }) {
  await does(["remember", "Ann keeps bees", "--subject", "ann"]);
  await does(["remember", "Bob plays the oboe"]);
  copy("snapshot.db");
  expect(await does("forget --subject ann --yes")).toMatch(/Not purged yet: .* until `memseal shred`/);
  expect(await isRefused("shred", 2)).toContain("Say once with --keep-days");
  expect(await does("shred --keep-days 7")).toMatch(/No epoch was destroyed.* is kept until .* not purged yet/s);
  expect(await does("--db snapshot.db --no-pin recall bees")).toContain("Ann keeps bees");
}

export async function expectSnapshotShut({ does, isRefused }) {
  expect(await isRefused("--db snapshot.db --no-pin recall bees")).toContain("`memseal shred` has shut");
  expect(await does("list")).toMatch(/^[^\n]*Bob plays the oboe[^\n]*\n$/);
}
