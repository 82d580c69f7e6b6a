import { expect, test } from "vitest";
import { code, tempWorkflows } from "./support.js";

async function watched(...texts) {
  const world = await tempWorkflows();
  const ids = [];
  for (const text of texts) {
    ids.push(await world.fact(text));
    await world.flows.freshness.watch(ids.at(-1), { maxAgeMs: 1000, locator: `source of ${text}` });
  }
  return { ...world, ids, freshness: world.flows.freshness };
}

test("only the owner's confirmation makes an overdue record fresh", async () => {
  const { freshness, ids, clock, memory, asAgent, flows } = await watched("The price is 5");
  const [id] = ids;
  const state = async () => [(await freshness.status(id)).state, (await flows.prepare("price")).used.length];
  clock.advance(1000);
  expect(await state()).toEqual(["fresh", 1]);
  clock.advance(1);
  await freshness.check(id, "unavailable");
  const agent = memory.as({ agent: "a" });
  await agent.confirm(id);
  await agent.refute((await agent.list({ collection: "watch" })).records[0].id, { amount: 1 });
  expect(await code(asAgent("a").freshness.check(id, "confirmed"))).toBe("owner_only");
  expect(await state()).toEqual(["stale", 0]);
  await freshness.check(id, "confirmed");
  await freshness.check(id, "unavailable");
  expect(await state()).toEqual(["fresh", 1]);
  await freshness.unwatch(id);
  clock.advanceDays(1);
  expect(await state()).toEqual(["unwatched", 1]);
});

test("a changed record leaves recall, and its correction is watched in its place", async () => {
  const { freshness, ids, clock, memory } = await watched("The price is 5");
  expect(await freshness.check(ids[0], "changed")).toMatchObject({ state: "changed" });
  expect(await memory.recall("price")).toEqual([]);
  const { id } = await memory.correct(ids[0], "The price is 6");
  expect(await freshness.due()).toEqual([]);
  clock.advance(1001);
  expect(await freshness.due()).toMatchObject([{ id, locator: "source of The price is 5" }]);
});

test("probing keeps to its count, takes the longest unchecked first, and trusts only a clear answer", async () => {
  const { freshness, ids, clock } = await watched("throws", "true", "confirmed", "changed");
  const probe = ({ text }) => (text === "throws" ? JSON.parse("{") : text === "true" || text);
  clock.advance(1001);
  const unavailable = ids.slice(0, 2).map((id) => ({ id, result: "unavailable" }));
  expect(await freshness.probe(probe, { limit: 2 })).toEqual({ checked: unavailable, remaining: 2 });
  const { checked } = await freshness.probe(probe, { limit: 2 });
  expect(checked.map(({ result }) => result)).toEqual(["confirmed", "changed"]);
  expect((await freshness.due()).map(({ id }) => id)).toEqual(ids.slice(0, 2));
});

test("a probe that hangs is given up at the time limit", async () => {
  const { freshness, ids, clock } = await watched("one", "two");
  clock.advance(1001);
  const signals = [];
  const hang = (_, { signal }) => new Promise(() => signals.push(signal));
  expect(await freshness.probe(hang, { timeMs: 500 })).toEqual({
    checked: [{ id: ids[0], result: "unavailable" }],
    remaining: 1,
  });
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test("an answer about a record that was forgotten meanwhile is dropped", async () => {
  const { freshness, clock, memory } = await watched("one");
  clock.advance(1001);
  const { checked } = await freshness.probe(({ id }) => memory.forget(id).then(() => "confirmed"));
  expect(checked).toEqual([]);
});
