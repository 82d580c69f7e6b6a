// What piles up within one scope or one user's conversation, where growth.test.ts allows a call to grow.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MemsealBlock } from "../../../src/adapters/llamaindex.js";
import { writeState } from "../../../src/adapters/state.js";
import { workflows } from "../../../src/workflows/index.js";
import { tempDir } from "../../support/files.js";
import { tempMemory, testClock } from "../../support/memory.js";
import { costOf, startMeter } from "./meter.js";

let stopMeter;
beforeAll(() => {
  stopMeter = startMeter();
});
afterAll(() => stopMeter());

/** The bodies that a warm call opens once `pileUp` has been called 4 times, and 40 times. */
async function bodiesOpened(pileUp, call) {
  const counts = [];
  for (let number = 1; number <= 40; number++) {
    await pileUp(number);
    if (number !== 4 && number !== 40) continue;
    await call(`warming ${number}`);
    const { bodies, refusal } = await costOf(() => call(`counted ${number}`));
    expect(refusal).toBeUndefined();
    counts.push(bodies);
  }
  return counts;
}

test("a turn opens no watch on a record that it does not recall", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const flows = workflows(memory);
  await memory.remember("Ann keeps bees");
  async function watchAnother(number) {
    await flows.freshness.watch((await memory.remember(`Invoice ${number}`)).id, { maxAgeMs: 1 });
    clock.advance(2);
  }
  const [few, many] = await bodiesOpened(watchAnother, () => flows.prepare("bees"));
  expect(many).toBeLessThanOrEqual(few);
  expect(await flows.prepare("invoice")).toMatchObject({ used: [], omitted: [] });
});

const turn = (id) => ({ id, role: "user", content: `A word on ${id}` });

test("keeping a turn opens none of the earlier ones", async () => {
  const block = new MemsealBlock((await tempMemory()).memory, { user: "ann" });
  const keep = (id) => block.put([turn(String(id))]);
  const [few, many] = await bodiesOpened(keep, keep);
  expect(many).toBeLessThanOrEqual(few);
});

test("a turn that release 1 noted without a key is not kept again", async () => {
  const { memory } = await tempMemory();
  const note = { collection: "kept turns", subject: "ann", session: "block", meta: { turn: "old" } };
  await memory.atomically((transaction) => writeState(transaction, "Kept", note));
  const block = new MemsealBlock(memory, { user: "ann", id: "block" });
  for (const _ of [1, 2]) await block.put([turn("old"), turn("new")]);
  expect((await memory.list()).records.map(({ text }) => text)).toEqual(["A word on new"]);
});

test("a shred opens none of the events of earlier ones", async () => {
  const { memory } = await tempMemory();
  await memory.keys.useProvider(`file:${join(tempDir(), "keys")}`);
  const shred = () => memory.keys.shred({ keepDays: 0 });
  const [few, many] = await bodiesOpened(shred, shred);
  expect(many).toBeLessThanOrEqual(few);
});

test("a batch of an import opens only the one before it, even after a dry run", async () => {
  const { memory } = await tempMemory();
  let place = 0;
  async function write(text) {
    await memory.imports.write("long", place, [{ text: `Row ${text}` }], { dryRun: true });
    await memory.imports.write("long", place++, [{ text: `Row ${text}` }]);
  }
  const [few, many] = await bodiesOpened(write, write);
  expect(many).toBeLessThanOrEqual(few);
  expect(await memory.imports.progress("long")).toMatchObject({ done: 44 });
});
