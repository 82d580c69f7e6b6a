// The way from format 1 to format 2, and what a store does that cannot go it.
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { masterKeyId, withNewMaster } from "../../keys/keyring.js";
import { readKeyring } from "../../keys/keyring-file.js";
import { decrypt, encrypt } from "../../keys/seal.js";
import { SCHEMA } from "../../src/store/sqlite/schema.js";
import { keysInUse, Remnants } from "../shutting/remnants.js";
import { allRecords } from "../stress/support.js";
import { filesUnder, tempDir } from "../support/files.js";
import { withDatabase } from "../support/memory.js";
import { whileReadOnly } from "../support/read-only.js";
import { contentsOf, expectWhole, formatOf, oldCopy, oldSlotsOf, rowsOf, writeAsRelease1 } from "./format-1.js";
import { asJson } from "./support.js";

const timesOf = ({ store }) =>
  store.read(({ catalog, size }) => Array.from({ length: size }, (_, seq) => catalog.timeOf(seq)));
const notedTimes = (path) => rowsOf(path, "SELECT at FROM entries ORDER BY seq").map(({ at }) => at);
const edit = (path, statements) => withDatabase(path, (database) => void database.exec(statements));

async function expectRecalls({ open, expected }, more = {}) {
  const { model, query, vector, finds } = expected.meaning;
  const embed = (texts, { purpose }) => texts.map(() => (purpose === "query" ? vector : expect.unreachable()));
  const { memory } = await open({ embedder: { model, embed }, ...more });
  for (const [words, id] of Object.entries(expected.recalls)) {
    expect((await memory.recall(words, { weights: { meaning: 0 } }))[0].id, words).toBe(id);
  }
  expect(await memory.search(query)).toMatchObject({
    hits: expect.arrayContaining([expect.objectContaining({ id: finds })]),
    warnings: [],
  });
  await memory.close();
}

test("opening upgrades once, says so, reports progress, and adds nothing to the log", async () => {
  const copy = await oldCopy();
  const { path, open, notices } = copy;
  const signed = () =>
    ["SELECT seq, json FROM entries", "SELECT * FROM bodies", "SELECT checkpoint FROM head"].map((query) =>
      rowsOf(path, query),
    );
  const [before, progress] = [signed(), []];
  await (
    await open({ segmentSizes: { segment: 16, tail: 6 }, onProgress: (step) => progress.push(step) })
  ).memory.close();
  expect(new Set(progress.map(({ task, total }) => `${task} ${total}`))).toEqual(
    new Set(["verify", "upgrade", "index"].map((task) => `${task} ${copy.expected.entries}`)),
  );
  expect([formatOf(path), signed()]).toEqual([2, before]);
  const statements = rowsOf(path, "SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'").map(({ sql }) => sql);
  expect(statements.sort()).toEqual(Object.values(SCHEMA).sort());

  const { memory } = await open({ onProgress: (step) => progress.push(step) });
  expect(notices).toEqual([expect.stringContaining("upgraded to format 2")]);
  await expectWhole(memory, copy);
});

test("every recording time is kept, also of what has no body", async () => {
  const { path, open } = await oldCopy();
  const times = notedTimes(path);
  await (await open()).memory.close();
  expect(timesOf((await open()).context)).toEqual(times);
});

test("the journal is kept with the bodies of each trip and an unsent parcel, and so is the mark of the key part", async () => {
  const { path, open } = await oldCopy();
  edit(
    path,
    `UPDATE trips SET state = 'sending' WHERE id = 4; INSERT INTO trip_parcels VALUES (4, x'0102', x'03', NULL)`,
  );
  const trips = rowsOf(path, "SELECT * FROM trips").map(({ manifest, signature, block_time, location, ...row }) => ({
    ...JSON.parse(manifest),
    ...row,
    location: location ?? undefined,
    transaction: signature ?? undefined,
    blockTime: block_time ?? undefined,
  }));
  const bodies = rowsOf(path, "SELECT seq FROM trip_bodies WHERE trip = 4 ORDER BY seq").map(({ seq }) => seq);
  const [{ key_part }] = rowsOf(path, "SELECT key_part FROM head");
  await (await open()).memory.close();

  (await open()).context.store.read(({ outside: { journal, keyPartMark } }) => {
    expect([journal.trips(), journal.bodiesOf(trips[3]), keyPartMark]).toEqual([trips, bodies, key_part]);
    expect(journal.parcelOf(trips[3])).toEqual({ bundle: Buffer.of(1, 2), dataItem: Buffer.of(3) });
    expect(journal.wasRecovered()).toBe(false);
  });
});

