// What only a large store or a large write meets.

import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { partsOf } from "../../src/store/parts.js";
import { tempMemory, withDatabase } from "../support/memory.js";

const notes = (count, first = 0) =>
  Array.from({ length: count }, (_, n) => ({ text: `note ${first + n}`, subject: `person ${n % 3}` }));
const codesOf = async (memory) => (await memory.verify()).problems.map(({ code }) => code);

test("a large index is built again a page of records at a time, and misses none", { tags: "slow" }, async () => {
  const { memory, context } = await tempMemory();
  await memory.rememberMany(notes(4200));
  await context.store.write((store) => context.index.rebuild(store));
  expect((await memory.list({ scope: "global", limit: 5000 })).records).toHaveLength(4200);
  expect(await codesOf(memory)).toEqual([]);
});

test.each([3, 40])("a queued row that SQLite refuses takes back all %i, even if the error is caught", async (count) => {
  const { memory, context } = await tempMemory();
  const { store } = context;
  await memory.rememberMany(notes(1));
  const before = await memory.checkpoint();
  const work = (store) => {
    partsOf(store).sql.run("INSERT INTO bodies VALUES (?, 'in the way', 1, x'00')", store.size + 1);
    for (let n = 0; n < count; n++) {
      try {
        store.appendSealed({ type: "erasure" }, "store", {});
      } catch {}
    }
  };
  await expect(store.write(work)).rejects.toMatchObject({
    code: "store_damaged",
    cause: { code: "SQLITE_CONSTRAINT_PRIMARYKEY" },
  });
  expect(await memory.checkpoint()).toBe(before);
  await memory.rememberMany(notes(40, 1));
  expect(await codesOf(memory)).toEqual([]);
});

test("no entry is appended under the id of another", async () => {
  const { memory, context } = await tempMemory();
  const [{ id }] = await memory.rememberMany(notes(1));
  const writing = context.store.write((store) => store.appendSealed({ type: "erasure" }, "store", {}, id));
  await expect(writing).rejects.toThrow("is in the log already");
});

test("an inner write that fails takes back its own queued rows, and no others", async () => {
  const { memory, context } = await tempMemory();
  const { store } = context;
  const party = (store, name) =>
    store.appendSealed({ type: "party" }, name, { name, scope: "s", action: "new", state: {} });
  const record = (store, id) => store.appendSealed({ type: "record", status: "active" }, id, {}, id);
  await store.write((store) => {
    party(store, "aa".repeat(16));
    const failing = () => {
      record(store, "bb".repeat(16));
      throw new Error("no");
    };
    expect(() => store.step(failing)).toThrow("no");
    party(store, "cc".repeat(16));
  });
  expect(await memory.verify()).toMatchObject({ ok: true, entries: 3 });
});

test("a full disk that a step of `atomically` catches leaves no checkpoint of entries that were taken back", async () => {
  const { memory, context } = await tempMemory();
  const { database } = partsOf(context.store).sql;
  await memory.rememberMany(notes(3));
  const before = await memory.checkpoint();
  database.pragma(`max_page_count = ${database.pragma("page_count", { simple: true })}`);
  const outcome = memory.atomically((transaction) => {
    transaction.remember("It fits");
    expect(() => transaction.remember("It does not fit. ".repeat(2000))).toThrow(/full/);
  });
  const failure = await outcome.catch((error) => error);
  database.pragma("max_page_count = 1000000");
  expect(await codesOf(memory)).toEqual([]);
  expect(await memory.checkpoint()).toBe(before);
  expect(failure).toMatchObject({ code: "disk_error" });
});

test("a WAL that a long read made large shrinks again", { tags: "slow" }, async () => {
  const { memory, path } = await tempMemory();
  const megabytes = () => statSync(`${path}-wal`).size / 2 ** 20;
  const { database } = partsOf((await tempMemory({ path })).context.store).sql;
  database.exec("BEGIN; SELECT * FROM head");
  for (let n = 0; n < 30; n++) await memory.remember(`${n}`.padEnd(900_000, "."));
  expect(megabytes()).toBeGreaterThan(25);
  database.exec("ROLLBACK");
  for (let n = 0; n < 3; n++) await memory.remember(`later ${n}`);
  expect(megabytes()).toBeLessThanOrEqual(16);
});

test("a plain record's entry is stored as its hashes, and every entry reads back as it was signed", async () => {
  const { memory, path } = await tempMemory();
  const { id } = await memory.remember("plain");
  await memory.forget((await memory.remember("derived", { derivedFrom: [id] })).id);
  await memory.as({ agent: "scout" }).remember("held", { origin: "external" });
  await memory.rememberMany([{ text: "red", key: "colour" }, { text: "plain after an erasure" }]);
  const packed = "SELECT seq FROM entries WHERE whole IS NULL";
  expect(withDatabase(path, (database) => database.prepare(packed).pluck().all())).toEqual([1, 7]);
  expect(await codesOf(memory)).toEqual([]);
});
