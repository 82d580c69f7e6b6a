import { expect, test } from "vitest";
import { decrypt } from "../../keys/seal.js";
import { Catalog } from "../../src/store/catalog/catalog.js";
import { CORRECTS, isFromBody, NAMES, OUTLINE, roleOf } from "../../src/store/catalog/row.js";
import { partsOf } from "../../src/store/parts.js";
import { Segments } from "../../src/store/segments.js";
import { tempMemory, testClock, withDatabase } from "../support/memory.js";
import { countOnDisk, keysOf, tracesOf } from "./support.js";

const segmentSizes = { segment: 4, tail: 3 };
const NO_CATALOG = "DELETE FROM segments WHERE kind = 'catalog'";

/** A store of several blocks. */
async function storeOfTwo() {
  const clock = testClock();
  const opened = await tempMemory({ segmentSizes, clock });
  const { memory, context, path } = opened;
  const id = async (text, fields) => {
    clock.advance(1234);
    return (await memory.remember(text, fields)).id;
  };
  const bees = await id("Ann keeps bees", { subject: "ann", source: "porter" });
  const rows = await id("Bo rows on Sundays", { subject: "bo" });
  const hens = (await memory.correct(bees, "Ann keeps hens")).id;
  await memory.holds.place({ subject: "ann" });
  await memory.holds.release({ subject: "ann" });
  const lift = await id("The lift is slow");
  const seqOf = (record) => context.store.read(({ catalog }) => catalog.seqOf(record));
  const edit = (statement) => withDatabase(path, (database) => database.exec(statement));
  const reopen = () => tempMemory({ path, segmentSizes, clock });
  return { ...opened, bees, rows, hens, lift, seqOf, edit, reopen };
}

/** The blocks and the tail as the holder of the keyring can read them. */
const plaintextOf = ({ store }) =>
  store.read((reader) => {
    const { sql, slots, log, tree } = partsOf(reader);
    const blocks = new Segments("catalog", sql, slots);
    const head = decrypt(tree.root, sql.value("SELECT seal FROM head"), `memseal-head/2\n${log.storedCheckpoint()}`);
    return [...blocks.list().map((info) => Buffer.from(blocks.open(info))), head.subarray(80)];
  });

function storedCatalog(context) {
  const catalog = new Catalog();
  for (const block of plaintextOf(context)) catalog.takeIn(catalog.size, block);
  return catalog;
}

const partyIdsOf = ({ store }, seq) =>
  store.read(({ catalog }) => catalog.partiesOf([seq]).map((party) => catalog.partyId(party)));

test("the catalog is sealed: the ids that it holds are in no file", async () => {
  const { context, dir, seqOf, bees, rows } = await storeOfTwo();
  // The log has a record's id too, but only the catalog has it straight after the one before.
  const inList = (id) => context.store.read(({ catalog }) => catalog.idOf(catalog.seqOf(id) - 1) + id);
  const ids = [inList(bees), inList(rows), ...partyIdsOf(context, seqOf(bees))].map((id) => Buffer.from(id, "hex"));
  expect(ids.filter((id) => Buffer.concat(plaintextOf(context)).includes(id))).toHaveLength(4);
  expect(countOnDisk(dir, ids)).toBe(0);
});

test.each([
  ["an outline", OUTLINE],
  ["a link to what is corrected", CORRECTS],
  ["a request's tag", NAMES],
])("verify finds %s that was sealed wrong", async (_, role) => {
  const { memory, context, rows, lift, reopen } = await storeOfTwo();
  const { catalog } = partsOf(context.store);
  const add = catalog.add.bind(catalog);
  catalog.add = (row) => add({ ...row, links: row.links.map((link) => (roleOf(link) === role ? link ^ 16 : link)) });
  await (role === NAMES ? memory.forget(lift, { requestId: "DSR-1" }) : memory.correct(rows, "Bo swims"));
  const { problems } = await (await reopen()).memory.verify();
  expect(problems.map(({ code }) => code)).toContain("catalog_changed");
});