test("no key or byte of the old index, and no dropped table, is left in the files", async () => {
  const { path, open, file } = await oldCopy();
  const old = rowsOf(
    path,
    "SELECT wrapped, substr(data, 1, 32) AS start, substr(data, -32) AS end FROM segments JOIN slots USING (slot)",
  );
  const traces = [...old.flatMap(Object.values), "inherited_subject", "record_parties"];
  const found = () =>
    traces.filter((trace) => [...filesUnder(file("store")).values()].some((bytes) => bytes.includes(trace)));
  expect(found()).toEqual(traces);
  const { memory } = await open();
  expect(found()).toEqual([]);
  expect(await memory.verify()).toMatchObject({ problems: [], purgePending: false });
});

/** Leaves the files as release 1 does when it is stopped in a rotation, before or after its transaction. */
function cutRotationShort({ path, keyring }, isCommitted) {
  const next = withNewMaster(keyring);
  writeAsRelease1(`${path}.key`, next);
  if (!isCommitted) return next;
  const slots = oldSlotsOf(path);
  withDatabase(path, (database) => {
    for (const { slot, owner, wrapped } of slots) {
      const rewrapped = encrypt(next.master, decrypt(keyring.master, wrapped, owner), owner);
      database.prepare("UPDATE slots SET wrapped = ? WHERE slot = ?").run(rewrapped, slot);
    }
    database.prepare("UPDATE head SET master_key_id = ?, purge_pending = 'owed'").run(masterKeyId(next.master));
  });
  return next;
}

test.each([
  ["before", false],
  ["after", true],
])("a rotation that was cut short %s its commit is finished", async (_, isCommitted) => {
  const copy = await oldCopy();
  const { path, open, file, expected } = copy;
  const oldSlots = rowsOf(path, "SELECT wrapped FROM slots WHERE wrapped != zeroblob(60)");
  const next = cutRotationShort(copy, isCommitted);
  await (await open()).memory.close();
  expect(readKeyring(`${path}.key`).previous).toBeUndefined();
  expect([formatOf(path), rowsOf(path, "SELECT master_key_id AS id FROM head")]).toEqual([
    2,
    [{ id: masterKeyId(next.master) }],
  ]);
  const files = Buffer.concat([...filesUnder(file("store")).values()]);
  expect(oldSlots.filter(({ wrapped }) => files.includes(wrapped))).toEqual([]);

  const { memory } = await open();
  expect(asJson(await allRecords(memory))).toMatchObject(expected.records);
  expect((await memory.verify()).problems).toEqual([]);
  await expectRecalls(copy);
});

const ROTATIONS = [
  ["no rotation", () => {}],
  ["a rotation cut short before its commit", (copy) => cutRotationShort(copy, false)],
  ["a rotation cut short after its commit", (copy) => cutRotationShort(copy, true)],
];

test.each(ROTATIONS)("with %s, every key is then in the tree, and no slot is under a master key", async (_, begin) => {
  const copy = await oldCopy();
  const { path, keyring } = copy;
  const bodyKeys = rowsOf(path, "SELECT owner, wrapped FROM bodies JOIN slots USING (slot)").map(({ owner, wrapped }) =>
    decrypt(keyring.master, wrapped, owner).toString("hex"),
  );
  const { master } = begin(copy) ?? keyring;
  const { context } = await copy.open();
  const remnants = new Remnants();
  remnants.watch(context);
  expect([...remnants.keysUnder([master])]).toEqual(expect.arrayContaining([...bodyKeys, ...keysInUse(context)]));
  const opensDirectly = ({ wrapped, owner }) => [master, keyring.master].some((key) => decrypt(key, wrapped, owner));
  expect(oldSlotsOf(path).filter(opensDirectly)).toEqual([]);
});

test.each(ROTATIONS)("with %s, a keyring saved before it opens the store after later erasures", async (_, begin) => {
  const copy = await oldCopy();
  const { path, open, expected } = copy;
  begin(copy);
  const saved = readFileSync(`${path}.key`);
  const { memory } = await open();
  for (const id of [expected.ids.plain, expected.ids.aliased])
    expect((await memory.forget(id, { withDerived: true })).purged).toBe(true);
  const records = await allRecords(memory);
  await memory.close();

  writeFileSync(`${path}.key`, saved);
  const { memory: again } = await open();
  expect([await allRecords(again), (await again.verify()).problems]).toEqual([records, []]);
});

