// A write opens as many bodies beside a long history of its key, or many records of its text, as beside a short one.

import { afterAll, beforeAll, expect, test } from "vitest";
import { isoTime } from "../../../src/ledger/entry.js";
import { tempMemory } from "../../support/memory.js";
import { costOf, startMeter } from "./meter.js";

const [FEW, MANY] = [20, 200];
const FACT = { key: "balance", subject: "ana" };
const version = (value, more) => ({ text: `The balance is ${value}`, object: `${value}`, ...FACT, ...more });
const second = (n) => isoTime(Date.UTC(2020, 0, 1) + 1000 * n);
const check = (more) => ({ text: "Health check passed", ...more });

let stopMeter;
beforeAll(() => {
  stopMeter = startMeter();
});
afterAll(() => stopMeter());

/** The bodies that `call` opens in a process that has opened only the index, after `build` has written `count` of something. */
async function openedAfter(build, count, call) {
  // With no tail, so that what the index itself reads does not depend on the count.
  const options = { segmentSizes: { tail: 1 } };
  const { memory, path } = await tempMemory(options);
  const built = await build(memory, count);
  const fresh = (await tempMemory({ ...options, path })).memory;
  await fresh.list({ subject: "nobody" });
  const { bodies, refusal } = await costOf(() => call(fresh, built));
  expect(refusal).toBeUndefined();
  return bodies;
}

async function expectNoGrowth(build, call) {
  const few = await openedAfter(build, FEW, call);
  expect(await openedAfter(build, MANY, call)).toBeLessThanOrEqual(few + 8);
}

const batchOf = (recordAt, caller) => (memory, count) =>
  (caller ? memory.as(caller) : memory).rememberMany(Array.from({ length: count }, (_, n) => recordAt(n)));

test.each([
  ["new values", (n) => version(n)],
  ["dates out of order", (n) => version(n, { validFrom: second((n * 37) % 1009) })],
  ["two values by turns, reaffirmed", (n) => version(n % 2, { reaffirm: true })],
  ["two values by turns, dated", (n) => version(n % 2, { validFrom: second(n) })],
  ["echoes", (n) => version(n === 1 ? 1 : 0)],
  ["an agent's values", (n) => version(n), { agent: "bot" }],
  ["an agent's held values", () => version(0, { origin: "external" }), { agent: "bot" }],
  ["one text with other meta", (run) => check({ meta: { run } })],
  ["one text from other sources", (n) => check({ source: `probe-${n}` })],
  ["one text under other keys", (n) => check({ key: `probe-${n}` })],
  ["one text that is private", (run) => check({ private: true, meta: { run } }), { agent: "bot" }],
])("a write after %s", async (_, recordAt, caller) => {
  await expectNoGrowth(batchOf(recordAt, caller), async (memory) => {
    await (caller ? memory.as(caller) : memory).rememberMany([recordAt(1000), recordAt(1001), check()]);
  });
});

test("correct, revert, route and a write whose current version has fallen", async () => {
  await expectNoGrowth(batchOf(version), async (memory, written) => {
    await memory.correct(written.at(-1).id, "The balance is nil", { object: "nil" });
    await memory.revert("balance");
    const { result } = await memory.route("The balance is high", { ...FACT, object: "high" });
    await memory.refute(result.id, { amount: 1 });
    expect((await memory.remember("The balance is low", { ...FACT, object: "low" })).supersedes).toBe(result.id);
  });
});

const chainOf = (recordAt, caller) => (memory, count) =>
  (caller ? memory.as(caller) : memory).atomically((transaction) => {
    let derivedFrom = [];
    for (let n = 0; n < count; n++) {
      const { text, ...options } = recordAt(n);
      derivedFrom = [transaction.remember(text, { ...options, derivedFrom }).id];
    }
    return derivedFrom;
  });

test.each([
  ["one text", () => check()],
  ["a new source at each step", (n) => ({ text: `Summary ${n}`, source: `mail-${n}` })],
  ["an agent's versions", (n) => version(n), { agent: "bot" }],
])("a write at the end of a chain of %s", async (_, recordAt, caller) => {
  await expectNoGrowth(chainOf(recordAt, caller), (memory, derivedFrom) =>
    (caller ? memory.as(caller) : memory).rememberMany([{ ...recordAt(1000), derivedFrom }]),
  );
});

test("held and rejected records are opened only by the page of the queue that shows them", async () => {
  async function build(memory, count) {
    const claim = (n) => ({ text: `Scraped claim ${n}`, origin: "external" });
    const held = await batchOf(claim, { agent: "bot", scope: "web" })(memory, 2 * count);
    for (const { id } of held.slice(0, count)) await memory.review.reject(id);
    await memory.as({ agent: "bot" }).remember("A rumour", { origin: "external" });
    return (await memory.remember("Unrelated")).id;
  }
  await expectNoGrowth(build, async (memory, id) => {
    expect(await memory.review.list({ scope: "global" })).toHaveLength(1);
    expect(await memory.review.list({ limit: 3 })).toHaveLength(3);
    await memory.timeline(id);
    await memory.provenance(id);
    await memory.forget(id, { dryRun: true });
  });
});
