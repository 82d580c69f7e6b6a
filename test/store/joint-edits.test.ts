// Edits that need several steps, or an act of the owner's between them.

import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { beforeEach, expect, test, vi } from "vitest";
import { openMemory } from "../../src/memory/open.js";
import { partsOf } from "../../src/store/parts.js";
import { tablesOf } from "../generated/tampering/edits.js";
import { ALICE, BOB, expectSound, household, recovered, refusal } from "../keys/support.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";

beforeEach(() => void vi.stubEnv("XDG_STATE_HOME", tempDir()));

const edit = (path, sql) => withDatabase(path, (database) => database.exec(sql));
const codeOf = async (promise) => (await refusal(promise)).code;
const sizeOf = ({ store }) => store.read(({ size }) => size);
const fillers = (count) => Array.from({ length: count }, (_, number) => ({ text: `Filler ${number}` }));

/** Spoils a body, and returns the way to put it back. */
function hideBody(path, seq) {
  const data = withDatabase(path, (db) => db.prepare("SELECT data FROM bodies WHERE seq = ?").pluck().get(seq));
  edit(path, `UPDATE bodies SET data = zeroblob(92) WHERE seq = ${seq}`);
  return () => withDatabase(path, (db) => db.prepare("UPDATE bodies SET data = ? WHERE seq = ?").run(data, seq));
}

/** SQLite does not know of the index meanwhile, which then goes on listing the rows as they were. */
function behindTheIndex(path, sql) {
  const inSchema = (work) =>
    withDatabase(path, (database) => work(database.unsafeMode().exec("PRAGMA writable_schema = ON")));
  const index = inSchema((db) =>
    db.prepare("DELETE FROM sqlite_schema WHERE name = 'segments_by_kind' RETURNING *").get(),
  );
  edit(path, sql);
  inSchema((db) =>
    db.prepare("INSERT INTO sqlite_schema VALUES (@type, @name, @tbl_name, @rootpage, @sql)").run(index),
  );
}

test("a block of the catalog cannot stand in for another that SQLite's index still lists", async () => {
  const { memory, context, path } = await tempMemory({ segmentSizes: { segment: 4, tail: 1 } });
  const { id } = await memory.remember("Keep this for the court");
  await memory.rememberMany(fillers(6));
  await memory.holds.place({ id });
  await memory.rememberMany(fillers(14).slice(6));
  expect(partsOf(context.store).catalog.kindOf(8)).toBe("change");
  await memory.close();
  const block = (first) => `kind = 'catalog' AND first = ${first}`;
  const columns = "first, last, owner, slot, data";
  behindTheIndex(
    path,
    `UPDATE segments SET (${columns}) = (SELECT ${columns} FROM segments WHERE ${block(4)}) WHERE ${block(8)}`,
  );

  const again = (await tempMemory({ path })).memory;
  expect(await codeOf(again.holds.list())).toBe("tables_damaged");
  expect(await codeOf(again.forget(id))).toBe("tables_damaged");
  await again.repair();
  expect(await again.holds.list()).toMatchObject([{ id }]);
});

test("a body that is planted beside an entry which has none does not spoil a backup", async () => {
  const { path, backup } = await household();
  edit(path, "INSERT INTO bodies VALUES (0, 'store', 0, x'00')");
  await expectSound((await recovered(await backup())).memory, ALICE, BOB);
});

test("each read that passes over damage says so, and leaves nothing of it in a cache", async () => {
  const { memory, path } = await tempMemory({ segmentSizes: { tail: 1 } });
  await memory.remember("The ferry leaves at noon", { source: "harbour" });
  hideBody(path, 1);
  expect(await codeOf(memory.recall("ferry"))).toBe("record_damaged");
  const told = [];
  const lenient = (await tempMemory({ path, onDamage: ({ seq }) => told.push(seq) })).memory;
  await lenient.recall("ferry");
  await lenient.recall("ferry");
  expect(told).toEqual([1, 1]);
});

test("a release of a hold does not undo a change that did not open at the time", async () => {
  const { memory, context, path } = await tempMemory();
  const { id } = await memory.remember("The ferry leaves at noon");
  await memory.holds.place({ id, matter: "one" });
  await memory.holds.place({ id, matter: "two" });
  await memory.refute(id);
  const truth = await memory.get(id);
  const putBack = hideBody(path, sizeOf(context) - 1);
  await memory.holds.release({ id, matter: "one" });
  expect(await codeOf(memory.get(id))).toBe("record_damaged");
  await memory.holds.release({ id, matter: "two" });
  putBack();
  expect((await memory.get(id)).confidence).toBe(truth.confidence);
  expect(await memory.holds.list()).toEqual([]);
  expect((await memory.verify()).problems).toEqual([]);
});

