// The filters of `list` that the viewer's timeline and lineage stand on.
import { expect, test } from "vitest";
import { KINDS } from "../../src/records/kinds.js";
import { tempMemory, testClock } from "../support/memory.js";

const told = ({ records }) => records.map(({ text, status }) => `${text}: ${status}`);

test("lists what was true on a day, and how the records stood on it", async () => {
  const clock = testClock("2026-01-10T12:00:00Z");
  const { memory } = await tempMemory({ clock });
  await memory.remember("In Oslo", { key: "city", object: "Oslo" });
  clock.advanceDays(10);
  await memory.remember("In Lima", { key: "city", object: "Lima", validFrom: "2026-01-15T18:00:00Z" });

  expect(told(await memory.list({ asOf: "2026-01-09" }))).toEqual([]);
  expect(told(await memory.list({ asOf: "2026-01-15T17:59:59Z" }))).toEqual(["In Oslo: superseded"]);
  expect(told(await memory.list({ asOf: "2026-01-15" }))).toEqual(["In Lima: active"]);
  expect(told(await memory.list({ knownAt: "2026-01-16", newestFirst: true }))).toEqual(["In Oslo: active"]);
  expect(told(await memory.list({ knownAt: "2026-01-16", asOf: "2026-01-16" }))).toEqual(["In Oslo: active"]);
  expect(told(await memory.list({ knownAt: "2026-01-16", status: "superseded" }))).toEqual([]);
});

test("shows a write as held on the day that it waited, to the owner alone, and nothing that is forgotten", async () => {
  const clock = testClock("2026-01-10T12:00:00Z");
  const { memory } = await tempMemory({ clock });
  const agent = memory.as({ agent: "scout" });
  const { id } = await agent.remember("From a page", { origin: "external" });
  clock.advanceDays(1);
  await memory.review.approve(id);

  expect(told(await memory.list({ knownAt: "2026-01-10", status: "held" }))).toEqual(["From a page: held"]);
  expect(told(await agent.list({ knownAt: "2026-01-10" }))).toEqual([]);
  await memory.forget(id);
  expect(told(await memory.list({ knownAt: "2026-01-10" }))).toEqual([]);
});

test("finds each kind, in sealed segments and in the tail", async () => {
  const { memory } = await tempMemory({ segmentSizes: { tail: 3, segment: 6 } });
  for (const kind of KINDS) await memory.remember(kind, { kind });
  for (const kind of KINDS) expect(told(await memory.list({ kind }))).toEqual([`${kind}: active`]);
});

test("pages through the records that rest directly on one", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Root");
  const first = await memory.remember("First", { derivedFrom: [id] });
  await memory.remember("Grandchild", { derivedFrom: [first.id] });
  await memory.remember("Second", { derivedFrom: [id] });

  const page = await memory.list({ parent: id, limit: 1 });
  expect(told(page)).toEqual(["First: active"]);
  expect(told(await memory.list({ parent: id, cursor: page.next }))).toEqual(["Second: active"]);
  expect(told(await memory.list({ parent: "unknown" }))).toEqual([]);
});
