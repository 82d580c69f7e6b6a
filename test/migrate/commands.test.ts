import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { builtFile, memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { withDatabase } from "../support/memory.js";
import { fixture, jsonLines } from "./support.js";

function workplace() {
  const dir = tempDir();
  const db = join(dir, "store", "memory.db");
  const save = (name, content) => {
    writeFileSync(join(dir, name), content);
    return join(dir, name);
  };
  return { dir, db, save, run: (args, options) => memseal(["--db", db, ...args], options) };
}
const many = (count) => jsonLines(Array.from({ length: count }, (_, n) => ({ text: `Reading ${n}` }))).content;

test("a malformed import gives one line and exit 2, and creates and changes nothing", async () => {
  const { dir, save, run } = workplace();
  const bad = save("bad.jsonl", `${many(2500)}{"text":"cut sh`);
  const dangling = save("dangling.csv", "text,derived_from\na,nowhere\n");
  const refused = (pattern) => ({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(new RegExp(`^memseal: .*${pattern}.*\n$`)),
  });
  expect(await run(["import", bad])).toMatchObject(refused("bad.jsonl, line 2501: "));
  expect(await run(["import", dangling])).toMatchObject(refused("line 2: derived_from"));
  expect(await run(["import", join(dir, "missing.csv")])).toMatchObject(refused("no such file"));
  expect(await run(["export"])).toMatchObject(refused("no store"));
  expect((await run(["import", fixture("padam.json"), "--dry-run"])).stdout).toMatch(
    /^Would import 4 of 4 .*Dropped: 1 row \(line 7\): it was revoked/s,
  );
  expect(readdirSync(dir).sort()).toEqual(["bad.jsonl", "dangling.csv"]);

  await run(["remember", "Here before"]);
  const before = filesUnder(dir);
  expect(await run(["import", bad])).toMatchObject(refused("line 2501"));
  expect(filesUnder(dir)).toEqual(before);
});

test("an import that is killed finishes when run again", async () => {
  const { db, save, run } = workplace();
  const total = 6000;
  const file = save("many.jsonl", many(total));
  await run(["remember", "Here before"]);
  const child = spawn(process.execPath, [builtFile("memseal.js"), "--db", db, "import", file]);
  const written = () =>
    withDatabase(db, (database) =>
      database.prepare("SELECT count(*) - 1 FROM entries WHERE json ->> 'type' = 'record'").pluck().get(),
    );
  while (child.exitCode === null && !(existsSync(db) && written() > 0)) await sleep(10);
  child.kill("SIGKILL");
  await once(child, "close");
  const done = written();
  expect(done).toBeGreaterThan(0);
  expect(done).toBeLessThan(total);

  expect((await run(["import", file, "--json"])).json()).toMatchObject({
    alreadyImported: done,
    imported: total - done,
    duplicates: 0,
  });
  expect(written()).toBe(total);
  expect((await run(["verify"])).status).toBe(0);
});

test("export pipes into import, names a subject, and undo takes the import back", async () => {
  const [first, second] = [workplace(), workplace()];
  await first.run(["import", fixture("plain.csv"), "--scope", "crm"]);
  const { stdout } = await first.run(["export", "--format", "csv"]);
  expect((await second.run(["import", "-"], { input: stdout })).stdout).toBe(
    "Imported 3 of 3 records (format: memseal).\n",
  );
  expect((await second.run(["export", "--subject", "Zoë", "--json"])).json().records).toMatchObject([
    { text: "Drinks oolong, never coffee", scope: "crm" },
  ]);
  expect(await second.run(["import", "--undo"])).toMatchObject({
    status: 1,
    stderr: "memseal: This would forget 3 records for good. Add --yes to go ahead.\n",
  });
  expect((await second.run(["import", "--undo", "--yes"])).stdout).toBe("Forgot 3 records and 5 names.\n");
  const none = await second.run(["export", "--subject", "Zoë"]);
  expect([none.status, none.json().records, none.stderr]).toEqual([0, [], "No record is held about that subject.\n"]);
});

test("export --out writes a file that only its owner can read, whole or not at all, and over no store", async () => {
  const { dir, db, save, run } = workplace();
  await run(["remember", "Allergic to walnuts", "--subject", "ines"]);
  const out = save("ines.json", "readable by all");
  const printed = (await run(["export", "--subject", "ines"])).stdout;
  for (const _ of ["over another file", "over an export"]) {
    expect(await run(["export", "--subject", "ines", "--out", out])).toMatchObject({ status: 0, stdout: "" });
    expect([readFileSync(out, "utf8"), statSync(out).mode & 0o777]).toEqual([printed, 0o600]);
  }
  expect((await run(["export", "--out", db, "--json"])).json().error.code).toBe("output_exists");
  await run(["remember", "Drinks oolong", "--subject", "ines", "--scope", "work"]);
  expect((await run(["export", "--subject", "ines", "--out", out])).status).not.toBe(0);
  expect(readFileSync(out, "utf8")).toBe(printed);
  expect(readdirSync(dir).sort()).toEqual(["ines.json", "store"]);
});
