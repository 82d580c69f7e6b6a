// A run of scrypt takes 128 MiB and a noticeable time, so there is one for each salt. These count Node's runs.
// A new salt also gets one from a second implementation, which checks it.
import { scryptSync } from "node:crypto";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { combineShares } from "../../src/custody/combine.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { ALICE, BOB, expectSound, household, refusal } from "./support.js";

vi.mock("node:crypto", async (importOriginal) => {
  const original = await importOriginal();
  return { ...original, scryptSync: vi.fn(original.scryptSync) };
});

const passphrase = "open sesame";
const newPassphrase = "open barley";
const newPath = () => join(tempDir(), "memory.db");

async function runsOf(work) {
  scryptSync.mockClear();
  await work();
  return scryptSync.mock.calls.length;
}

/** A closed store with a backup and two shares. */
async function estate(options = { passphrase }) {
  const home = await household(options);
  const { shares } = await home.memory.keys.split({ shares: 2, threshold: 2 });
  await home.backup();
  const { keyring } = await home.memory.keys.status();
  await home.memory.close();
  const copy = newPath();
  copyFileSync(home.path, copy);
  return { ...home, shares, keyring, copy, parts: { data: home.folder, keys: home.keysTo } };
}

const opened = async (options) => expectSound((await tempMemory({ ...options, onNotice() {} })).memory, ALICE, BOB);

test.each([
  ["creating", () => tempMemory({ passphrase })],
  ["opening", ({ path }) => opened({ path, passphrase })],
  ["a wrong passphrase", ({ path }) => refusal(tempMemory({ path, passphrase: newPassphrase }))],
  ["adopting a copy", ({ copy, keyring }) => opened({ path: copy, keyring, passphrase, adopt: "copy" })],
  ["combining shares", ({ path, shares }) => combineShares({ path, shares, newPassphrase })],
  ["recovering", ({ parts }) => recoverMemory({ ...parts, path: newPath(), passphrase })],
  ["recovering as new", ({ parts }) => recoverMemory({ ...parts, path: newPath(), passphrase, asNew: true })],
  [
    "recovering with shares",
    ({ parts, shares }) => recoverMemory({ ...parts, path: newPath(), shares, newPassphrase }),
  ],
])("%s runs scrypt once", async (_, work) => {
  const store = await estate();
  expect(await runsOf(() => work(store))).toBe(1);
});

test.each(["moved", "copy"])("adopting as %s, with a keyring kept apart, runs it once", async (adopt) => {
  const original = adopt === "moved" ? { passphrase, keyring: join(tempDir(), "memory.key") } : {};
  const { path, copy, keyring } = await estate(original);
  if (adopt === "moved") rmSync(path);
  expect(await runsOf(() => opened({ path: copy, keyring, passphrase, adopt }))).toBe(1);
});

test.each(["store", "master_key_id"])("opening despite a damaged %s in the head row runs it once", async (column) => {
  const { path } = await estate();
  withDatabase(path, (database) => database.exec(`UPDATE head SET ${column} = 'x' || substr(${column}, 2)`));
  const verify = async () => {
    const { problems } = await (await tempMemory({ path, passphrase })).memory.verify();
    expect(problems).toContainEqual(expect.objectContaining({ code: "head_damaged" }));
  };
  expect(await runsOf(verify)).toBe(1);
});

test("an open store runs it only for a new salt, its own or another process's", async () => {
  const { memory, path, backup } = await household({ passphrase });
  const { memory: other } = await tempMemory({ path, passphrase });
  const follow = () => expectSound(other, ALICE, BOB);
  expect(await runsOf(backup)).toBe(0);
  expect(await runsOf(() => memory.keys.split({ shares: 2, threshold: 2 }))).toBe(0);
  expect(await runsOf(() => memory.keys.rotate())).toBe(0);
  expect(await runsOf(follow)).toBe(0);

  expect(await runsOf(() => memory.keys.rekey(passphrase))).toBe(1);
  expect(await runsOf(follow)).toBe(1);
  expect(await runsOf(() => memory.keys.rotate())).toBe(0);
  expect(await runsOf(follow)).toBe(0);

  await memory.keys.rekey(newPassphrase);
  expect(await runsOf(() => refusal(other.list()))).toBe(1);
  expect(await runsOf(() => refusal(other.list()))).toBe(0);
});

const COUNTER = `
  import crypto from "node:crypto";
  import { syncBuiltinESMExports } from "node:module";
  const { scryptSync } = crypto;
  crypto.scryptSync = (...args) => {
    console.error("scrypt ran");
    return scryptSync(...args);
  };
  syncBuiltinESMExports();`;

test.each([
  ["list", 1, ({ path }) => ["list", "--db", path]],
  ["backup", 1, ({ path, folder, keysTo }) => ["backup", folder, "--keys-to", keysTo, "--db", path]],
  ["recover", 1, ({ folder, keysTo }) => ["recover", folder, "--keys", keysTo, "--db", newPath()]],
  ["rekey", 2, ({ path }) => ["rekey", "--db", path]],
  ["protect-keys for a new store", 1, () => ["protect-keys", "--db", newPath()]],
])("the command %s runs it %i times", async (_, runs, argsFor) => {
  const env = {
    NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(COUNTER)}`,
    MEMSEAL_PASSPHRASE: passphrase,
    MEMSEAL_NEW_PASSPHRASE: newPassphrase,
  };
  const { status, stderr } = await memseal(argsFor(await estate()), { env });
  expect([status, stderr.match(/scrypt ran/g).length], stderr).toEqual([0, runs]);
});
