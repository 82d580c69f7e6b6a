// Each file operation of ours fails in turn. A copy of the folder, taken at that instant, is what a kill would leave.
// SQLite's own writes are failed and killed by test/conformance/key-faults.test.ts.
// @module-tag slow
import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { readKeyring } from "../../keys/keyring-file.js";
import { combineShares } from "../../src/custody/combine.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { openMemory } from "../../src/memory/open.js";
import { tempDir } from "../support/files.js";
import { ALICE, BOB, expectSound, ON_ANOTHER_MACHINE, recovered } from "./support.js";

const disk = vi.hoisted(() => ({ before: undefined }));
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const names = ["openSync", "writeFileSync", "fsyncSync", "renameSync", "linkSync", "rmSync", "mkdirSync"];
  const watched =
    (name) =>
    (...args) => {
      disk.before?.(args[0]);
      return fs[name](...args);
    };
  return { ...fs, ...Object.fromEntries(names.map((name) => [name, watched(name)])) };
});

const placesIn = (dir) => ({
  path: join(dir, "memory.db"),
  data: join(dir, "data"),
  keys: join(dir, "keys"),
  target: join(dir, "new", "memory.db"),
});

async function using(options, use) {
  const memory = await openMemory(options);
  try {
    return await use(memory);
  } finally {
    await memory.close();
  }
}

const copyOf = (dir) => {
  const copy = tempDir();
  cpSync(dir, copy, { recursive: true });
  return copy;
};

/** A closed store, whose backup lacks Bob. */
async function template(passphrase) {
  const dir = tempDir();
  const { path, data, keys } = placesIn(dir);
  const shares = await using({ path, keyring: `${path}.key`, passphrase }, async (memory) => {
    await memory.rememberMany(ALICE.map((text) => ({ text })));
    const split = await memory.keys.split({ shares: 2, threshold: 2 });
    await memory.keys.backup(data, { keysTo: keys });
    await memory.rememberMany(BOB.map((text) => ({ text })));
    return split.shares;
  });
  return { dir, shares };
}

/** Calls `check` on all that a fault can leave, and returns how many operations there were. */
async function atEachOperation(source, action, check) {
  for (let failing = 0; ; failing++) {
    const dir = copyOf(source);
    let [seen, killed, code] = [0, undefined, undefined];
    disk.before = (file) => {
      if (seen++ < failing) return;
      // The disk stays broken, so cleaning up fails too.
      killed ??= copyOf(dir);
      // Only a pin that cannot be written stops nothing.
      if (!String(file).startsWith(process.env.XDG_STATE_HOME)) code = "EIO";
      throw Object.assign(new Error("EIO: i/o error"), { code: "EIO", syscall: "write" });
    };
    const { result, failure } = await action(placesIn(dir)).then(
      (result) => ({ result }),
      (failure) => ({ failure }),
    );
    disk.before = undefined;
    // A rotation that is committed stands. If it cannot drop the old key from the keyring, it says that it is not purged.
    if (result?.purged === false) expect(code).toBe("EIO");
    else expect(failure?.code).toBe(code);
    if (!killed) return failing;
    for (const left of [killed, dir]) await check(placesIn(left), left, result);
  }
}

const changes = {
  "protect-keys": [undefined, ({ path }) => using({ path }, (memory) => memory.keys.protect("new"))],
  rekey: ["old", ({ path }) => using({ path, passphrase: "old" }, (memory) => memory.keys.rekey("new"))],
  "legacy combine": ["old", ({ path }, shares) => combineShares({ path, shares, newPassphrase: "new" })],
};

test.each(Object.entries(changes))(
  "%s leaves a store that opens with the old or the new passphrase",
  async (_name, [old, change]) => {
    const { dir, shares } = await template(old);
    const openedBy = new Set();
    await atEachOperation(
      dir,
      (places) => change(places, shares),
      async ({ path }, left, result) => {
        const check = (passphrase) =>
          using({ path, passphrase }, async (memory) => {
            await expectSound(memory, ALICE, BOB);
            if (result) expect([passphrase, readKeyring(`${path}.key`).previous]).toEqual(["new", undefined]);
            await memory.keys.rotate();
            openedBy.add(passphrase);
          });
        await check(old).catch((error) => (/passphrase/.test(error.code) ? check("new") : Promise.reject(error)));
        expect(readdirSync(left).filter((name) => name.endsWith(".tmp"))).toEqual([]);
        await combineShares({ path, shares, newPassphrase: "the heir's" });
      },
    );
    expect(openedBy).toEqual(new Set([old, "new"]));
  },
);

test("backup leaves the store whole, and a backup that recovers", async () => {
  const backUp = ({ path, data, keys }) => using({ path }, (memory) => memory.keys.backup(data, { keysTo: keys }));
  const outcomes = new Set();
  await atEachOperation((await template(undefined)).dir, backUp, async (places, left) => {
    await using({ path: places.path }, (memory) => expectSound(memory, ALICE, BOB));
    const { result } = await recovered({ data: places.data, keys: places.keys, ...ON_ANOTHER_MACHINE });
    outcomes.add(`${result.records} records, ${result.lost.length} lost`);
    await backUp(places);
    expect(readdirSync(left, { recursive: true }).filter((name) => name.endsWith(".tmp"))).toEqual([]);
  });
  expect([...outcomes]).toEqual(["2 records, 0 lost", "2 records, 2 lost", "4 records, 0 lost"]);
});

test("recover leaves a whole store, or none and nothing in the way of the next try", async () => {
  const recover = ({ data, keys, target }) =>
    recoverMemory({ path: target, data, keys, passphrase: "old", acceptOlder: true });
  const placed = new Set();
  await atEachOperation((await template("old")).dir, recover, async (places) => {
    placed.add(existsSync(places.target));
    if (!existsSync(places.target)) await recover(places);
    await using({ path: places.target, passphrase: "old", create: false }, (memory) => expectSound(memory, ALICE));
  });
  expect(placed).toEqual(new Set([false, true]));
});
