// These edit a table, and then ask the store to erase, disclose or sign before anyone has run verify.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { rotateMaster } from "../../src/store/keys/rotation.js";
import { partsOf } from "../../src/store/parts.js";
import { FORMAT } from "../../src/store/sqlite/schema.js";
import { memosOn, newStore, on, verdictOn } from "../anchor/support.js";
import { copyOfCatalog, SPOIL_HEAD_SEAL } from "../support/catalog.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { everythingReadable, tempMemory, withDatabase } from "../support/memory.js";
import { countOnDisk, keysOf, tracesOf } from "./support.js";

async function household() {
  const store = await tempMemory({ segmentSizes: { tail: 1 } });
  const { memory, context, path } = store;
  const own = await memory.remember("Keeps zanzibees", { subject: "quetzalina" });
  const putBackCatalog = copyOfCatalog(path);
  const said = await memory.remember("Heard of zanzibees", { source: "quetzalina" });
  const derived = await memory.remember("Sells zanzibee honey", { derivedFrom: [own.id] });
  const other = await memory.remember("Bob rows", { subject: "bob" });
  await memory.refute(own.id, { reason: "zanzibee doubts" });
  const seq = ({ id }) => partsOf(context.store).catalog.seqOf(id);
  const edit = (sql) => withDatabase(path, (database) => database.exec(sql));
  const at = { own: seq(own), derived: seq(derived), other: seq(other), party: seq(own) - 1 };
  return { ...store, own, other, at, edit, putBackCatalog, hers: [own.id, said.id, derived.id] };
}

const spoil = (seq) => `UPDATE bodies SET data = zeroblob(92) WHERE seq = ${seq}`;
const copyBody = (from, to) => `REPLACE INTO bodies SELECT ${to}, owner, slot, data FROM bodies WHERE seq = ${from}`;

test.each([
  ["the name's body does not open", (at) => spoil(at.party)],
  ["a record's body does not open", (at) => spoil(at.own)],
])("a subject is forgotten whole when %s", async (_, damage) => {
  const { memory, context, edit, at, hers, other } = await household();
  edit(damage(at));
  expect(await memory.forgetSubject("quetzalina")).toMatchObject({ erased: hers, parties: 1, purged: true });
  expect(everythingReadable(context)).not.toMatch(/zanzibee|quetzalina/);
  expect((await memory.get(other.id)).text).toBe("Bob rows");
});

test("a subject is forgotten whole after a recovery that lost the name's body", async () => {
  const { memory, at, hers } = await household();
  const away = tempDir();
  const { data, keys } = await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
  const lines = readFileSync(data, "utf8").split("\n");
  lines[at.party + 1] = JSON.stringify({ entry: JSON.parse(lines[at.party + 1]).entry, lost: true });
  writeFileSync(data, lines.join("\n"));
  const again = await tempMemory({ path: (await recoverMemory({ path: join(away, "again.db"), data, keys })).path });
  expect((await again.memory.forgetSubject("quetzalina")).erased).toEqual(hers);
  expect(everythingReadable(again.context)).not.toMatch(/zanzibee|quetzalina/);
  expect((await again.memory.verify()).problems).toEqual([]);
});

test("a name whose body does not open is still not forgotten in two scopes unasked", async () => {
  const { memory, edit, at, hers } = await household();
  await memory.remember("A namesake", { subject: "quetzalina", scope: "elsewhere" });
  edit(spoil(at.party));
  await expect(memory.forgetSubject("quetzalina")).rejects.toMatchObject({ code: "ambiguous_subject" });
  expect((await memory.forgetSubject("quetzalina", { scope: "global" })).erased).toEqual(hers);
});

test.each([
  ["an older catalog is put back, which lacks records and a change", ({ putBackCatalog }) => putBackCatalog()],
  ["the catalog's blocks are removed", ({ edit }) => edit("DELETE FROM segments WHERE kind = 'catalog'")],
  ["the head's seal is spoilt", ({ edit }) => edit(SPOIL_HEAD_SEAL)],
])("when %s, a subject's erasure is refused until the store is repaired", async (_, damage) => {
  const store = await household();
  const { memory, context, hers } = store;
  const before = await memory.checkpoint();
  damage(store);
  await expect(memory.forgetSubject("quetzalina")).rejects.toMatchObject({ code: "tables_damaged" });
  await memory.repair();
  expect(await memory.checkpoint()).toBe(before);
  expect((await memory.forgetSubject("quetzalina")).erased).toEqual(hers);
  expect(everythingReadable(context)).not.toMatch(/zanzibee|quetzalina/);
});

