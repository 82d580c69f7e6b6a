// An upgrade never vouches for tampering, and never hides it.
import { expect, test } from "vitest";
import { decrypt, encrypt } from "../../keys/seal.js";
import { ed25519Signer } from "../../keys/signer.js";
import { CheckpointSigner } from "../../src/ledger/checkpoint.js";
import { canonicalJson } from "../../src/ledger/entry.js";
import { leafHash } from "../../src/ledger/tree.js";
import { documentOf } from "../../src/records/lookups.js";
import { analyse } from "../../src/search/document.js";
import { Segment } from "../../src/search/segment.js";
import { allRecords } from "../stress/support.js";
import { withDatabase } from "../support/memory.js";
import { contentsOf, expectWhole, formatOf, oldCopy, rowsOf } from "./format-1.js";
import { answerTo, asJson, readJson } from "./support.js";

const { ids, entries } = readJson("fixtures/format-1/expected.json");
const seqOf = (id) => `(SELECT seq FROM entries WHERE id = '${id}')`;
const slotOf = (seq) => `(SELECT slot FROM bodies WHERE seq = ${seq})`;
const [PLAIN, ERASED, LAST] = [seqOf(ids.plain), seqOf(ids.erased), entries - 1];
const TOMBSTONE = "(SELECT max(seq) FROM tombstones)";

function resign(database) {
  const [origin, size, root] = database.prepare("SELECT checkpoint FROM head").pluck().get().split("\n");
  const stranger = new CheckpointSigner(origin, ed25519Signer(Buffer.alloc(32, 7)));
  const head = { size: Number(size), root: Buffer.from(root, "base64").toString("hex") };
  database.prepare("UPDATE head SET checkpoint = ?").run(stranger.signCheckpoint(head));
}

function appendForged(database) {
  const last = database.prepare("SELECT * FROM entries WHERE seq = ?").get(LAST);
  const { day, erased } = JSON.parse(last.json);
  const id = "ab".repeat(16);
  const json = canonicalJson({ v: 1, seq: entries, prev: leafHash(last.json), day, erased, id, type: "genesis" });
  database.prepare("INSERT INTO entries VALUES (?, ?, ?, ?)").run(entries, id, last.at, json);
}

const move = (from, to) => `UPDATE entries SET seq = ${to} WHERE seq = ${from}`;

const OF_THE_LOG = [
  ["an edited entry", "entry_edited", `UPDATE entries SET json = replace(json, 'active', 'held') WHERE seq = ${PLAIN}`],
  [
    "an edited last entry",
    "entry_edited",
    `UPDATE entries SET json = replace(json, 'backup', 'import') WHERE seq = ${LAST}`,
  ],
  ["a dropped entry", "entry_dropped", `DELETE FROM entries WHERE seq = ${PLAIN}`],
  ["a dropped first entry", "entry_dropped", "DELETE FROM entries WHERE seq = 0"],
  ["an added entry", "entry_added", appendForged],
  [
    "two entries swapped",
    "entry_reordered",
    [move(LAST - 2, -1), move(LAST - 3, LAST - 2), move(-1, LAST - 3)].join(";"),
  ],
  ["an entry that is not JSON", "entry_malformed", `UPDATE entries SET json = '{' WHERE seq = ${PLAIN}`],
  ["a truncated log", "log_truncated", `DELETE FROM entries WHERE seq > ${LAST - 3}`],
  ["an emptied log", "log_truncated", "DELETE FROM entries"],
  ["a log signed by another key", "checkpoint_signature", resign],
  ["a removed checkpoint", "checkpoint_signature", "UPDATE head SET checkpoint = NULL"],
];

