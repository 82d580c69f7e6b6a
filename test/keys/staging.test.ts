// How a recovery puts its store in place, and what it makes of a key part that is not a file at rest.
// @module-tag slow
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { filesUnder, tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { ALICE, BOB, expectSound, household, recovered, refusal } from "./support.js";

const disk = vi.hoisted(() => ({ before: undefined }));
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const watched = (name) => [
    name,
    (...args) => {
      const { before } = disk;
      disk.before = undefined;
      before?.();
      disk.before = before;
      return fs[name](...args);
    },
  ];
  return { ...fs, ...Object.fromEntries(["openSync", "renameSync", "linkSync", "rmSync"].map(watched)) };
});

const placesIn = (dir) => ({ path: join(dir, "disk", "memory.db"), keyring: join(dir, "stick", "memory.key") });

/** Recovers into `dir`, and returns what a kill would have left there at each step. */
async function killedRecoveries(parts, dir) {
  const states = [];
  disk.before = () => {
    states.push(tempDir());
    cpSync(dir, states.at(-1), { recursive: true });
  };
  await recoverMemory({ ...parts, ...placesIn(dir) }).finally(() => {
    disk.before = undefined;
  });
  return states;
}

test("a keyring that is to live elsewhere is never on the database's disk", async () => {
  const dir = tempDir();
  const states = await killedRecoveries(await (await household()).backup(), dir);
  const { master } = JSON.parse(readFileSync(placesIn(dir).keyring, "utf8"));
  const holders = states.flatMap((state) =>
    [...filesUnder(state)].filter(([, bytes]) => bytes.includes(master)).map(([file]) => file.slice(state.length + 1)),
  );
  expect(new Set(holders.map((file) => file.split("/")[0]))).toEqual(new Set(["stick"]));
});

test("after a kill at any step, the next recovery removes a keyring only if no store ever had it", async () => {
  const [parts, dir] = [await (await household()).backup(), tempDir()];
  const { path, keyring } = placesIn(dir);
  const outcomes = new Set();
  for (const state of await killedRecoveries(parts, dir)) {
    renameSync(dir, join(tempDir(), "earlier"));
    cpSync(state, dir, { recursive: true });
    const [isPlaced, hasKeyring] = [existsSync(path), existsSync(keyring)];
    outcomes.add(`store ${isPlaced}, keyring ${hasKeyring}`);
    const kept = isPlaced ? `${path}.kept` : path;
    if (isPlaced) {
      renameSync(path, kept);
      expect((await refusal(recoverMemory({ ...parts, path, keyring }))).code).toBe("output_exists");
    } else {
      await recoverMemory({ ...parts, path, keyring });
      expect(readdirSync(join(dir, "stick"))).toEqual(["memory.key"]);
    }
    const { memory } = await tempMemory({ path: kept, keyring, create: false });
    await expectSound(memory, ALICE, BOB);
    await memory.close();
  }
  expect([...outcomes]).toEqual([
    "store false, keyring false",
    "store false, keyring true",
    "store true, keyring true",
  ]);
});

test("a backup that replaces the key part meanwhile costs the recovery nothing", async () => {
  const { memory, backup, folder, keysTo } = await household();
  const { shares } = await memory.keys.split({ shares: 2, threshold: 2 });
  await backup();
  const path = join(tempDir(), "memory.db");
  const newPassphrase = () => backup().then(() => "the heir's");
  expect(await recoverMemory({ path, data: folder, keys: keysTo, shares, newPassphrase })).toMatchObject({
    records: 4,
    lost: [],
  });

  await memory.remember("Written between two backups");
  const during = recovered({ data: folder, keys: keysTo });
  await new Promise(setImmediate);
  await backup();
  expect((await during).result.lost).toEqual([]);
});

test("a pipe in place of a part or a keyring is called a pipe", async () => {
  const { backup, path } = await household();
  const [parts, pipe] = [await backup(), join(tempDir(), "input")];
  execFileSync("mkfifo", [pipe]);
  const attempts = [
    () => recovered({ ...parts, keys: pipe }),
    () => recovered({ ...parts, data: pipe }),
    () => tempMemory({ path, keyring: pipe }),
  ];
  for (const attempt of attempts) {
    expect(await refusal(attempt())).toMatchObject({ code: "bad_path", message: expect.stringContaining("is a pipe") });
  }
});