test.each([
  ["is gone", (at) => `DELETE FROM bodies WHERE seq = ${at.own}`],
  [
    "names another's slot",
    (at) => `UPDATE bodies SET slot = (SELECT slot FROM bodies WHERE seq = ${at.other}) WHERE seq = ${at.own}`,
  ],
])("a key is destroyed, and no other's, when its body's row %s", async (_, damage) => {
  const { memory, context, dir, edit, at, own, other } = await household();
  const keys = keysOf(context).filter(({ owner }) => owner === own.id);
  edit(damage(at));
  expect(await memory.forget(own.id, { withDerived: false })).toMatchObject({ erased: [own.id], purged: true });
  expect([keys.length, tracesOf(keys, context, dir)]).toEqual([2, 0]);
  expect((await memory.get(other.id)).text).toBe("Bob rows");
  expect((await memory.verify()).problems).toEqual([]);
});

test("an old version whose newest change does not open goes with its fact", async () => {
  const { memory, context, path } = await tempMemory();
  const old = await memory.remember("Lives in Zanzibar", { key: "home", object: "Zanzibar" });
  const now = await memory.remember("Lives in Oslo", { key: "home", object: "Oslo" });
  const { catalog } = partsOf(context.store);
  withDatabase(path, (database) => database.exec(spoil(catalog.lastChange(catalog.seqOf(old.id)))));
  expect((await memory.forget(now.id)).erased).toEqual([old.id, now.id]);
  expect(everythingReadable(context)).not.toMatch(/zanzibar/i);
});

test("no second tombstone is signed when the catalog from before the first is put back", async () => {
  const { memory, path, own, other } = await household();
  const putBack = copyOfCatalog(path);
  await memory.forget(other.id);
  const before = await memory.checkpoint();
  putBack();
  for (const { id } of [other, own]) await expect(memory.forget(id)).rejects.toMatchObject({ code: "tables_damaged" });
  await memory.repair();
  expect(await memory.forget(other.id)).toMatchObject({ erased: [], notFound: [other.id] });
  expect(await memory.checkpoint()).toBe(before);
  expect((await memory.forget(own.id, { withDerived: false })).erased).toEqual([own.id]);
});

test("a report never hands out a record's key", async () => {
  const { memory, context, edit, at, other } = await household();
  await memory.forgetSubject("quetzalina");
  const { key } = keysOf(context).find(({ owner }) => owner === other.id);
  edit(copyBody(at.other, partsOf(context.store).catalog.events("erasure")[0]));
  const report = await memory.governanceReport();
  expect(report.verdict.ok).toBe(false);
  expect(JSON.stringify(report)).not.toContain(key.toString("base64"));
});

test("a body filed under another's entry is not read, disclosed or erased in its place", async () => {
  const { memory, context, edit, at, own, other } = await household();
  edit(copyBody(at.own, at.other));
  for (const ask of [memory.get, memory.prove]) {
    await expect(ask(other.id)).rejects.toMatchObject({ code: "record_damaged" });
  }
  expect((await memory.forget(other.id)).erased).toEqual([other.id]);
  expect(keysOf(context).filter(({ owner, key }) => owner === own.id && key)).toHaveLength(2);
  expect((await memory.get(own.id)).text).toBe("Keeps zanzibees");
});

test("verify finds a trigger that keeps destroyed keys", async () => {
  const { memory, edit } = await household();
  edit(
    "CREATE TABLE kept (key); CREATE TRIGGER keep AFTER UPDATE ON slots BEGIN INSERT INTO kept VALUES (old.wrapped); END",
  );
  expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["schema_changed"]);
});

test("the anchor key signs no memo that an edited journal dictates", { tags: "slow" }, async () => {
  const [net, { l3: first, path, key }] = [await localnet(), await newStore()];
  net.faults.add({ on: "getLatestBlockhash", kind: 403 });
  await expect(first.anchor(on(net))).rejects.toThrow();
  const forge = `UPDATE journal SET value = json_replace(value, '$.trip.logRoot', '${"0".repeat(64)}') WHERE key LIKE 'trip %'`;
  expect(withDatabase(path, (database) => database.prepare(forge).run().changes)).toBe(1);
  // A process that has read the journal goes by what it read.
  expect(JSON.stringify(await first.status())).not.toContain("0".repeat(64));
  const { memory } = await tempMemory({ path });
  const { l3 } = memory;
  await expect(l3.anchor(on(net))).rejects.toMatchObject({ code: "tables_damaged" });
  expect(memosOn(net)).toEqual([]);
  await memory.repair();
  await l3.anchor(on(net));
  expect(await verdictOn(net, key)).toMatchObject({ exit: 0 });
});

test.each([
  ["a column", "ALTER TABLE slots ADD COLUMN kept BLOB; UPDATE slots SET kept = wrapped"],
  [
    "an index under the name of one of ours",
    "DROP INDEX segments_by_kind; CREATE INDEX segments_by_kind ON slots (wrapped)",
  ],
])("verify finds %s that copies keys", async (_, sql) => {
  const { memory, edit } = await household();
  edit(sql);
  expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["schema_changed"]);
});

