import { expect, test } from "vitest";
import { tempMemory, testClock } from "../support/memory.js";

const texts = ({ records }) => records.map(({ text }) => text);

test("a record comes back as it was given, also after reopening", async () => {
  const { memory, path } = await tempMemory({ clock: testClock() });
  const fields = {
    kind: "decision",
    subject: "crm/alice",
    source: "call",
    scope: "sales",
    session: "s1",
    origin: "external",
  };
  const more = { tags: ["a", "b"], meta: { depth: { n: [1, null] } }, importance: 0.9 };
  const { id, outcome } = await memory.remember("  Renew in March\n", {
    ...fields,
    ...more,
    validFrom: "2025-06-01T12:00+02",
  });
  await memory.close();
  await expect(memory.get(id)).rejects.toMatchObject({ code: "memory_closed" });
  expect(outcome).toBe("created");
  expect(await (await tempMemory({ path })).memory.get(id)).toEqual({
    ...fields,
    ...more,
    id,
    text: "  Renew in March\n",
    status: "active",
    confidence: 0.6,
    derivedFrom: [],
    validFrom: "2025-06-01T10:00:00.000Z",
    recordedAt: "2026-01-01T00:00:00.000Z",
    lastConfirmedAt: "2026-01-01T00:00:00.000Z",
  });
});

test.each([
  ["", {}, /text: must not be empty/],
  ["x".repeat(2 ** 20 + 1), {}, /at most 1 MiB/],
  ["\ud800", {}, /lone surrogate/],
  ["x", { subject: " " }, /subject: must not be empty/],
  ["x", { validFrom: "2026-01-01T10:00" }, /no zone/],
  ["x", { validFrom: "01/02/2026" }, /ISO 8601/],
  ["x", { validFrom: new Date(Number.NaN) }, /ISO 8601/],
  ["x", { importance: 2 }, /importance/],
  ["x", { kind: "rumour" }, /kind/],
  ["x", { meta: { when: new Map() } }, /plain JSON/],
  ["x", { subjet: "alice" }, /subjet/],
  ["x", { derivedFrom: ["0".repeat(32)] }, /no record/],
  ["x", { private: true }, /Only an agent/],
])("bad input %# is refused with its cause, and logs nothing", async (text, options, message) => {
  const { memory } = await tempMemory();
  await expect(memory.remember(text, options)).rejects.toMatchObject({
    kind: "input",
    message: expect.stringMatching(message),
  });
  expect((await memory.verify()).entries).toBe(1);
});

test("rememberMany keeps all or nothing, and sees its own earlier records", async () => {
  const { memory } = await tempMemory();
  const failing = [
    { text: "First", subject: "alice" },
    { text: "Second", derivedFrom: ["nobody"] },
  ];
  await expect(memory.rememberMany(failing)).rejects.toMatchObject({ code: "unknown_parent" });
  await expect(memory.rememberMany([{ text: "ok" }, { text: "" }])).rejects.toThrow(/Record 2 text/);
  await expect(memory.rememberMany(Array(10_001).fill({ text: "x" }))).rejects.toThrow(/at most 10000/);
  expect(await memory.recall("First")).toEqual([]);
  const results = await memory.rememberMany([failing[0], failing[0], { text: "Third" }]);
  expect(results.map(({ outcome }) => outcome)).toEqual(["created", "duplicate", "created"]);
  expect(texts(await memory.list())).toEqual(["First", "Third"]);
  expect((await memory.verify()).problems).toEqual([]);
});

test("a repeat is a duplicate only if all that identifies it is equal", async () => {
  const { memory } = await tempMemory();
  const parent = await memory.remember("Parent");
  const base = { subject: "Zoë", meta: { a: 1, b: 2 } };
  const { id } = await memory.remember("Same", base);
  const repeat = await memory.remember("Same", { subject: "Zoe\u0308", meta: { b: 2, a: 1 }, tags: ["new"] });
  expect(repeat).toMatchObject({ id, outcome: "duplicate" });
  const differences = {
    scope: "s",
    subject: "zoë",
    source: "s",
    session: "s",
    key: "k",
    object: "o",
    validFrom: "2020-01-01",
    meta: {},
    derivedFrom: [parent.id],
  };
  for (const [name, value] of Object.entries(differences)) {
    expect([name, (await memory.remember("Same", { ...base, [name]: value })).outcome]).toEqual([name, "created"]);
  }
});

test("only the owner's repeat confirms", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const agent = memory.as({ agent: "bot" });
  const { id } = await agent.remember("The build takes a while");
  clock.advanceDays(1);
  await agent.remember("The build takes a while");
  expect(await memory.get(id)).toMatchObject({ confidence: 0.8, lastConfirmedAt: "2026-01-01T00:00:00.000Z" });
  await memory.remember("The build takes a while");
  expect(await memory.get(id)).toMatchObject({ confidence: 0.85, lastConfirmedAt: "2026-01-02T00:00:00.000Z" });
});

test("refuting archives at 0, and restoring brings back at 0.5", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("The cafe opens at six", { origin: "external" });
  expect(await memory.refute(id)).toMatchObject({ confidence: 0.3, status: "active" });
  expect(await memory.refute(id)).toMatchObject({ confidence: 0, status: "archived" });
  expect(await memory.recall("cafe")).toEqual([]);
  await expect(memory.confirm(id)).rejects.toMatchObject({ code: "not_active" });
  expect(await memory.restore(id)).toMatchObject({ confidence: 0.5, status: "active" });
  expect(await memory.recall("cafe")).toHaveLength(1);
  expect((await memory.verify()).problems).toEqual([]);
});