const OF_A_RECORD = [
  ["an edited body", "body_edited", `UPDATE bodies SET data = randomblob(length(data)) WHERE seq = ${PLAIN}`],
  [
    "a record deleted with no tombstone",
    "body_missing",
    `DELETE FROM bodies WHERE seq = ${PLAIN}; DELETE FROM records WHERE seq = ${PLAIN}`,
  ],
  [
    "a key destroyed with no tombstone",
    "key_missing",
    `UPDATE slots SET wrapped = zeroblob(60) WHERE slot = ${slotOf(PLAIN)}`,
  ],
];

const ADDED_BODIES = [
  ["a body put back after its erasure", "erasure_incomplete", `INSERT INTO bodies VALUES (${ERASED}, 'x', 1, x'00')`],
  ["a body with no entry", "body_unlogged", "INSERT INTO bodies VALUES (9999, 'x', 1, x'00')"],
];

const OF_WHAT_FOLLOWS = [
  [
    "a key that outlived its erasure",
    "key_not_destroyed",
    "UPDATE slots SET wrapped = randomblob(60) WHERE wrapped = zeroblob(60)",
  ],
  ["an edited status", "status_changed", `UPDATE records SET status = 'forgotten' WHERE seq = ${PLAIN}`],
  ["a removed subject link", "subject_link_changed", `DELETE FROM record_parties WHERE record = ${PLAIN}`],
  [
    "a moved subject link",
    "subject_link_changed",
    `UPDATE record_parties SET record = ${LAST} WHERE record = ${PLAIN}`,
  ],
  ["an edited parent link", "parent_link_changed", `UPDATE OR REPLACE parents SET parent = ${PLAIN}`],
  ["a hidden change", "history_changed", "DELETE FROM changes"],
  ["a hidden party", "party_changed", "DELETE FROM parties WHERE seq = (SELECT max(seq) FROM parties)"],
  ["a hidden request", "event_changed", "DELETE FROM events"],
  ["a hidden tombstone", "tombstone_changed", "DELETE FROM tombstones WHERE erased = 1"],
  ["a record passed off as lost", "loss_changed", `INSERT INTO lost VALUES (${PLAIN})`],
  ["an edited recording time", "time_changed", `UPDATE entries SET at = at + 1 WHERE seq = ${LAST}`],
  ["a tombstone moved to another day", "time_changed", `UPDATE entries SET at = at * 2 WHERE seq = ${TOMBSTONE}`],
  ["an edited id", "id_changed", `UPDATE entries SET id = 'x' WHERE seq = ${LAST}`],
  ["an edited tree hash", "tree_changed", "UPDATE subtrees SET root = lower(hex(randomblob(32))) WHERE level = 4"],
  [
    "an edited hash deep in the tree",
    "tree_changed",
    "UPDATE subtrees SET root = lower(hex(randomblob(32))) WHERE level = 4 AND position = 1",
  ],
  ["an added trigger", "schema_changed", "CREATE TRIGGER keep BEFORE UPDATE ON slots BEGIN SELECT RAISE(IGNORE); END"],
  ["an added table", "schema_changed", "CREATE TABLE copies AS SELECT * FROM slots"],
  ["a table in the journal's place", "schema_changed", "CREATE TABLE Journal (note)"],
  [
    "a trigger on a table that the upgrade drops",
    "schema_changed",
    "CREATE TRIGGER keep BEFORE DELETE ON changes BEGIN SELECT RAISE(IGNORE); END",
  ],
  ["an added index", "schema_changed", "CREATE INDEX copies ON slots (wrapped)"],
  [
    "an edited segment of terms",
    "index_damaged",
    "UPDATE segments SET data = randomblob(length(data)) WHERE kind = 'terms'",
  ],
  [
    "a segment of terms with another range",
    "index_damaged",
    "UPDATE segments SET last = last - 1 WHERE kind = 'terms'",
  ],
  ["a deleted segment of terms", "key_not_destroyed", "DELETE FROM segments WHERE kind = 'terms'"],
  [
    "a segment that passes for the catalog's",
    "index_damaged",
    "UPDATE segments SET kind = 'catalog' WHERE kind = 'terms'",
  ],
  ["a dropped table", "schema_changed", "DROP TABLE changes"],
];

