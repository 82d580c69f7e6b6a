import fc from "fast-check";
import { describe, expect, test } from "vitest";

import { partsOf } from "../../src/store/parts.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { memoryOf, textsOf } from "./support.js";

describe("words", () => {
  test.each([
    ["北京", "我住在北京市"],
    ["我的猫叫什么", "猫很可爱"],
    ["сервер", "на сервере"],
    ["muller", "Frau Müller"],
    ["서울은", "서울에서 살아요"],
    ["the who", "The Who"],
    ["what did Will say", "Will agreed"],
  ])("%s finds %s alone", async (query, text) => {
    const { found } = await memoryOf([text, "东京很大", "на столе", "something else"]);
    expect(await found(query)).toEqual([text]);
  });

  test("an identifier ranks its own record first", async () => {
    const { found } = await memoryOf(["INV-2041 is paid", "INV-2014 is paid", "INV-7 was for 2041 bolts"]);
    expect((await found("INV-2041"))[0]).toBe("INV-2041 is paid");
    expect((await found("inv-2014"))[0]).toBe("INV-2014 is paid");
  });

  test("no query breaks anything", async () => {
    const { memory, found } = await memoryOf(["tea 🎉", "coffee"]);
    for (const query of ['"tea', "tea AND NOT (x*) ^-:", "'; DROP TABLE tea; --", "🎉", "tea\0\ud800"]) {
      expect(await found(query)).toEqual(["tea 🎉"]);
    }
    for (const query of ["", "  ", '""', "***"])
      expect(await memory.search(query)).toMatchObject({ hits: [], reason: "empty_query" });
    const answers = async (query) =>
      (await memory.recall(query, { fuzzy: true })).every(({ score }) => score > 0 && score < Infinity);
    await fc.assert(fc.asyncProperty(fc.string({ unit: "binary" }), answers), { seed: 1 });
    await expect(memory.recall("x".repeat(100_001))).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("an answer is found through its question, within its own session only", async () => {
    const { found } = await memoryOf([
      { text: "Which instrument do you play?", session: "a" },
      { text: "Lunch is at noon", session: "b" },
      { text: "The cello, mostly", session: "a" },
    ]);
    expect(await found("instrument")).toEqual(["Which instrument do you play?", "The cello, mostly"]);
    expect(await found("instrument", { weights: { neighbours: 0 } })).toHaveLength(1);
  });

  test("a speaker or subject named in the query is favoured", async () => {
    const { found } = await memoryOf([
      "Ana: Bo, I play chess",
      "Bo: Ana, I play chess",
      { text: "plays golf", subject: "Cy" },
      "plays golf too",
    ]);
    expect((await found("Ana chess"))[0]).toBe("Ana: Bo, I play chess");
    expect((await found("Cy golf"))[0]).toBe("plays golf");
  });

  test.each([
    "on 3 May 2023",
    "on May 3rd, 2023",
    "2023-05-03",
    "in May 2023",
    "in May",
    "in 2023",
    "2023年5月3日",
    "3.5.2023",
  ])("a date named as %s favours its records", async (date) => {
    const { found } = await memoryOf([
      { text: "hiked the ridge", validFrom: "2023-05-03" },
      { text: "hiked the coast", validFrom: "2024-09-20" },
    ]);
    expect((await found(`hike ${date}`))[0]).toBe("hiked the ridge");
  });

  test("a date alone finds its records, and a number in an identifier is no date", async () => {
    const { found } = await memoryOf([
      { text: "moved house", validFrom: "2025-12-31" },
      { text: "old", validFrom: "2014-01-01" },
    ]);
    expect(await found("what happened yesterday")).toEqual(["moved house"]);
    expect(await found("INV-2014")).toEqual([]);
  });
});

describe("modulation", () => {
  test("a clear best match wins however old, and among equals the confirmed or newer one does", async () => {
    const { memory, clock, found, ids } = await memoryOf([
      { text: "boiler valve leaks", kind: "event", origin: "external", importance: 0 },
      "gate code red",
    ]);
    clock.advanceDays(3000);
    await memory.rememberMany([{ text: "boiler is new", importance: 1 }, { text: "gate code blue" }]);
    expect((await found("boiler valve leaks"))[0]).toBe("boiler valve leaks");
    expect((await found("gate code"))[0]).toBe("gate code blue");
    clock.advance(1);
    await memory.confirm(ids[1]);
    expect((await found("gate code"))[0]).toBe("gate code red");
  });

  test("explain multiplies out to the score, and decay halves its range in a half-life", async () => {
    const { memory, clock } = await memoryOf([{ text: "Ana: the build is red", kind: "state", session: "s" }]);
    clock.advanceDays(14);
    const [{ score, explain }] = await memory.recall("Ana build", {
      explain: true,
      prefer: [{ where: { kind: "state" } }],
    });
    const { words, session, date, meaning, matched, ...factors } = explain;
    expect(Object.values(factors).reduce((a, b) => a * b, words + session + date + meaning)).toBeCloseTo(score, 10);
    expect(factors.decay).toBeCloseTo(0.94, 10);
    expect(matched).toEqual(["ana", "build"]);
  });

  test("the rules of trust apply before the limit, and can slow an event's decay", async () => {
    const { memory, clock } = await memoryOf([
      { text: "pump house flooded overnight", kind: "event" },
      ...Array.from({ length: 30 }, (_, n) => `pump n${n}`),
    ]);
    const [event] = (await memory.list({ kind: "event" })).records;
    await memory.trust.credit(event.id, "good", 0.001);
    clock.advanceDays(180);
    expect(textsOf(await memory.recall("pump", { limit: 1 }))).not.toEqual([event.text]);
    const hits = await memory.recall("pump", { limit: 1, explain: true, influenceOnly: true });
    expect(hits).toMatchObject([{ id: event.id, warrant: "earned", explain: { decay: expect.closeTo(0.94) } }]);
  });

  test("the top hits equal those of opening every match, whatever the segments and after reopening", {
    tags: "slow",
  }, async () => {
    const word = fc.constantFrom(..."ash birch cedar elm fir oak pine yew".split(" "));
    const record = fc.record({
      text: fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(" ")),
      kind: fc.constantFrom("fact", "event", "identity"),
      origin: fc.constantFrom("user", "agent", "external"),
      importance: fc.constantFrom(0.004, 0.5, 0.5, 0.996),
      session: fc.constantFrom(undefined, "a", "b"),
      meta: fc.record({ n: fc.nat(1000) }),
    });
    const { memory, clock, path } = await memoryOf([], { segmentSizes: { segment: 16, tail: 4 } });
    for (const [round, batch] of fc
      .sample(fc.array(record, { minLength: 30, maxLength: 30 }), { seed: 2, numRuns: 8 })
      .entries()) {
      const written = await memory.rememberMany(batch);
      await memory.recall("oak");
      clock.advanceDays(round * 9);
      await memory.confirm(written[1].id);
      await memory.refute(written[2].id);
      if (round % 2 === 0) await memory.forget(written[3].id);
    }
    const reopened = (await tempMemory({ path, clock })).memory;
    for (const options of [
      {},
      { prefer: [{ where: { kind: "event" }, trust: 0.1 }] },
      { near: { target: { n: 500 }, half: 100 } },
    ]) {
      for (const query of ["oak", "ash yew", "elm fir pine"]) {
        const all = await reopened.recall(query, { ...options, limit: 10_000 });
        const top = await memory.recall(query, options);
        expect(all.length).toBeGreaterThan(50);
        expect(top.map(({ id, score }) => [id, score])).toEqual(all.slice(0, 10).map(({ id, score }) => [id, score]));
      }
    }
  });

  test("a search among many ties opens little more than its hits", async () => {
    const { memory, context, clock } = await memoryOf(Array.from({ length: 500 }, (_, n) => `pump n${n}`));
    clock.advanceDays(9);
    await memory.recall("pump");
    const { bodies } = partsOf(context.store);
    const open = bodies.open.bind(bodies);
    let opened = 0;
    bodies.open = (seq) => ++opened && open(seq);
    expect(await memory.recall("pump")).toHaveLength(10);
    expect(opened).toBeLessThan(20);
  });
});

describe("isolation", () => {
  const crowd = (fields) =>
    Array.from({ length: 60 }, (_, n) => ({ text: `locker locker n${n}`, session: "s", ...fields }));

  test("other scopes, subjects, collections, private and held records neither appear nor move a score", async () => {
    const { memory } = await memoryOf([
      { text: "the locker is by the long north stairs", subject: "ana", session: "s" },
    ]);
    const asked = () => memory.as({ agent: "b" }).recall("locker", { subject: "ana", limit: 1, explain: true });
    const before = await asked();
    await memory.rememberMany([
      ...crowd({ scope: "other", subject: "ana" }),
      ...crowd({ subject: "bo" }),
      ...crowd({ subject: "ana", collection: "c" }),
    ]);
    await memory.as({ agent: "a" }).rememberMany(crowd({ subject: "ana", private: true }));
    const held = await memory.as({ agent: "b" }).rememberMany(crowd({ subject: "ana", origin: "external" }));
    expect(held[0].outcome).toBe("held");
    await memory.review.reject(held[0].id);
    expect(before).toHaveLength(1);
    expect(await asked()).toEqual(before);
    expect(await memory.recall("locker", { subject: "ana", limit: 500 })).toHaveLength(1);
    expect(await memory.as({ agent: "a" }).recall("locker", { subject: "ana", limit: 500 })).toHaveLength(61);
    await memory.review.approve(held[1].id);
    expect(await memory.recall("locker", { subject: "ana", limit: 500 })).toHaveLength(2);
  });

  test("scopes mix only when asked, and a bound caller cannot ask", async () => {
    const { memory, found } = await memoryOf(["tea g", { text: "tea x", scope: "x" }, { text: "tea y", scope: "y" }]);
    expect(await found("tea")).toEqual(["tea g"]);
    expect((await found("tea", { scopes: ["x", "y"] })).sort()).toEqual(["tea x", "tea y"]);
    expect(await found("tea", { allScopes: true })).toHaveLength(3);
    const bound = memory.as({ scope: "x" });
    expect(textsOf(await bound.recall("tea", { allScopes: true }))).toEqual(["tea x"]);
    await expect(bound.recall("tea", { scopes: ["x", "y"] })).rejects.toMatchObject({ code: "scope_forbidden" });
  });

  test("a correction takes the old value and what was derived from it out of recall", async () => {
    const { memory, found, ids } = await memoryOf([{ text: "office in Oslo", key: "office", object: "Oslo" }]);
    await memory.remember("ship to the Oslo office", { derivedFrom: ids });
    await memory.correct(ids[0], "office in Bergen", { object: "Bergen" });
    await memory.remember("office in Oslo", { key: "office", object: "Oslo" });
    expect(await found("Oslo office")).toEqual(["office in Bergen"]);
  });
});

test("asOf is when it was true, knownAt when it was recorded, and neither brings back the forgotten", async () => {
  const { memory, clock, found, ids } = await memoryOf([
    { text: "lives in Oslo", key: "home", object: "Oslo", validFrom: "2020-01-01" },
  ]);
  clock.advanceDays(10);
  const moved = await memory.remember("lives in Bergen", {
    key: "home",
    object: "Bergen",
    validFrom: "2024-06-01T12:00:00Z",
  });
  expect(await found("lives")).toEqual(["lives in Bergen"]);
  expect(await found("lives", { asOf: "2019-12-31" })).toEqual([]);
  expect(await found("lives", { asOf: "2024-06-01" })).toEqual(["lives in Bergen"]);
  expect(await found("lives", { knownAt: "2025-01-01" })).toEqual([]);
  const replaced = [{ id: ids[0], replaced: true, replacedBy: moved.id }];
  expect(await memory.recall("lives", { asOf: "2024-06-01T11:00:00Z" })).toMatchObject(replaced);
  expect(await memory.recall("lives", { asOf: "2025-01-01", knownAt: "2026-01-05" })).toMatchObject(replaced);
  await memory.forget(ids[0]);
  expect(await found("lives", { knownAt: "2026-01-05" })).toEqual([]);
});

test("aliases work both ways and in chains, in their scope alone, and go with their subject", async () => {
  const { memory, context, found } = await memoryOf([
    "Kestrel ships in spring",
    "Bluebird had bugs",
    { text: "Kestrel too", scope: "x" },
  ]);
  await memory.addAlias("Bluebird", "Project Heron", { subject: "ana" });
  await memory.addAlias("Project Heron", "Kestrel", { subject: "ana" });
  expect(await found("bluebird")).toHaveLength(2);
  expect(await found("kestrel")).toHaveLength(2);
  expect(await found("project")).toEqual([]);
  expect(await found("bluebird", { scope: "x" })).toEqual([]);
  expect(await memory.aliases()).toMatchObject([{ from: "Bluebird" }, { to: "Kestrel" }]);
  expect(await memory.verify()).toMatchObject({ ok: true });
  await memory.forgetSubject("ana");
  expect(await found("bluebird")).toEqual(["Bluebird had bugs"]);
  expect(everythingReadable(context)).not.toContain("Heron");
});
