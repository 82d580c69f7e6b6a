import { expect, test } from "vitest";
import { everythingReadable, tempMemory, testClock } from "../support/memory.js";

const PLACES = "Oslo Lima Rome Bern Kyiv Doha Baku Riga Suva Apia Male Lome Juba Dili Kabul Quito Sofia".split(" ");

async function clustered({ fields = () => ({}), ...options } = {}) {
  const store = await tempMemory(options);
  const members = await store.memory.rememberMany(
    PLACES.map((place) => ({ text: `Nightly backup job finished in ${place}`, ...fields(place) })),
  );
  return { ...store, ids: members.map(({ id }) => id) };
}
const active = async (memory) => (await memory.list({ status: "active" })).records;

test("a consolidation only adds, is done once, and undo restores the visible state's hash", async () => {
  const { memory, ids } = await clustered({
    summarise: () => "The nightly backup job finished",
    fields: (place) => ({ origin: place === "Oslo" ? "external" : "user" }),
  });
  const twins = await memory.rememberMany([
    { text: "Alice plays the cello on Sundays" },
    { text: "On Sundays Alice plays cello" },
  ]);
  await memory.rememberMany([
    { text: "The big red lobby printer near reception holds 200 sheets" },
    { text: "The big red lobby printer near reception holds 500 sheets" },
  ]);
  const before = await active(memory);
  expect(await memory.consolidate({ dryRun: true })).toMatchObject({ kept: true, summaries: [expect.any(String)] });
  expect([await active(memory), await memory.consolidations()]).toEqual([before, []]);

  const receipt = await memory.consolidate();
  expect(await memory.get(receipt.summaries[0])).toMatchObject({
    text: "The nightly backup job finished",
    derivedFrom: ids,
    origin: "external",
    confidence: 0.6,
  });
  expect((await memory.list({ collection: "link" })).records).toMatchObject([
    { derivedFrom: twins.map(({ id }) => id) },
  ]);
  expect(receipt.stateAfter).not.toBe(receipt.stateBefore);
  expect(await memory.consolidate()).toMatchObject({ links: [], summaries: [], stateAfter: receipt.stateAfter });

  expect(await memory.undo()).toMatchObject({ receipt: receipt.id, state: receipt.stateBefore, restored: true });
  expect([await active(memory), (await memory.verify()).problems]).toEqual([before, []]);
  await expect(memory.undo()).rejects.toMatchObject({ code: "nothing_to_undo" });
});

test("the hashes of a pass over one scope are of that scope alone", async () => {
  const { memory } = await tempMemory();
  const scope = "home";
  await memory.rememberMany(
    ["porter", "notice"].map((source) => ({ text: "The lift is out of order", source, scope })),
  );
  const first = await memory.consolidate({ scope });
  await memory.remember("Rows", { scope: "work" });
  expect(await memory.undo(first.id)).toMatchObject({ archived: [first.links[0]], restored: true });
  await expect(memory.undo(first.id)).rejects.toMatchObject({ code: "nothing_to_undo" });
  const second = await memory.consolidate({ scope });
  await memory.remember("Sails", { scope });
  expect(await memory.undo()).toMatchObject({ receipt: second.id, restored: false });
});

test("a pass that lowers coverage is rolled back, and leaves a receipt", async () => {
  const { memory, ids } = await clustered({ summarise: () => "Backup Oslo" });
  const before = await active(memory);
  const receipt = await memory.consolidate({ queries: [{ query: "backup Oslo", ids: [ids[0]], limit: 1 }] });
  expect(receipt).toMatchObject({
    kept: false,
    reasons: ["coverage_fell"],
    coverageBefore: 1,
    coverageAfter: 0,
    stateAfter: receipt.stateBefore,
  });
  expect([await active(memory), await memory.consolidations()]).toMatchObject([
    before,
    [{ id: receipt.id, kept: false }],
  ]);
  expect((await memory.consolidate({ queries: [{ query: "backup Oslo", ids: [ids[0]] }] })).kept).toBe(true);
});

test.each(["The backup job failed", "The backup job finished in 9", "The backup job never finished"])(
  "the summary %j has a word with no source",
  async (summary) => {
    const { memory } = await clustered({ summarise: () => summary });
    expect(await memory.consolidate()).toMatchObject({ kept: false, reasons: ["unsourced_words"], summaries: [] });
  },
);

test("a summary that would pass the gate when its sources do not is left out", async () => {
  const { memory, ids } = await clustered({ fields: (source) => ({ source }) });
  expect(await memory.consolidate()).toMatchObject({ summaries: [], droppedForTrust: 1 });
  await memory.trust.credit(ids, "good");
  expect((await memory.consolidate()).summaries).toHaveLength(1);
});

test("a record that matches everything is marked as a hub", async () => {
  const { memory } = await tempMemory();
  const topics = PLACES.map((place) => `${place} ${[...place].reverse().join("")}x`);
  const written = await memory.rememberMany([...topics, PLACES.join(" ")].map((text) => ({ text })));
  const { hubs } = await memory.consolidate();
  expect(await Promise.all(hubs.map(memory.get))).toMatchObject([{ derivedFrom: [written.at(-1).id] }]);
});

test("forgetting a member takes the summary, and neither consolidating nor undo brings it back", async () => {
  const { memory, context, ids } = await clustered({ summarise: (texts) => texts.join(". ") });
  const { summaries } = await memory.consolidate();
  expect((await memory.forget(ids[0])).erased).toEqual([ids[0], ...summaries]);
  expect(await memory.undo()).toMatchObject({ archived: [], restored: false });
  expect((await memory.consolidate()).summaries).toHaveLength(1);
  expect(everythingReadable(context)).not.toContain("Oslo");
  expect((await memory.verify()).problems).toEqual([]);
});

test("capacity spares the most important, and archives the rest by decayed value", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const [, stale] = await memory.rememberMany([
    { text: "Old and vital", kind: "event", importance: 1, tags: ["old"] },
    { text: "Old", kind: "event", importance: 0.9, tags: ["old"] },
  ]);
  clock.advanceDays(20);
  const [, , slight] = await memory.rememberMany(
    [0.5, 0.4, 0.1].map((importance) => ({ text: `New ${importance}`, importance })),
  );
  expect(await memory.valueByCohort()).toMatchObject([
    { records: 3, value: 1 },
    { tag: "old", records: 2, value: 1.9 / 1024 },
  ]);
  expect((await memory.capacity(3, { dryRun: true })).archived).toEqual([slight.id, stale.id]);
  expect(await active(memory)).toHaveLength(5);
  await memory.capacity(3);
  expect((await active(memory)).map(({ text }) => text)).toEqual(["Old and vital", "New 0.5", "New 0.4"]);
});