async function tampered(edit) {
  const copy = await oldCopy();
  withDatabase(copy.path, (database) => (typeof edit === "string" ? database.exec(edit) : edit(database)));
  await (await copy.open()).memory.close();
  return { ...copy, ...(await copy.open()) };
}

async function expectNamed(memory, code) {
  const { ok, problems } = await memory.verify();
  expect({ ok, first: problems[0]?.code }).toEqual({ ok: false, first: code });
}

async function expectNoWrongRead({ memory, expected }) {
  const best = async (words) => (await memory.recall(words))[0]?.id;
  const reads = [
    ...expected.answers.map((question) => [question.call, () => answerTo(memory, question), question.gives]),
    ...Object.entries(expected.recalls).map(([words, id]) => [words, () => best(words), id]),
    ["every record", () => allRecords(memory), expected.records],
  ];
  for (const [name, read, gives] of reads) {
    const [{ value, reason }] = await Promise.allSettled([read()]);
    // A check tells of damage by its verdict.
    if (name === "memory.checkAttribution" && value?.ok === false) continue;
    if (reason) expect(reason.code, name).toMatch(/_damaged$|^export_incomplete$/);
    else expect({ gives: asJson(value) }, name).toMatchObject({ gives });
  }
}

async function expectBeyondRepair({ memory, path }) {
  const before = contentsOf(path);
  await expect(memory.repair()).rejects.toMatchObject({ code: "beyond_repair" });
  expect(contentsOf(path)).toEqual(before);
}

test.each(OF_THE_LOG)("%s stays %s, in format 1, and is not signed over", async (_, code, edit) => {
  const store = await tampered(edit);
  await expectNamed(store.memory, code);
  await expectNoWrongRead(store);
  await expect(store.memory.remember("One more")).rejects.toMatchObject({ code: "log_damaged" });
  await expectBeyondRepair(store);
  expect(formatOf(store.path)).toBe(1);
});

test.each(ADDED_BODIES)("%s stays %s", async (_, code, edit) => {
  const store = await tampered(edit);
  await expectNamed(store.memory, code);
  await expectNoWrongRead(store);
  await expectBeyondRepair(store);
});

test.each(OF_WHAT_FOLLOWS)("%s stays %s until it is repaired", async (_, code, edit) => {
  const store = await tampered(edit);
  await expectNamed(store.memory, code);
  await expectNoWrongRead(store);
  expect((await store.memory.repair()).mended[0].code).toBe(code);
  await store.memory.close();
  await expectWhole((await store.open()).memory, store);
  expect(formatOf(store.path)).toBe(2);
});

const A_CHANGE = `(SELECT max(seq) FROM changes WHERE owner = ${seqOf(ids.corrected)})`;

test.each([
  ...OF_A_RECORD.map((row) => [...row, ids.plain]),
  ["an edited change", "body_edited", `UPDATE bodies SET data = x'00' WHERE seq = ${A_CHANGE}`, ids.corrected],
])("%s stays %s until its record is forgotten", async (_, code, edit, id) => {
  const store = await tampered(edit);
  await expectNamed(store.memory, code);
  await expectNoWrongRead(store);
  await expect(store.memory.get(id)).rejects.toMatchObject({ code: "record_damaged" });
  await expectBeyondRepair(store);

  expect((await store.memory.forget(id, { withDerived: false, withVersions: false })).erased).toContain(id);
  await store.memory.close();
  const { memory } = await store.open();
  expect([formatOf(store.path), (await memory.verify()).problems]).toEqual([2, []]);
  expect((await memory.recall("boat"))[0].id).toBe(ids.aliased);
});

