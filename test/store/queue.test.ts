import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { commit } from "../../src/records/context.js";
import { WriteQueue } from "../../src/store/sqlite/write-queue.js";
import { tempMemory } from "../support/memory.js";

/** Takes the write lock in this very thread, so a write that waited in the thread could never get it. */
function holdLock(path) {
  const other = new Database(path);
  onTestFinished(() => other.close());
  other.exec("BEGIN IMMEDIATE");
  return () => other.exec("ROLLBACK");
}

const texts = async (memory) => (await memory.list()).records.map(({ text }) => text);

test("writes wait for the lock in the order asked, while reads go on, and one that fails holds up no other", async () => {
  const { memory, path } = await tempMemory();
  await memory.remember("before");
  const release = holdLock(path);
  const write = (text) => memory.atomically((transaction) => transaction.remember(text));
  const writes = Promise.allSettled([write("one"), write(""), write("two"), write("three")]);
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect(await texts(memory)).toEqual(["before"]);
  release();
  const late = write("four");
  expect((await writes).map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled", "fulfilled"]);
  await late;
  expect(await texts(memory)).toEqual(["before", "one", "two", "three", "four"]);
});

test.each([0, 1])(
  "waiting write %i is cancelled before the lock is free, and the rest keep their order",
  async (place) => {
    const { context, path } = await tempMemory();
    const release = holdLock(path);
    const [ran, cancel] = [[], new AbortController()];
    const writes = [0, 1, 2].map((n) =>
      context.store.write(() => ran.push(n), { signal: n === place ? cancel.signal : undefined }),
    );
    cancel.abort(new Error("gone away"));
    await expect(writes[place]).rejects.toThrow("gone away");
    release();
    await Promise.allSettled(writes);
    expect(ran).toEqual([0, 1, 2].filter((n) => n !== place));
  },
);

test("closing lets the writes that wait run first", async () => {
  const { memory, path } = await tempMemory();
  const release = holdLock(path);
  const written = memory.atomically((transaction) => transaction.remember("last words"));
  const closed = memory.close();
  await new Promise((resolve) => setTimeout(resolve, 20));
  release();
  await Promise.all([written, closed]);
  expect(await texts((await tempMemory({ path })).memory)).toEqual(["last words"]);
});

test("a reader or writer is of no use once its transaction has ended", async () => {
  const { context } = await tempMemory();
  const [reader, writer] = [context.store.read((store) => store), await commit(context, ({ store }) => store)];
  context.store.read(() => {
    expect(() => reader.bodies).toThrow("has ended");
    expect(() => writer.appendEvent("backup")).toThrow("has ended");
  });
});

test("after a long turn the lock is left free, for longer than another process waits between tries", async () => {
  const queue = new WriteQueue();
  const ended = await queue.run(() => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 260);
    return performance.now();
  });
  const began = await queue.run(() => performance.now());
  expect(began - ended).toBeGreaterThanOrEqual(5);
});
