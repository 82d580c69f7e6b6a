// The real commands under strace, which kills them or fails the disk at each sync, rename, link and truncation in turn,
// SQLite's included, and at a spread of its writes. MEMSEAL_EVERY_WRITE=1 takes every write.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { openMemory } from "../../src/memory/open.js";
import { ALICE, BOB, expectSound, household, ON_ANOTHER_MACHINE, recovered } from "../keys/support.js";
import { builtFile } from "../support/commands.js";
import { tempDir } from "../support/files.js";

const CALLS = "/^(f(data)?sync|rename(at2?)?|link(at)?|ftruncate|pwrite64)$";
const WRITES_TRIED = process.env.MEMSEAL_EVERY_WRITE ? Infinity : 8;
const passphrase = "first";

async function expectWhole(path) {
  const memory = await openMemory({ path, passphrase, create: false });
  await expectSound(memory, ALICE, BOB).finally(() => memory.close());
}

const partsIn = (dir) => ({ data: join(dir, "data"), keys: join(dir, "keys"), passphrase });

const commands = {
  // protect-keys and rekey write what this does, after seconds of scrypt.
  "rekey --keep-passphrase --db memory.db": (dir) => expectWhole(join(dir, "memory.db")),
  "backup data --keys-to keys --db memory.db": async (dir) => {
    await expectWhole(join(dir, "memory.db"));
    // This machine has seen the other copies of the store finish their backups.
    await expectSound((await recovered({ ...partsIn(dir), ...ON_ANOTHER_MACHINE })).memory, ALICE, BOB);
  },
  "recover data --keys keys --db new.db": async (dir) => {
    const path = join(dir, "new.db");
    if (!existsSync(path)) await recoverMemory({ ...partsIn(dir), path });
    await expectWhole(path);
  },
};

describe.each(Object.entries(commands))("%s", (command, check) => {
  test.each(["signal=KILL", "error=EIO"])("loses nothing to %s", async (fault) => {
    const { memory, dir: source } = await household({ passphrase });
    await memory.keys.backup(partsIn(source).data, { keysTo: partsIn(source).keys });
    await memory.close();

    function traced(...options) {
      const [dir, trace] = [tempDir(), join(tempDir(), "trace")];
      cpSync(source, dir, { recursive: true });
      const args = [
        "-o",
        trace,
        "-e",
        `trace=${CALLS}`,
        ...options,
        process.execPath,
        builtFile("memseal.js"),
        ...command.split(" "),
      ];
      const { error, status } = spawnSync("strace", args, {
        cwd: dir,
        env: { ...process.env, MEMSEAL_PASSPHRASE: passphrase },
      });
      if (error) throw error;
      return { dir, status, trace: readFileSync(trace, "utf8") };
    }

    const clean = traced();
    expect(clean.status).toBe(0);
    const calls = clean.trace.match(/^\w+(?=\()/gm);
    expect(calls).toEqual(expect.arrayContaining(["fsync", "pwrite64"]));
    for (const name of new Set(calls)) {
      const count = calls.filter((call) => call === name).length;
      const step = name === "pwrite64" ? Math.max(1, Math.ceil(count / WRITES_TRIED)) : 1;
      for (let nth = 1; nth <= count; nth += step) {
        const { dir, trace } = traced("-e", `inject=${name}:${fault}:when=${nth}+`);
        expect(trace, `${name} ${nth}`).toMatch(/INJECTED|killed by SIGKILL/);
        await check(dir);
      }
    }
  });
});
