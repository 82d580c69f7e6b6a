// Key parts that are written while the store cannot be.

import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { partsOf } from "../../src/store/parts.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";

const tracked = async ({ keys }) => (await keys.status()).keyParts.map(({ seq }) => seq);

async function withDisk(options) {
  const store = await tempMemory(options);
  const { id } = await store.memory.remember("Ann's blood type is O");
  const disk = tempDir();
  const backUp = (name) => store.memory.keys.backup(join(disk, "data"), { keysTo: join(disk, name) });
  const { sql, pin } = partsOf(store.context.store);
  async function backUpStuck(name) {
    sql.database.pragma("query_only = ON");
    const made = await backUp(name).finally(() => sql.database.pragma("query_only = OFF"));
    expect(made.unlogged).toBe(true);
    return made;
  }
  const notes = () => readdirSync(dirname(pin.files[0])).filter((name) => name.includes("key-part"));
  return { ...store, id, backUp, backUpStuck, notes, pin };
}

test("the next write, in any process, logs such a key part before any erasure", async () => {
  const { memory, path, id, backUpStuck, notes } = await withDisk();
  await backUpStuck("a.keys");
  await memory.close();
  const { memory: freed } = await tempMemory({ path });
  expect((await freed.forget(id, { dryRun: true })).keyPartStale).toBe(true);
  expect((await freed.forget(id, { requestId: "DSR-1" })).keyPartStale).toBe(true);
  expect((await freed.keys.status()).keyParts).toMatchObject([{ erasedSince: 1 }]);
  expect(JSON.stringify(await freed.keys.doctor())).toContain("could undo 1 erasure");
  expect((await freed.erasureCertificate("DSR-1")).requests[0].asserted.in_key_backup).toBe(true);
  expect([notes(), (await freed.verify()).problems]).toEqual([[], []]);
});

test("each file counts once, until a backup writes over it, and passes for no other", async () => {
  const { memory, backUp, backUpStuck } = await withDisk();
  await backUp("a.keys");
  await backUp("b.keys");
  const [a, b] = await tracked(memory);
  for (const name of ["a.keys", "a.keys", "c.keys", "c.keys"]) await backUpStuck(name);
  expect((await backUp("a.keys")).unlogged).toBeUndefined();
  const [, c, newA] = await tracked(memory);
  expect(await tracked(memory)).toEqual([b, c, newA]);
  expect(c).toBeGreaterThan(Math.max(a, b));
  await backUpStuck("c.keys");
  await backUp("c.keys");
  expect(await tracked(memory)).toEqual([b, newA, expect.toSatisfy((seq) => seq > newA)]);
});

test("a note that a crash left behind its event is not logged twice", async () => {
  const { memory, backUpStuck, pin } = await withDisk();
  await backUpStuck("a.keys");
  const [note] = pin.keyPartNotes.list();
  await memory.rememberMany([{ text: "One" }]);
  pin.keyPartNotes.add(note);
  await memory.rememberMany([{ text: "Two" }]);
  expect([await tracked(memory), pin.keyPartNotes.list()]).toEqual([[expect.any(Number)], []]);
});

test("a store that is recovered from such a key part counts it, with no note", async () => {
  const { id, backUpStuck } = await withDisk({ pin: false });
  const { data, keys } = await backUpStuck("a.keys");
  const { path } = await recoverMemory({ path: join(tempDir(), "memory.db"), data, keys });
  const { memory } = await tempMemory({ path });
  expect((await memory.forget(id)).keyPartStale).toBe(true);
  expect((await memory.keys.status()).keyParts).toMatchObject([{ erasedSince: 1 }]);
});
