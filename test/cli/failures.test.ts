import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";

async function closedStore(options = {}) {
  const store = await tempMemory(options);
  await store.memory.remember("Alice keeps bees");
  await store.memory.close();
  return store;
}

/** Runs a command that must fail with one line, and leave every file under `dir` as it was. */
async function expectRefusal(dir, args, { status, code, env }) {
  const before = filesUnder(dir);
  const result = await memseal([...args, "--json"], { env });
  expect({ status: result.status, code: result.json().error.code }).toEqual({ status, code });
  expect(result.stderr).toMatch(/^memseal: [^\n]+\n$/);
  expect(filesUnder(dir)).toEqual(before);
  return result;
}

test("a wrong or missing passphrase is refused, and verify calls it unchecked", async () => {
  const { dir, path } = await closedStore({ passphrase: "the right one" });
  const env = { MEMSEAL_PASSPHRASE: "the wrong one" };
  const { stderr } = await expectRefusal(dir, ["remember", "x", "--db", path], {
    status: 1,
    code: "wrong_passphrase",
    env,
  });
  expect(stderr).not.toContain("wrong one");
  await expectRefusal(dir, ["list", "--db", path], { status: 1, code: "passphrase_required" });
  await expectRefusal(dir, ["verify", "--db", path], { status: 3, code: "wrong_passphrase", env });
});

test("a missing keyring is never replaced by a new one", async () => {
  const { dir, path } = await closedStore();
  rmSync(`${path}.key`);
  await expectRefusal(dir, ["remember", "x", "--db", path], { status: 1, code: "keyring_missing" });
  await expectRefusal(dir, ["verify", "--db", path], { status: 3, code: "keyring_missing" });
});

test("another store's keyring opens nothing, and is not adopted by a new store", async () => {
  const [{ dir, path }, other] = [await closedStore(), await closedStore()];
  copyFileSync(`${other.path}.key`, `${path}.key`);
  await expectRefusal(dir, ["remember", "x", "--db", path], { status: 1, code: "keyring_mismatch" });
  rmSync(path);
  await expectRefusal(dir, ["remember", "x", "--db", path], { status: 1, code: "keyring_mismatch" });
});

test.each([
  ["text", (path) => writeFileSync(path, "Dear diary,\n".repeat(100))],
  ["one byte", (path) => writeFileSync(path, "x")],
  [
    "another program's database",
    (path) => withDatabase(path, (database) => database.exec("CREATE TABLE notes (body)")),
  ],
  ["a folder", (path) => mkdirSync(path)],
])("a file that is %s is no store", async (_, make) => {
  const dir = tempDir();
  make(join(dir, "m.db"));
  await expectRefusal(dir, ["remember", "x", "--db", join(dir, "m.db")], { status: 2, code: "not_a_store" });
});

test("a path that ends in a space is refused, and does not reach the store without one", async () => {
  const { dir, path } = await closedStore();
  await expectRefusal(dir, ["remember", "x", "--db", `${path} `], { status: 2, code: "bad_path" });
});

test("a store of a newer format is left alone", async () => {
  const { dir, path } = await closedStore();
  withDatabase(path, (database) => database.pragma("user_version = 99"));
  await expectRefusal(dir, ["remember", "x", "--db", path], { status: 1, code: "format_too_new" });
});

test("a malformed import names its line and writes nothing", async () => {
  const { dir, path } = await closedStore();
  const file = join(dir, "notes.jsonl");
  writeFileSync(file, '{"text":"one"}\n{"text":"two"}\n{"text":\n');
  const before = filesUnder(dir);
  for (const db of [path, join(dir, "new.db")]) {
    const { status, stderr } = await memseal(["import", file, "--db", db]);
    expect({ status, stderr }).toEqual({
      status: 2,
      stderr: expect.stringMatching(/^memseal: [^\n]*line 3[^\n]*\n$/i),
    });
  }
  expect(filesUnder(dir)).toEqual(before);
});

test.each([
  ["list"],
  ["recall", "bees"],
  ["identity"],
  ["checkpoint"],
  ["verify"],
  ["export"],
  ["forget", "x", "--yes"],
])("%s does not create a store", async (...args) => {
  const dir = tempDir();
  await expectRefusal(dir, [...args, "--db", join(dir, "new/m.db")], { status: 2, code: "store_missing" });
  expect(readdirSync(dir)).toEqual([]);
});

test.each([
  [["remember", " "], "invalid_input"],
  [["remember", "x", "--subject", ""], "invalid_input"],
  [["remember", "x", "--valid-from", "2026-02-30"], "invalid_input"],
  [["remember", "x", "--importance", "high"], "bad_usage"],
  [["remember", "x", "--colour", "red"], "bad_usage"],
  [["forget"], "invalid_input"],
])("bad usage %j exits 2 before a store is made", async (args, code) => {
  const dir = tempDir();
  await expectRefusal(dir, [...args, "--db", join(dir, "m.db")], { status: 2, code });
});

test("forget needs --yes where it cannot ask", async () => {
  const { dir, path } = await closedStore();
  const [{ id }] = (await memseal(["list", "--json", "--db", path])).json().records;
  await expectRefusal(dir, ["forget", id, "--db", path], { status: 1, code: "not_confirmed" });
  expect((await memseal(["forget", id, "--yes", "--json", "--db", path])).json()).toMatchObject({
    erased: [id],
    purged: true,
  });
});

test("stored text cannot drive the terminal, and --json keeps it exact", async () => {
  const { memory, path } = await tempMemory();
  const text = "red \u001b[31m \u009b2J \u202egnirts";
  await memory.remember(text);
  expect((await memseal(["list", "--db", path])).stdout).toContain("red \\u001b[31m \\u009b2J \\u202egnirts");
  expect((await memseal(["list", "--db", path, "--json"])).json().records[0].text).toBe(text);
});

test("eight processes that create one store at once end with one keyring and all their records", async () => {
  for (let round = 0; round < 3; round++) {
    const dir = join(tempDir(), "deep/er");
    const path = join(dir, "m.db");
    const env = { XDG_DATA_HOME: tempDir() };
    const results = await Promise.all(
      Array.from({ length: 8 }, (_, n) => memseal(["remember", `Note ${n}`, "--db", path], { env })),
    );
    expect(results.map(({ status }) => status)).toEqual(Array(8).fill(0));
    const keyrings = [...filesUnder(env.XDG_DATA_HOME).keys()];
    expect(keyrings).toHaveLength(1);
    expect(results.map(({ stderr }) => stderr).filter(Boolean)).toEqual([expect.stringContaining(keyrings[0])]);
    expect(readdirSync(dir).filter((name) => name.includes("key"))).toEqual([]);
    expect(existsSync(path)).toBe(true);
    const { memory } = await tempMemory({ path });
    expect((await memory.list()).records).toHaveLength(8);
    expect(await memory.verify()).toMatchObject({ ok: true, entries: 9 });
  }
});