test.each(ROTATIONS)("with %s, the first erasure shuts a copy of format 1", async (_, begin) => {
  const copy = await oldCopy();
  const { path, open, expected, options, filesIn } = copy;
  const remnants = new Remnants();
  function keepCopy() {
    for (const { owner, wrapped } of oldSlotsOf(path))
      remnants.keepWrapped({ parent: "master", label: owner, wrapped });
    const kept = join(tempDir(), "memory.db");
    copyFileSync(path, kept);
    return kept;
  }
  const earliest = keepCopy();
  begin(copy);
  const copies = [earliest, keepCopy()];
  const { memory, context } = await open();
  remnants.watch(context);
  const { text } = await memory.get(expected.ids.plain);
  expect((await memory.forget(expected.ids.plain, { withDerived: true })).purged).toBe(true);

  const shares = [filesIn("shares").map((sheet) => readFileSync(sheet, "utf8"))];
  const masters = await remnants.mastersIn([readFileSync(`${path}.key`, "utf8")], {
    passphrase: options.passphrase,
    shares,
  });
  expect(remnants.keysUnder(masters)).toEqual(keysInUse(context));
  const opensErased = (keys) => remnants.readUnder(keys).join().includes(text);
  expect([opensErased([copy.keyring.master]), opensErased(masters)]).toEqual([true, false]);
  for (const old of copies) {
    copyFileSync(`${path}.key`, `${old}.key`);
    await expect(open({ path: old })).rejects.toMatchObject({ code: "keyring_stale" });
  }
});

test("a rotation that was cut short waits, with both keys, while the store is not upgraded", async () => {
  const copy = await oldCopy();
  cutRotationShort(copy, false);
  edit(copy.path, "DELETE FROM events");
  const { memory } = await copy.open();
  expect(asJson(await allRecords(memory))).toMatchObject(copy.expected.records);
  expect(readKeyring(`${copy.path}.key`).previous).toBeDefined();
  await memory.repair();
  await memory.close();
  expect((await (await copy.open()).memory.verify()).problems).toEqual([]);
  expect(readKeyring(`${copy.path}.key`).previous).toBeUndefined();
});

test("in a read-only folder it is read whole, and left as it is", async () => {
  const copy = await oldCopy();
  const [times, before] = [notedTimes(copy.path), filesUnder(copy.file("store"))];
  chmodSync(copy.dir, 0o755);
  await whileReadOnly(copy.file("store"), async () => {
    const { memory, context } = await copy.open();
    await expectWhole(memory, copy);
    expect(timesOf(context)).toEqual(times);
    await expect(memory.remember("More")).rejects.toMatchObject({ code: "store_not_writable" });
    await memory.close();
    await expectRecalls(copy);
  });
  expect(filesUnder(copy.file("store"))).toEqual(before);
});

test("a copy that borrows its original's keyring is read whole, and neither changes until it is adopted", async () => {
  const copy = await oldCopy();
  const elsewhere = { path: join(tempDir(), "copy.db"), keyring: `${copy.path}.key` };
  copyFileSync(copy.path, elsewhere.path);
  const files = () => [readFileSync(elsewhere.path), filesUnder(copy.file("store"))];
  const before = files();
  const { memory } = await copy.open(elsewhere);
  await expectWhole(memory, copy);
  await expect(memory.remember("More")).rejects.toMatchObject({ code: "store_elsewhere" });
  await memory.close();
  await expectRecalls(copy, elsewhere);
  expect(files()).toEqual(before);

  const { memory: adopted } = await copy.open({ ...elsewhere, adopt: "copy" });
  const essence = ({ id, text, status }) => ({ id, text, status });
  expect((await allRecords(adopted)).map(essence)).toEqual(copy.expected.records.map(essence));
  expect((await adopted.verify()).problems).toEqual([]);
  expect([formatOf(elsewhere.path), files()[1]]).toEqual([2, before[1]]);
});

test("a process that reads it as format 1 follows when another upgrades it, and can then write", async () => {
  const copy = await oldCopy();
  edit(copy.path, "DELETE FROM events");
  const [{ memory: reader }, { memory: repairer }] = [await copy.open(), await copy.open()];
  await reader.stats();
  await repairer.repair();
  await expectWhole(reader, copy);
  const { id } = await reader.remember("Written afterwards");
  expect((await repairer.recall("afterwards"))[0].id).toBe(id);
});

test("it waits for another connection's write, and a reader keeps its snapshot and holds up only the purge", async () => {
  const copy = await oldCopy();
  const [writer, reader] = [new Database(copy.path), new Database(copy.path)];
  onTestFinished(() => void [writer.close(), reader.close()]);
  const statuses = () => reader.prepare("SELECT * FROM records").all();
  reader.exec("BEGIN");
  const before = statuses();
  writer.exec("BEGIN IMMEDIATE; UPDATE head SET key_part = 7");
  const opening = copy.open();
  await setImmediate();
  writer.exec("COMMIT");

  const { memory, context } = await opening;
  expect([formatOf(copy.path), context.store.read(({ outside }) => outside.keyPartMark)]).toEqual([2, 7]);
  expect([statuses(), (await memory.verify()).purgePending]).toEqual([before, true]);
  reader.exec("COMMIT");
  await memory.remember("One more");
  expect(await memory.verify()).toMatchObject({ problems: [], purgePending: false });
});

