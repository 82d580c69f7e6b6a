import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ed25519Signer } from "../../keys/signer.js";
import { CheckpointSigner } from "../../src/ledger/checkpoint.js";
import { canonicalJson } from "../../src/ledger/entry.js";
import { Frontier, leafHash } from "../../src/ledger/tree.js";
import { linkTo, PARENT, roleOf } from "../../src/store/catalog/row.js";
import { mend } from "../../src/store/check/mend.js";
import { custodyOf, partsOf } from "../../src/store/parts.js";
import { SPOIL_HEAD_SEAL, sealWrongRow } from "../support/catalog.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";

/** A closed store with every kind of link, and the `seq` of the entries that the edits aim at. */
async function sample() {
  const { memory, context, path } = await tempMemory();
  const alice = await memory.remember("Alice keeps bees", { subject: "alice", source: "crm" });
  const bob = await memory.remember("Bob restores clocks", { subject: "bob" });
  const summary = await memory.remember("A beekeeper is a customer", { derivedFrom: [alice.id] });
  const gone = await memory.remember("Carol has moved", { subject: "carol" });
  await memory.refute(bob.id);
  await memory.forget(gone.id);
  await memory.rememberMany(Array.from({ length: 30 }, (_, n) => ({ text: `Filler ${n}` })));
  const seq = (record) => partsOf(context.store).catalog.seqOf(record.id);
  const at = {
    alice: seq(alice),
    bob: seq(bob),
    summary: seq(summary),
    gone: seq(gone),
    bobsName: seq(bob) - 1,
    request: partsOf(context.store).catalog.events("erasure")[0],
    refutation: partsOf(context.store).catalog.lastChange(seq(bob)),
    tombstone: partsOf(context.store).catalog.tombstoneOf(seq(gone)),
    last: partsOf(context.store).catalog.size - 1,
  };
  expect(await memory.verify()).toMatchObject({ ok: true, problems: [], erased: 2 });
  await memory.close();
  return { path, at, origin: custodyOf(context.store).checkpoints.origin };
}

function resign(database, { origin }) {
  const frontier = new Frontier();
  for (const json of database.prepare("SELECT json FROM entries ORDER BY seq").pluck().all())
    frontier.append(leafHash(json));
  const stranger = new CheckpointSigner(origin, ed25519Signer(Buffer.alloc(32, 7)));
  database
    .prepare("UPDATE head SET checkpoint = ?")
    .run(stranger.signCheckpoint({ size: frontier.size, root: frontier.root() }));
}

function appendForged(database, { at }) {
  const last = database.prepare("SELECT * FROM entries WHERE seq = ?").get(at.last);
  const { day, erased } = JSON.parse(last.json);
  const id = "ab".repeat(16);
  const json = canonicalJson({ v: 1, seq: last.seq + 1, prev: leafHash(last.json), day, erased, id, type: "genesis" });
  database.prepare("INSERT INTO entries (seq, whole) VALUES (?, ?)").run(last.seq + 1, json);
}

const sql =
  (statement) =>
  (database, { at }) =>
    database.exec(statement(at));
const slotOf = (seq) => `(SELECT slot FROM bodies WHERE seq = ${seq})`;

const EDITS = [
  [
    "an edited entry",
    "entry_edited",
    sql((at) => `UPDATE entries SET whole = replace(json, 'active', 'held') WHERE seq = ${at.alice}`),
  ],
  [
    "an edited last entry",
    "entry_edited",
    sql((at) => `UPDATE entries SET whole = replace(json, 'active', 'held') WHERE seq = ${at.last}`),
  ],
  ["a dropped entry", "entry_dropped", sql((at) => `DELETE FROM entries WHERE seq = ${at.bob}`)],
  ["a dropped first entry", "entry_dropped", sql(() => "DELETE FROM entries WHERE seq = 0")],
  ["an added entry", "entry_added", appendForged],
  [
    "two entries swapped",
    "entry_reordered",
    sql(
      ({ last }) =>
        `UPDATE entries SET whole = json; UPDATE entries SET seq = -1 WHERE seq = ${last - 2}; UPDATE entries SET seq = ${last - 2} WHERE seq = ${last - 3}; UPDATE entries SET seq = ${last - 3} WHERE seq = -1`,
    ),
  ],
  ["an entry that is not JSON", "entry_malformed", sql((at) => `UPDATE entries SET whole = '{' WHERE seq = ${at.bob}`)],
  ["a truncated log", "log_truncated", sql((at) => `DELETE FROM entries WHERE seq > ${at.last - 3}`)],
  ["an emptied log", "log_truncated", sql(() => "DELETE FROM entries")],
  ["a log signed by another key", "checkpoint_signature", resign],
  ["a removed checkpoint", "checkpoint_signature", sql(() => "UPDATE head SET checkpoint = NULL")],
  [
    "an edited body",
    "body_edited",
    sql((at) => `UPDATE bodies SET data = randomblob(length(data)) WHERE seq = ${at.alice}`),
  ],
  ["a record deleted with no tombstone", "body_missing", sql((at) => `DELETE FROM bodies WHERE seq = ${at.bob}`)],
  [
    "a key destroyed with no tombstone",
    "key_missing",
    sql((at) => `UPDATE slots SET wrapped = zeroblob(60) WHERE slot = ${slotOf(at.bob)}`),
  ],
  [
    "a key that outlived its erasure",
    "key_not_destroyed",
    sql(() => "UPDATE slots SET wrapped = randomblob(60) WHERE wrapped = zeroblob(60)"),
  ],
  [
    "a body put back after its erasure",
    "erasure_incomplete",
    sql((at) => `INSERT INTO bodies VALUES (${at.gone}, 'x', 1, x'00')`),
  ],
  ["a body with no entry", "body_unlogged", sql(() => "INSERT INTO bodies VALUES (9999, 'x', 1, x'00')")],
  ...["buckets", "spare_buckets"].map((table) => [
    `an edited key in ${table}`,
    "key_tree_damaged",
    sql(() => `UPDATE ${table} SET wrapped = randomblob(60) WHERE level = 0 AND position = 0`),
  ]),
  ["an edited seal of the head", "catalog_changed", sql(() => SPOIL_HEAD_SEAL)],
  ["a removed seal of the head", "catalog_changed", sql(() => "UPDATE head SET seal = NULL")],
  [
    "an edited block of the catalog",
    "catalog_changed",
    sql(() => "UPDATE segments SET data = randomblob(length(data)) WHERE kind = 'catalog'"),
  ],
  [
    "a shortened block of the catalog",
    "catalog_changed",
    sql(() => "UPDATE segments SET last = last - 1 WHERE kind = 'catalog'"),
  ],
  [
    "an edited tree hash",
    "tree_changed",
    sql(() => "UPDATE subtrees SET root = lower(hex(randomblob(32))) WHERE level = 4"),
  ],
];

