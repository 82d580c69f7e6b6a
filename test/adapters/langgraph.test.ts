import "./support.js";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { InMemoryStore, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { fenced, MemsealStore } from "../../src/adapters/langgraph/index.js";
import { everythingReadable, tempMemory, testClock } from "../support/memory.js";
import { CURSOR, expectPromisesKept, expectTurnsRecorded, ORDER, QUESTION, SECRET } from "./support.js";

const storeOver = (memory) => new MemsealStore(memory, { userOf: ([, user]) => user });

function inGraph(memory) {
  const model = new FakeListChatModel({ responses: ["Done."] });
  const sent = vi.spyOn(model, "_generate");
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("answer", async ({ messages }, { store, configurable: { user, note } }) => {
      if (note) await store.put(["memories", user], "parcel", { note });
      const items = await store.search(["memories", user], { query: messages.at(-1).text });
      return { messages: [await model.invoke([{ role: "system", content: fenced(items) }, ...messages])] };
    })
    .addEdge(START, "answer")
    .compile({ store: storeOver(memory) });
  async function run(user, note) {
    await graph.invoke({ messages: [QUESTION] }, { configurable: { user, note } });
    return JSON.stringify(sent.mock.lastCall[0]);
  }
  return { tell: run, correct: run, ask: run };
}

test("corrections hold, users are apart and one can be erased", () => expectPromisesKept(inGraph));
test("a turn is recorded as a decision", () => expectTurnsRecorded(inGraph));

const label = fc.constantFrom("a", "b", "ab", "\u00e9", "e\u0301");
const namespace = fc.oneof(
  fc.constantFrom(["a"], ["a", "b"], ["b", "a"]),
  fc.array(label, { minLength: 1, maxLength: 3 }),
);
const key = fc.constantFrom("k", "k", "", "\u00e9", "e\u0301", "k".repeat(2000));
const scalar = fc.constantFrom(1, 2, "2", null, true, "", "I prefer tea.", ORDER, CURSOR, "\ud800");
const value = fc.record(
  { n: scalar, z: fc.oneof(scalar, fc.array(scalar), fc.record({ b: scalar, a: scalar })) },
  { requiredKeys: [] },
);
const condition = fc.oneof(
  scalar,
  fc.dictionary(
    fc.constantFrom("$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$in", "$nin", "a"),
    fc.oneof(scalar, fc.array(scalar)),
    { maxKeys: 2 },
  ),
);
const paging = { limit: fc.nat(6), offset: fc.nat(2) };
const pattern = fc.array(fc.oneof(label, fc.constant("*")), { maxLength: 2 });
const put = fc.record({ namespace, key, value });
const operation = fc.oneof(
  { weight: 4, arbitrary: put },
  fc.record({ namespace, key, value: fc.constant(null) }),
  fc.record({ namespace, key }),
  fc.record(
    { namespacePrefix: fc.array(label, { maxLength: 1 }), filter: fc.record({ n: condition }), ...paging },
    { requiredKeys: ["namespacePrefix"] },
  ),
  fc.record(
    {
      matchConditions: fc.array(fc.record({ matchType: fc.constantFrom("prefix", "suffix"), path: pattern }), {
        maxLength: 2,
      }),
      maxDepth: fc.integer({ min: 1, max: 3 }),
      ...paging,
    },
    { requiredKeys: ["matchConditions"] },
  ),
);

test("the store answers as InMemoryStore does on random operations", { tags: "slow" }, async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const { memory } = await tempMemory({ clock: () => Date.now() });
  let run = 0;
  const batches = fc.array(fc.array(operation, { minLength: 1, maxLength: 3 }), { minLength: 15, maxLength: 25 });
  const property = fc.asyncProperty(batches, async (script) => {
    const [ours, theirs] = [storeOver(memory.as({ scope: `run ${run++}` })), new InMemoryStore()];
    const everything = [{ namespacePrefix: [], limit: 1000 }, { matchConditions: [] }];
    for (const batch of [...script, everything]) {
      vi.advanceTimersByTime(1000);
      // InMemoryStore makes a namespace in order to delete from it, which here would bring an erased name back.
      const known = (await theirs.listNamespaces({ limit: 1000 })).map(String);
      const operations = batch.filter((each) => each.value !== null || known.includes(String(each.namespace)));
      // InMemoryStore hands out the very objects that it goes on to change, so it reads first and writes after.
      const expected = structuredClone(
        await theirs.batch(operations.map((each) => ("value" in each ? { namespace: ["none"], key: "" } : each))),
      );
      await theirs.batch(operations.filter((each) => "value" in each));
      expect(JSON.stringify(await ours.batch(operations))).toBe(JSON.stringify(expected));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("history has every value, and delete erases them", async () => {
  const clock = testClock();
  const { memory, context } = await tempMemory({ clock });
  const store = storeOver(memory);
  const place = [["memories", "ines"], "city"];
  for (const city of ["Lisbon", "Porto", "Lisbon", "Lisbon"]) {
    await store.put(...place, { city });
    clock.advanceDays(1);
  }
  const history = await store.history(...place);
  expect(history.map(({ value, updatedAt }) => `${value.city} ${updatedAt.getUTCDate()}`)).toEqual([
    "Lisbon 1",
    "Porto 2",
    "Lisbon 3",
    "Lisbon 4",
  ]);
  expect(await store.get(...place)).toEqual(history.at(-1));
  await store.delete(...place);
  expect(await store.history(...place)).toEqual([]);
  expect(everythingReadable(context)).not.toMatch(/Lisbon|Porto/);
  await memory.forgetSubject("ines");
  await store.delete(...place);
  expect(await store.listNamespaces()).toEqual([]);
});

test("a query ranks by the indexed fields, within its namespace and filter", async () => {
  const store = storeOver((await tempMemory()).memory);
  const mine = ["memories", "ines"];
  await store.put(mine, "other", { text: "Cycles to work" });
  await store.put(mine, "hidden", { text: "Green tea" }, false);
  await store.put(mine, "elsewhere", { text: "Green tea", notes: [{ on: "milk" }] }, ["notes[*].on"]);
  await store.put(mine, "partly", { text: "Drinks\ntea at noon", old: true });
  await store.put(mine, "best", { text: "Green tea" });
  await store.put(["memories", "bruno"], "his", { text: "Green tea" });
  const found = async (options) =>
    (await store.search(mine, options)).map(({ key, score }) => (score ? key : `(${key})`));
  expect(await found({ query: "green tea" })).toEqual(["best", "partly", "(other)", "(hidden)", "(elsewhere)"]);
  expect(await found({ query: "green tea", offset: 1, limit: 1 })).toEqual(["partly"]);
  expect(await found({ query: "green tea", filter: { old: true }, limit: 1 })).toEqual(["partly"]);
  expect(await found({ query: "milk", limit: 1 })).toEqual(["elsewhere"]);
});

test("secrets are masked, an item that the owner corrects is withdrawn, and bad input changes nothing", async () => {
  const { memory, context } = await tempMemory();
  const store = storeOver(memory);
  await store.put(["shared"], "login", { password: "hunter2-x9", note: `Use ${SECRET}`, cursor: CURSOR });
  expect((await store.get(["shared"], "login")).value).toEqual({
    password: "[REDACTED:password]",
    note: "Use [REDACTED:api_key]",
    cursor: CURSOR,
  });
  expect(everythingReadable(context)).not.toMatch(/hunter2|ghp_/);
  await memory.correct((await memory.list({ collection: "langgraph" })).records[0].id, "There is no such login.");
  expect(await store.search(["shared"])).toEqual([]);

  await expect(store.put(["big"], "k", { text: "x ".repeat(140_000) })).rejects.toThrow(/at most 256 KiB/);
  await expect(store.put(["a.b"], "k", {})).rejects.toThrow(/periods/);
  expect(await store.listNamespaces()).toEqual([["shared"]]);
  expect(() => new MemsealStore(memory)).toThrow(/^userOf: /);
});

test("under a legal hold a deleted item leaves the store, and is kept until it is deleted again", async () => {
  const { memory, context } = await tempMemory();
  const store = storeOver(memory);
  const place = [["memories", "ines"], "city"];
  await store.put(...place, { city: "Lisbon" });
  await memory.holds.place({ subject: "ines" });
  await expect(store.delete(...place)).rejects.toMatchObject({ code: "legal_hold" });
  expect(await store.get(...place)).toBeNull();
  await store.put(...place, { city: "Porto" });
  expect(await store.history(...place)).toMatchObject([{ value: { city: "Porto" } }]);
  expect(everythingReadable(context)).toContain("Lisbon");
  await memory.holds.release({ subject: "ines" });
  await store.delete(...place);
  expect(everythingReadable(context)).not.toMatch(/Lisbon|Porto/);
});

test("a slashed value is in no answer of the store until it is reinstated", async () => {
  const { memory } = await tempMemory();
  const store = storeOver(memory);
  const place = [["memories", "ines"], "city"];
  const cities = (items) => items.map(({ value }) => value.city);
  await store.put(...place, { city: "Lisbon" });
  await store.put(...place, { city: "Atlantis" });
  const ids = [(await memory.list({ collection: "langgraph", status: "active" })).records[0].id];

  await memory.trust.slash({ ids });
  expect(await store.get(...place)).toBeNull();
  expect(await store.search(["memories"])).toEqual([]);
  expect(await store.search(["memories"], { query: "Atlantis" })).toEqual([]);
  expect(cities(await store.history(...place))).toEqual(["Lisbon"]);

  await store.put(...place, { city: "Porto" });
  expect(cities(await store.search(["memories"]))).toEqual(["Porto"]);
  expect(cities(await store.history(...place))).toEqual(["Lisbon", "Porto"]);
  await memory.trust.reinstate({ ids });
  expect(cities(await store.history(...place))).toEqual(["Lisbon", "Atlantis", "Porto"]);
});