test("two that open it at once upgrade it once", async () => {
  const copy = await oldCopy();
  const blocker = new Database(copy.path).exec("BEGIN IMMEDIATE");
  const openings = [copy.open(), copy.open()];
  await setImmediate();
  blocker.close();
  const [first, second] = await Promise.all(openings);
  expect(copy.notices).toEqual([expect.stringContaining("was upgraded")]);
  for (const { memory } of [first, second]) await expectWhole(memory, copy);
  const { id } = await second.memory.remember("Written afterwards");
  expect((await first.memory.recall("afterwards"))[0].id).toBe(id);
});

/** Runs `use` while no connection can make a database larger than `pages`, which SQLite takes for a full disk. */
async function withRoomFor(pages, use) {
  const { exec } = Database.prototype;
  Database.prototype.exec = function (statements) {
    return exec.call(this, `PRAGMA max_page_count = ${pages}; ${statements}`);
  };
  try {
    return await use();
  } finally {
    Database.prototype.exec = exec;
  }
}

test("with no room for it the store stays as it was, is read whole, and is upgraded later", async () => {
  const copy = await oldCopy();
  const { path, open, notices } = copy;
  edit(path, "VACUUM");
  const before = contentsOf(path);
  await withRoomFor(1, async () => {
    const { memory } = await open({ segmentSizes: { segment: 1, tail: 1 } });
    await expectWhole(memory, copy);
    const refusal = { code: "disk_full", message: expect.stringContaining("opened again") };
    await expect(memory.forget(copy.expected.ids.plain)).rejects.toMatchObject(refusal);
    expect(notices).toEqual([expect.stringContaining("not upgraded")]);
    expect(readFileSync(`${path}-wal`)).toHaveLength(0);
    await memory.close();
  });
  expect(contentsOf(path)).toEqual(before);
  await expectWhole((await open()).memory, copy);
  expect(formatOf(path)).toBe(2);
});

async function putBackAfterUpgrade({ path, open }, use = async (_memory) => {}) {
  const old = [path, `${path}.key`].map((file) => ({ file, bytes: readFileSync(file) }));
  const { memory } = await open();
  await use(memory);
  await memory.close();
  for (const { file, bytes } of old) writeFileSync(file, bytes);
}

test("the same store of format 1, put back, is upgraded again", async () => {
  const copy = await oldCopy();
  await putBackAfterUpgrade(copy);
  await expectWhole((await copy.open()).memory, copy);
  expect(formatOf(copy.path)).toBe(2);
});

test.each([
  ["a trip is dropped", "DELETE FROM trips WHERE id = 4"],
  ["a trip's bodies are hidden", "DELETE FROM trip_bodies"],
  ["a destination is changed", "UPDATE trips SET destination = '/elsewhere' WHERE id = 4"],
  ["the journal is spoilt", "UPDATE trips SET manifest = '{'"],
  ["the key part's mark is moved", "UPDATE head SET key_part = 9999"],
])("the pin refuses a store that is turned back into format 1, where %s", async (_, statements) => {
  const copy = await oldCopy();
  await putBackAfterUpgrade(copy);
  edit(copy.path, statements);
  const { memory } = await copy.open();
  const uses = [() => memory.l3.status(), () => memory.forget(copy.expected.ids.aliased), () => memory.repair()];
  for (const use of uses) await expect(use()).rejects.toMatchObject({ code: "rolled_back" });
  expect((await memory.verify()).problems.map(({ code }) => code)).toContain("rollback");
  expect(formatOf(copy.path)).toBe(1);
});

test("an older copy of format 1 is upgraded only once it is accepted", async () => {
  const copy = await oldCopy();
  await putBackAfterUpgrade(copy, (memory) => memory.forget(copy.expected.ids.aliased));
  const { memory } = await copy.open();
  await expect(memory.get(copy.expected.ids.aliased)).rejects.toMatchObject({ code: "rolled_back" });
  expect(formatOf(copy.path)).toBe(1);
  await memory.pin.accept();
  await expect(memory.remember("More")).rejects.toThrow(/Open it again/);
  await expectWhole((await copy.open()).memory, copy);
  expect(formatOf(copy.path)).toBe(2);
});

test("a store that release 1 was stopped in making is finished in format 2", async () => {
  const { path, open } = await oldCopy();
  const tables = rowsOf(path, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'head'");
  edit(path, tables.map(({ name }) => `DELETE FROM ${name}`).join(";"));
  edit(path, "UPDATE head SET checkpoint = NULL, master_key_id = NULL, key_part = NULL");
  const { memory } = await open({ create: true });
  await memory.remember("The first record");
  expect([formatOf(path), (await memory.verify()).problems]).toEqual([2, []]);
});