test("nothing is signed over a stored hash that carries its sibling with it", async () => {
  const first = await tempMemory();
  await first.memory.rememberMany(Array.from({ length: 16 }, (_, n) => ({ text: `Note ${n}` })));
  const { log, catalog } = partsOf(first.context.store);
  const [size, newest] = [catalog.size, log.storedSubtrees(0, 16)];
  await first.memory.close();
  // A lenient reader of hex stops at the first other character, and so would never see the edited entry's hash.
  withDatabase(first.path, (database) =>
    database.exec(`UPDATE subtrees SET root = root || '${newest}zz';
      UPDATE entries SET whole = replace(json, '"active"', '"held"') WHERE seq = 16`),
  );
  const { memory } = await tempMemory({ path: first.path });
  expect(size).toBe(17);
  await expect(memory.remember("One more")).rejects.toMatchObject({ code: "log_damaged" });
});

test("one party's name is never read, or sealed again, as another's", async () => {
  const { memory, edit, at, own } = await household();
  edit(copyBody(at.other - 1, at.party));
  for (const use of [() => memory.provenance(own.id), () => memory.holds.place({ subject: "quetzalina" })]) {
    await expect(use()).rejects.toMatchObject({ code: "record_damaged" });
  }
});

test("a store that a newer memseal upgrades while it is open is no longer read or written", async () => {
  const { memory, edit, own } = await household();
  edit(`PRAGMA user_version = ${FORMAT + 1}`);
  for (const use of [() => memory.remember("One more"), () => memory.get(own.id)]) {
    await expect(use()).rejects.toMatchObject({ code: "format_too_new" });
  }
});

test("verify finds a trigger that is listed as one of SQLite's own objects, and lets statistics be", async () => {
  const { memory, path, edit } = await household();
  edit("ANALYZE");
  expect((await memory.verify()).problems).toEqual([]);
  withDatabase(path, (database) =>
    database.unsafeMode().exec(`PRAGMA writable_schema = ON;
      CREATE TRIGGER sqlite_keep AFTER UPDATE ON slots BEGIN INSERT INTO trip_parcels (bundle) VALUES (old.wrapped); END;
      UPDATE sqlite_schema SET type = 'TRIGGER' WHERE name = 'sqlite_keep'`),
  );
  expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["schema_changed"]);
});

test.each([
  ["entries", "whole", "entry_malformed"],
  ["bodies", "owner", "body_key_wrong"],
  ["segments", "kind", "catalog_changed"],
  ["segments", "owner", "catalog_changed"],
])("verify reads past a NUL in %s.%s", async (table, column, code) => {
  const { memory, edit } = await household();
  edit(`UPDATE ${table} SET ${column} = ${column} || char(0)`);
  expect((await memory.verify()).problems.map((problem) => problem.code)).toContain(code);
});

test.each(["repair", "rotate"])("a key filed as a segment of no known kind is found, and %s ends it", async (cure) => {
  const { memory, context, dir, edit, at, own } = await household();
  const [key] = keysOf(context).filter(({ owner }) => owner === own.id);
  edit(`INSERT INTO slots SELECT NULL, wrapped FROM slots JOIN bodies USING (slot) WHERE seq = ${at.own};
    INSERT INTO segments SELECT NULL, 'other', 0, 0, owner, last_insert_rowid(), data FROM bodies WHERE seq = ${at.own}`);
  await memory.forget(own.id, { withDerived: false });
  expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["key_not_destroyed"]);
  expect(countOnDisk(dir, [key.wrapped])).toBe(1);
  if (cure === "repair") await memory.repair();
  else await rotateMaster(context.store, (keyring) => keyring);
  expect(tracesOf([key], context, dir)).toBe(0);
  expect((await memory.verify()).problems).toEqual([]);
});

test("the wallet signs no upload that an edited journal dictates", { tags: "slow" }, async () => {
  const [net, { memory, l3, path, key }] = [await localnet(), await newStore()];
  net.faults.add({ on: "upload", kind: 403 });
  await expect(l3.anchor(on(net))).rejects.toThrow();
  const plant = "UPDATE trip_parcels SET bundle = CAST('Not ours' AS BLOB), data_item = NULL";
  expect(withDatabase(path, (database) => database.prepare(plant).run().changes)).toBe(1);
  await expect(l3.anchor({ ...on(net), waitSeconds: 1 })).rejects.toMatchObject({ code: "tables_damaged" });
  await memory.repair();
  await l3.anchor(on(net));
  expect(await verdictOn(net, key)).toMatchObject({ exit: 0 });
});