test("a damaged body is carried into format 2 as it is, and the store is whole once it is put back", async () => {
  const [{ seq, data }] = rowsOf((await oldCopy()).path, `SELECT seq, data FROM bodies WHERE seq = ${PLAIN}`);
  const store = await tampered(`UPDATE bodies SET data = x'00' WHERE seq = ${seq}`);
  expect(formatOf(store.path)).toBe(2);
  const met = new Set();
  const { memory: lenient } = await store.open({ onDamage: ({ id }) => met.add(id) });
  expect((await lenient.get(ids.aliased)).id).toBe(ids.aliased);
  expect([...met]).toEqual([ids.plain]);

  withDatabase(store.path, (database) => database.prepare("UPDATE bodies SET data = ? WHERE seq = ?").run(data, seq));
  await store.memory.repair();
  await expectWhole(store.memory, store);
});

test("a mark of a key part outside the log stops the upgrade, and is never believed", async () => {
  const { memory, path } = await tampered("UPDATE head SET key_part = 9999");
  await expectNamed(memory, "journal_changed");
  expect([formatOf(path), (await memory.keys.status()).lastKeyPart.finished]).toEqual([1, false]);
  await memory.repair();
  expect([formatOf(path), (await memory.keys.status()).lastKeyPart.finished]).toEqual([2, false]);
});

test("a segment of terms from before an erasure, with its key, stops the upgrade", async () => {
  const { path, keyring, open, expected } = await oldCopy();
  withDatabase(path, (database) => {
    const [segment] = database.prepare("SELECT * FROM segments WHERE kind = 'terms'").all();
    const { id, kind, first, last, owner, slot } = segment;
    const erased = database.prepare("SELECT min(seq) FROM records WHERE status = 'forgotten'").pluck().get();
    const { bytes } = Segment.build([
      analyse(documentOf(erased, { name: "wren", scope: "default", at: expected.at }, true)),
    ]);
    // Release 1 had the same layout, under the number 1.
    bytes[0] = 1;
    const wrapped = database.prepare("SELECT wrapped FROM slots WHERE slot = ?").pluck().get(slot);
    const key = decrypt(keyring.master, wrapped, owner);
    database
      .prepare("UPDATE segments SET data = ? WHERE id = ?")
      .run(encrypt(key, bytes, [owner, kind, first, last].join("\n")), id);
  });
  await expectNamed((await open()).memory, "index_mismatch");
  expect(formatOf(path)).toBe(1);
});

test("edited vectors stop the upgrade until a repair drops them", async () => {
  const store = await tampered("UPDATE segments SET data = randomblob(length(data)) WHERE kind = 'vectors'");
  await expectNamed(store.memory, "index_damaged");
  expect(formatOf(store.path)).toBe(1);
  await store.memory.repair();
  await expectWhole(store.memory, store);
});

test.each([
  ["cannot be read", "UPDATE trips SET manifest = '{' WHERE id = 4"],
  [
    "anchors another log",
    "UPDATE trips SET manifest = json_set(manifest, '$.logRoot', lower(hex(randomblob(32)))) WHERE id = 4",
  ],
  ["anchors more than the log has", "UPDATE trips SET manifest = json_set(manifest, '$.size', 9999) WHERE id = 4"],
  ["hides a published body", `DELETE FROM trip_bodies WHERE seq = ${PLAIN}`],
  ["is gone, without its bodies", "DELETE FROM trips WHERE id = 4"],
])("a trip that %s stops the upgrade, and a repair keeps the others", async (_, edit) => {
  const { memory, context, path } = await tampered(edit);
  await expectNamed(memory, "journal_changed");
  await expect(memory.l3.status()).rejects.toMatchObject({ code: "tables_damaged" });
  expect(formatOf(path)).toBe(1);
  await memory.repair();
  expect([formatOf(path), (await memory.verify()).problems]).toEqual([2, []]);
  context.store.read(({ outside: { journal } }) => {
    expect([journal.trips().map(({ id }) => id), journal.wasRecovered()]).toEqual([[1, 2, 3, 5], true]);
  });
});