test.each(EDITS)("verify names %s as %s", async (_, code, edit) => {
  const store = await sample();
  withDatabase(store.path, (database) => edit(database, store));
  const { memory } = await tempMemory({ path: store.path });
  const { ok, problems } = await memory.verify();
  expect({ ok, first: problems[0]?.code }).toEqual({ ok: false, first: code });
});

test.each([
  ["status", "alice", () => ({ status: "archived" })],
  ["set of subjects", "summary", ({ links }) => ({ links: links.slice(0, 1) })],
  ["subject link", "bob", (_, at) => ({ links: [linkTo(at.alice - 1, 0)] })],
  ["parent link", "summary", ({ links }, at) => ({ links: links.with(0, linkTo(at.bob, PARENT)) })],
  ["record of a change", "refutation", ({ links }, at) => ({ links: [linkTo(at.alice, roleOf(links[0]))] })],
  ["request of a tombstone", "tombstone", ({ links }) => ({ links: links.slice(0, 1) })],
  ["party", "bobsName", () => ({ party: "cd".repeat(16) })],
  ["kind of event", "request", () => ({ kind: "backup" })],
  ["recording time", "last", ({ at }) => ({ at: at + 1 })],
  ["id", "summary", () => ({ id: "cd".repeat(16) })],
  ["seal", "alice", () => ({ seal: "cd".repeat(16) })],
])("verify names a row of the catalog that was sealed with a wrong %s", async (_, which, change) => {
  const { path, at } = await sample();
  const first = await tempMemory({ path });
  await sealWrongRow(first.context, at[which], (row) => change(row, at));
  await first.memory.close();
  const { problems } = await (await tempMemory({ path })).memory.verify();
  expect(problems).toContainEqual(expect.objectContaining({ code: "catalog_changed", seq: at[which] }));
});

test.each(
  EDITS.filter(([name]) => /added entry|truncated|last entry|another key|emptied|removed checkpoint/.test(name)),
)("a write does not put the store's signature on %s", async (_, _code, edit) => {
  const store = await sample();
  withDatabase(store.path, (database) => edit(database, store));
  const { memory } = await tempMemory({ path: store.path });
  await expect(memory.remember("One more")).rejects.toMatchObject({ code: "log_damaged" });
  expect((await memory.verify()).ok).toBe(false);
});

test("a checkpoint for an earlier size is not signed over an edited prefix", async () => {
  const { path, at } = await sample();
  withDatabase(path, (database) => database.exec(`UPDATE entries SET whole = json || ' ' WHERE seq = ${at.alice}`));
  const { store } = (await tempMemory({ path })).context;
  expect(() => store.read((store) => store.log.checkpoint(at.alice + 2))).toThrow(
    expect.objectContaining({ code: "log_damaged" }),
  );
});

test("a catalog that is rebuilt from the log verifies again", async () => {
  const { path } = await sample();
  withDatabase(path, (database) => database.exec("DELETE FROM segments WHERE kind = 'catalog'"));
  const { memory, context } = await tempMemory({ path });
  expect((await memory.verify()).ok).toBe(false);
  await mend(context.store, () => {});
  expect((await memory.verify()).problems).toEqual([]);
});

test("an earlier checkpoint catches a rollback, a fork and another log", async () => {
  const { path } = await sample();
  const copy = join(tempDir(), "copy.db");
  for (const ending of ["", ".key"]) copyFileSync(path + ending, copy + ending);
  const { memory } = await tempMemory({ path });
  const before = await memory.checkpoint();
  await memory.remember("Written after the copy");
  const since = await memory.checkpoint();
  expect((await memory.verify({ since: before.replaceAll("\n", "\r\n").trimEnd() })).ok).toBe(true);

  const codesOf = async (other) => (await other.verify({ since })).problems.map(({ code }) => code);
  const rolledBack = (await tempMemory({ path: copy })).memory;
  expect((await rolledBack.verify()).ok).toBe(true);
  expect(await codesOf(rolledBack)).toEqual(["rollback"]);
  await rolledBack.remember("Written in its place");
  expect(await codesOf(rolledBack)).toEqual(["fork"]);
  expect(await codesOf((await tempMemory()).memory)).toEqual(["since_signature"]);
  await expect(memory.verify({ since: "hello" })).rejects.toMatchObject({ code: "invalid_input" });
});