async function anchored() {
  const home = await household();
  const journalOf = () => withDatabase(home.path, (db) => db.prepare("SELECT journal FROM head").pluck().get());
  const before = journalOf();
  await home.memory.l3.anchor({ to: tempDir() });
  const putBackJournal = () => edit(home.path, `DELETE FROM journal; UPDATE head SET journal = '${before}'`);
  return { ...home, putBackJournal };
}

test("a read while the journal is damaged does not make the pin forget how far the journal was", async () => {
  const { memory, path, alice, putBackJournal } = await anchored();
  edit(path, "UPDATE head SET journal = NULL");
  await memory.get(alice[0]);
  putBackJournal();
  expect(await codeOf(memory.forget(alice[0], { dryRun: true }))).toBe("rolled_back");
});

test("an export that is under way refuses to go on in an older copy", async () => {
  const { memory, path } = await tempMemory();
  await memory.rememberMany(fillers(510));
  const older = join(tempDir(), "older.db");
  edit(path, `VACUUM INTO '${older}'`);
  await memory.remember("The last word");
  const records = memory.imports.records();
  await records.next();
  const putBack = ({ name, columns }) =>
    `DELETE FROM main.${name}; INSERT INTO main.${name} SELECT ${columns.map((column) => column.name)} FROM older.${name}`;
  edit(path, `ATTACH '${older}' AS older; ${tablesOf(path).map(putBack).join(";")}`);
  expect(await codeOf(Readable.from(records).toArray())).toBe("store_changed");
});

test("a repair of the journal is not taken for an older copy, and the journal from before it is", async () => {
  const { memory, path, putBackJournal } = await anchored();
  edit(path, "UPDATE head SET journal = NULL");
  await memory.repair();
  await expectSound(memory, ALICE, BOB);
  putBackJournal();
  expect(await codeOf(memory.list())).toBe("rolled_back");
});

test("a trigger that is spelt oddly does not keep the keys that a panic destroys", async () => {
  const { memory, path } = await household();
  edit(
    path,
    "CREATE TRIGGER keep BEFORE UPDATE ON slots BEGIN SELECT RAISE(IGNORE); END; DELETE FROM entries WHERE seq = 1",
  );
  withDatabase(path, (database) =>
    database.unsafeMode().exec(`PRAGMA writable_schema = ON;
      UPDATE sqlite_schema SET sql = replace(sql, 'CREATE ', 'CREATE/**/') WHERE name = 'keep'`),
  );
  expect((await refusal(memory.keys.panic("forget everything"))).message).toMatch(
    /^Every key in the database was destroyed/,
  );
  const living = "SELECT count(*) FROM slots WHERE wrapped != zeroblob(length(wrapped))";
  expect(withDatabase(path, (database) => database.prepare(living).pluck().get())).toBe(0);
});

test("a panic does not say that the keys are gone from a table that ignores an overwrite", async () => {
  const { memory, path } = await household();
  edit(
    path,
    `ALTER TABLE slots RENAME TO before; DELETE FROM entries WHERE seq = 1;
    CREATE TABLE slots (slot INTEGER PRIMARY KEY, wrapped BLOB UNIQUE ON CONFLICT IGNORE);
    INSERT INTO slots SELECT * FROM before; DROP TABLE before`,
  );
  expect((await refusal(memory.keys.panic("forget everything"))).message).toMatch(/^Keys may be left/);
});

test("with its keyring named, a store does not give way to another of the same user", async () => {
  const [ours, other] = [await household(), await household()];
  await Promise.all([ours.memory.close(), other.memory.close()]);
  copyFileSync(other.path, ours.path);
  expect(await codeOf(tempMemory({ path: ours.path, keyring: `${ours.path}.key` }))).toBe("keyring_mismatch");
});

test("nor does one that finds its keyring by itself, unless its owner accepts the other or makes a new one", async () => {
  const made = async (text, path = join(tempDir(), "memory.db")) => {
    const memory = await openMemory({ path, onNotice: () => {} });
    await memory.remember(text);
    await memory.close();
    return path;
  };
  const [path, other] = [await made("Ours"), await made("Theirs")];
  copyFileSync(other, path);
  const { memory } = await tempMemory({ path });
  expect(await refusal(memory.list())).toMatchObject({
    code: "rolled_back",
    message: expect.stringContaining("another store"),
  });
  await memory.pin.accept();
  await expectSound(memory, ["Theirs"]);
  await memory.close();
  rmSync(path);
  await expectSound((await tempMemory({ path: await made("New", path) })).memory, ["New"]);
});