test("it tells nothing of a forgotten subject, and no key is left for the blocks that did", async () => {
  const { memory, context, dir, seqOf, bees } = await storeOfTwo();
  const names = partyIdsOf(context, seqOf(bees)).map((id) => Buffer.from(id, "hex"));
  const blocks = keysOf(context).filter(({ use }) => use === "segment");
  const first = withDatabase(partsOf(context.store).sql.database.name, (database) =>
    database.prepare("SELECT owner FROM segments WHERE kind = 'catalog' AND first = 0").pluck().get(),
  );
  const before = storedCatalog(context);
  await memory.forgetSubject("ann");

  const read = storedCatalog(context);
  const erased = read.tombstones().flatMap(({ seq }) => read.erasedBy(seq));
  expect(erased).toHaveLength(7);
  // What is left are the links that the entries themselves show.
  const linked = erased.filter((seq) => read.row(seq).links.length > 0).map((seq) => read.kindOf(seq));
  expect(linked.sort()).toEqual(["change", "record"]);
  const fromBodies = (catalog) => erased.flatMap((seq) => catalog.row(seq).links.filter(isFromBody).map(roleOf));
  expect(fromBodies(before)).toEqual(expect.arrayContaining([0, 1, CORRECTS, OUTLINE]));
  expect(fromBodies(read)).toEqual([]);
  expect(names.filter((id) => Buffer.concat(plaintextOf(context)).includes(id))).toEqual([]);
  expect(tracesOf([blocks.find(({ owner }) => owner === first)], context, dir)).toBe(0);
});

test.each([
  ["time", (row) => ({ at: row.at + 1 })],
  ["status", () => ({ status: "archived" })],
  ["links", () => ({ links: [] })],
  ["seal", () => ({ seal: "0".repeat(32) })],
])("verify replays it, and finds a wrong %s that the master key itself has sealed", async (_, wrong) => {
  const { context, reopen, seqOf, rows: id } = await storeOfTwo();
  const seq = seqOf(id);
  await context.store.write((writer) => {
    const parts = partsOf(writer);
    const rows = Array.from({ length: writer.size }, (_, place) => parts.catalog.row(place));
    parts.catalog.truncate(0);
    for (const row of rows.with(seq, { ...rows[seq], ...wrong(rows[seq]) })) parts.catalog.add(row);
    parts.stored.discard();
    parts.sealHead();
  });
  const { memory } = await reopen();
  expect((await memory.verify()).problems).toMatchObject([{ code: "catalog_changed", seq }]);
  await memory.repair();
  expect((await memory.verify()).ok).toBe(true);
});

test("a process that was open during another's repair takes the rebuilt catalog, whose erased entries have other times", async () => {
  const { memory, rows, edit, reopen } = await storeOfTwo();
  await memory.forget(rows);
  edit(NO_CATALOG);
  await (await reopen()).memory.repair();
  expect((await memory.verify()).problems).toEqual([]);
});

/** What each name's erasure would take, or why it is refused. */
function reachesIn(memory) {
  const reach = (name) => memory.forgetSubject(name, { dryRun: true, withSourced: true, skipMentions: true });
  return Promise.all(
    ["ann", "bo", "porter"].map((name) =>
      reach(name).then(
        ({ erased }) => erased,
        ({ code }) => code,
      ),
    ),
  );
}

test("no rebuild hides a missing body: repair is refused, and no erasure falls short", { tags: "slow" }, async () => {
  const { context, lift: spare, seqOf: seqInFirst } = await storeOfTwo();
  const sealed = context.store.read(({ catalog }) => catalog.publishable()).filter((seq) => seq !== seqInFirst(spare));
  expect(sealed).toHaveLength(9);
  for (const seq of sealed) {
    const { memory: sound, lift, seqOf, edit, reopen } = await storeOfTwo();
    const truth = await reachesIn(sound);
    edit(`DELETE FROM bodies WHERE seq IN (${seq}, ${seqOf(lift)}); ${NO_CATALOG}`);
    const { memory } = await reopen();
    await memory.forget(lift);
    await expect(memory.repair()).rejects.toMatchObject({ code: "beyond_repair" });
    expect((await memory.verify()).problems).toContainEqual(expect.objectContaining({ code: "body_missing", seq }));
    for (const [place, reach] of (await reachesIn(memory)).entries()) {
      expect(reach, `entry ${seq}`).toBeOneOf([truth[place], "record_damaged", "legal_hold"]);
    }
  }
});