test("kinds come from the caller, then the hook, then cue words", async () => {
  const classify = (text) => {
    if (text.includes("hook")) return "procedure";
    throw new Error("no idea");
  };
  const { memory } = await tempMemory({ classify });
  const kindOf = async (text, options) => (await memory.get((await memory.remember(text, options)).id)).kind;
  expect(await kindOf("Ask the hook", { kind: "event" })).toBe("event");
  expect(await kindOf("Ask the hook again")).toBe("procedure");
  const guessed = {
    "I prefer tabs": "preference",
    "My name is Ada": "identity",
    "We decided on Go": "decision",
    "The build is currently red": "state",
    "It rained yesterday": "event",
    "Oslo is in Norway": "fact",
  };
  for (const [text, kind] of Object.entries(guessed)) expect(await kindOf(text)).toBe(kind);
});

test("lists page in either direction, and filter before the limit", async () => {
  const { memory } = await tempMemory();
  await memory.rememberMany(
    Array.from({ length: 600 }, (_, n) => ({ text: `${n}`, subject: n % 2 ? "odd" : "even", scope: `s${n % 3}` })),
  );
  await memory.remember("aside", { collection: "drafts" });
  for (const filter of [
    {},
    { subject: "odd", scope: "s0" },
    { newestFirst: true },
    { subject: "odd", newestFirst: true },
  ]) {
    const seen = [];
    let cursor;
    do {
      const page = await memory.list({ ...filter, limit: 70, cursor });
      seen.push(...texts(page).map(Number));
      cursor = page.next;
    } while (cursor);
    const all = Array.from({ length: 600 }, (_, n) => n).filter(
      (n) => (!filter.subject || n % 2) && (!filter.scope || n % 3 === 0),
    );
    expect(seen).toEqual(filter.newestFirst ? all.reverse() : all);
  }
  expect(texts(await memory.list({ collection: "drafts" }))).toEqual(["aside"]);
  expect(await memory.stats({ scope: "s0" })).toMatchObject({ records: 200, subjects: 2, byStatus: { active: 200 } });
});

test("recording times never go back, whatever the clock does", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  await memory.remember("Before");
  clock.advanceDays(-400);
  const { id } = await memory.remember("After");
  expect((await memory.get(id)).recordedAt).toBe("2026-01-01T00:00:00.000Z");
  expect(await memory.recall("before")).toHaveLength(1);
  expect((await memory.verify()).problems).toEqual([]);
});

test("a bound facade cannot leave its scope or role", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Elsewhere", { scope: "b" });
  const bound = memory.as({ scope: "a", agent: "bot" });
  expect(await bound.get(id)).toBeUndefined();
  expect(await bound.list()).toEqual({ records: [] });
  await expect(bound.remember("x", { scope: "b" })).rejects.toMatchObject({ code: "scope_forbidden" });
  await expect(bound.remember("x", { derivedFrom: [id] })).rejects.toMatchObject({ code: "unknown_parent" });
  await expect(bound.forget(id)).rejects.toMatchObject({ code: "owner_only" });
  await expect(memory.as({ scope: "a" }).verify()).rejects.toMatchObject({ code: "scope_forbidden" });
  expect(await memory.as({ scope: "a" }).forget(id)).toMatchObject({ matched: false, notFound: [id] });
  for (const wider of [{ scope: "b" }, { agent: "other" }, { mayForget: true }])
    expect(() => bound.as(wider)).toThrow();
  expect(bound.as({}).caller).toMatchObject({ scope: "a", agent: "bot" });
});

test("atomically applies whole or not at all", async () => {
  const { memory } = await tempMemory();
  const steps = (transaction) => {
    const { id } = transaction.remember("One", { subject: "alice" });
    expect(() => transaction.remember("Two", { subject: "bob", derivedFrom: ["nobody"] })).toThrow();
    return transaction.get(id).text;
  };
  expect(await memory.atomically(steps, { dryRun: true })).toBe("One");
  await expect(memory.atomically(async (transaction) => steps(transaction))).rejects.toThrow(/synchronous/);
  expect((await memory.verify()).entries).toBe(1);
  await memory.atomically(steps);
  expect(texts(await memory.list())).toEqual(["One"]);
  expect((await memory.verify()).problems).toEqual([]);
});

test("being recalled moves lastSeenAt, and neither the log nor the ranking", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const { id } = await memory.remember("The cafe opens at six");
  clock.advanceDays(3);
  const [before, checkpoint] = [await memory.recall("cafe"), await memory.checkpoint()];
  expect(await memory.get(id)).toMatchObject({
    lastSeenAt: "2026-01-04T00:00:00.000Z",
    lastConfirmedAt: "2026-01-01T00:00:00.000Z",
  });
  expect([await memory.recall("cafe"), await memory.checkpoint()]).toEqual([before, checkpoint]);
});

test("a key named __proto__ is kept in meta, and narrows a filter, as any other", async () => {
  const { memory } = await tempMemory();
  const meta = '{"__proto__":{"x":1},"a":{"__proto__":3}}';
  const { id } = await memory.remember("With the key", { meta: JSON.parse(meta), kind: "fact" });
  await memory.remember("Without the key", { kind: "fact" });
  expect(JSON.stringify((await memory.get(id)).meta)).toBe(meta);
  const where = JSON.parse('{"kind":"fact","__proto__":{"$eq":{"x":1}}}');
  expect((await memory.recall("key", { where })).map((hit) => hit.id)).toEqual([id]);
});