test.each([
  ["an entry is edited", "UPDATE entries SET whole = replace(json, 'superseded', 'active')"],
  ["the last entry is gone", "DELETE FROM entries WHERE seq = (SELECT max(seq) FROM entries)"],
])("no catalog is rebuilt if %s", async (_, statement) => {
  const { edit, reopen, hens } = await storeOfTwo();
  edit(`${statement}; ${NO_CATALOG}`);
  const { memory } = await reopen();
  await expect(memory.repair()).rejects.toMatchObject({ code: "beyond_repair" });
  await expect(memory.get(hens)).rejects.toMatchObject({ code: expect.stringMatching(/^(tables|log)_damaged$/) });
});

test("with no pin, an export under an older head says that it is short", async () => {
  const { memory, path } = await tempMemory({ pin: false });
  await memory.remember("Ann keeps bees");
  const head = withDatabase(path, (database) => database.prepare("SELECT checkpoint, seal, journal FROM head").get());
  await memory.remember("Bo rows");
  const putBack = "UPDATE head SET checkpoint = :checkpoint, seal = :seal, journal = :journal";
  withDatabase(path, (database) => database.prepare(putBack).run(head));
  const records = memory.imports.records();
  expect((await records.next()).value.text).toBe("Ann keeps bees");
  await expect(records.next()).rejects.toMatchObject({ code: "export_incomplete" });
});

test("a name stays while an unread record may be tied to it, and goes with the last of those", async () => {
  const { rows, lift, seqOf, edit, reopen } = await storeOfTwo();
  edit(`DELETE FROM bodies WHERE seq IN (${seqOf(rows)}, ${seqOf(lift)}); ${NO_CATALOG}`);
  const { memory, context } = await reopen();
  expect(await memory.forget(lift)).toMatchObject({ erased: [lift], parties: 0 });
  expect(await memory.forget(rows)).toMatchObject({ erased: [rows], parties: 1 });
  expect(context.store.read(({ catalog }) => catalog.parties())).toHaveLength(2);
  expect((await memory.verify()).problems).toEqual([]);
});

test("a record whose row was moved is forgotten with its key", async () => {
  const { memory, context, dir, lift, seqOf, edit } = await storeOfTwo();
  const key = keysOf(context).find(({ owner }) => owner === lift);
  edit(`UPDATE bodies SET seq = 0 WHERE seq = ${seqOf(lift)}`);
  await memory.forget(lift);
  expect(tracesOf([key], context, dir)).toBe(0);
  expect((await memory.verify()).problems).toEqual([]);
});

test("a damaged record is forgotten with its key, although another's row leads to that", async () => {
  const { memory, context, dir, lift, rows, edit } = await storeOfTwo();
  const key = keysOf(context).find(({ owner }) => owner === lift);
  edit(`DELETE FROM bodies WHERE owner = '${lift}'; UPDATE bodies SET slot = ${key.slot} WHERE owner = '${rows}'`);
  await memory.forget(lift);
  expect(tracesOf([key], context, dir)).toBe(0);
});

test("a panic that the log cannot take fails, and with wipeLocal removes the store", async () => {
  const { memory, path, edit } = await storeOfTwo();
  edit("UPDATE head SET checkpoint = 'none'");
  const refusal = { code: "log_damaged", message: expect.stringContaining("Every key in the database was destroyed") };
  await expect(memory.keys.panic("forget everything")).rejects.toMatchObject(refusal);
  const { wiped } = await memory.keys.panic("forget everything", { wipeLocal: true });
  expect(wiped).toEqual(expect.arrayContaining([path, `${path}.key`]));
});
