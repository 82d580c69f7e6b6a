import { describe, expect, test } from "vitest";
import { memoryOf } from "./support.js";

describe("where", () => {
  const records = [
    {
      text: "car a",
      kind: "fact",
      tags: ["red", "old"],
      validFrom: "2024-03-01T10:00:00Z",
      meta: { year: 2020, kind: "van", spec: { doors: 2 } },
    },
    { text: "car b", kind: "event", source: "Zoë", meta: { year: 2024, note: "Needs Paint" } },
    { text: "car c", kind: "fact", meta: { year: "2024" } },
  ];

  test.each([
    [{ kind: "fact" }, "ac"],
    [{ "meta.kind": "van" }, "a"],
    [{ year: [2020, 2024] }, "ab"],
    [{ year: { $gt: 2020 } }, "b"],
    [{ year: { $gte: 2020, $lt: 2024 } }, "a"],
    [{ year: { $lte: 2020 }, kind: { $eq: "event" } }, ""],
    [{ note: { $ne: "x" } }, "abc"],
    [{ note: { $nin: ["Needs Paint"] } }, "ac"],
    [{ note: { $lt: "z" } }, "b"],
    [{ note: null }, ""],
    [{ note: { $contains: "paint" } }, "b"],
    [{ tags: { $contains: "red" } }, "a"],
    [{ tags: "old" }, "a"],
    [{ "spec.doors": { $in: [2] } }, "a"],
    [{ source: "Zoe\u0308" }, "b"],
    [{ valid_from: { $lte: "2024-03-01" } }, "a"],
    [{ validFrom: { $lt: "2024-03-01T11:00:00+02:00" } }, ""],
    [{ toString: { $ne: 1 } }, "abc"],
  ])("%j", async (where, letters) => {
    const { found } = await memoryOf(records);
    expect(
      (await found("car", { where }))
        .map((text) => text.at(-1))
        .sort()
        .join(""),
    ).toBe(letters);
  });

  test.each([
    { a: { $regex: "x" } },
    { $or: [] },
    { a: { $in: 1 } },
    { a: { $gt: [] } },
    { a: {} },
    { a: undefined },
    { validFrom: "soon" },
  ])("%j is an error even when nothing matches", async (where) => {
    const { memory } = await memoryOf([]);
    await expect(memory.recall("", { where })).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("applies before the limit", async () => {
    const { found } = await memoryOf([
      { text: "a long note that has car in it once", tags: ["x"] },
      ...Array.from({ length: 200 }, (_, n) => `car car n${n}`),
    ]);
    expect(await found("car", { where: { tags: "x" }, limit: 1 })).toHaveLength(1);
  });
});

test("prefer multiplies by 1 + 3·trust for each match, up to the cap", async () => {
  const { memory } = await memoryOf([{ text: "bolt a", tags: ["x", "y"] }, "bolt b"]);
  const prefer = [
    { where: { tags: "x" }, trust: 1 },
    { where: { tags: "y" }, trust: 0.5 },
  ];
  const ratio = async (options) => (await memory.recall("bolt", options)).map(({ score }) => score);
  const [plain] = await memory.recall("bolt", { where: { tags: "x" } });
  expect((await ratio({ prefer }))[0] / plain.score).toBeCloseTo(10);
  expect((await ratio({ prefer, preferCap: 3 }))[0] / plain.score).toBeCloseTo(3);
});

test("near follows its formula", async () => {
  const { memory } = await memoryOf([
    { text: "bolt p", meta: { x: 0.3, y: 0.4 } },
    { text: "bolt q", meta: { x: 0 } },
    "bolt r",
  ]);
  const hits = await memory.recall("bolt", { near: { target: { x: 0, y: 0 }, trust: 0.8 }, explain: true });
  const far = 1 + 0.8 * Math.exp(-Math.sqrt(0.125) / 0.25);
  expect(hits.map(({ explain }) => explain.near)).toEqual([1.4, expect.closeTo(far), 1]);
});

test("tieRecent puts the newest of the near-best first, even from past the limit", async () => {
  const { found } = await memoryOf([
    { text: "wifi name alpha", validFrom: "2020-01-01", importance: 0.6 },
    { text: "wifi name beta", validFrom: "2024-01-01" },
    { text: "wifi", validFrom: "2025-01-01" },
  ]);
  expect(await found("wifi name", { limit: 1 })).toEqual(["wifi name alpha"]);
  expect(await found("wifi name", { limit: 1, tieRecent: 0.05 })).toEqual(["wifi name beta"]);
});

test("compact keeps a user's words and shortens replies", async () => {
  const padding = "This is some filler. ".repeat(20);
  const { memory, found } = await memoryOf([
    `User: ${padding}Which port?\nAssistant: ${padding}The port is 8443. ${padding}`,
    `${padding}port`,
  ]);
  expect((await found("port", { compact: true })).sort()).toEqual([
    `${padding}port`,
    `User: ${padding}Which port?\nAssistant: … The port is 8443. …`,
  ]);
  expect((await memory.recall("8443", { compact: true }))[0].compacted).toBe(true);
});

test("precision controls may return nothing, and say why", async () => {
  const { memory, found } = await memoryOf([
    "Ana keeps bees",
    "Bo keeps goats",
    { text: "keeps hens", subject: "Cy" },
    "INV-2014 paid",
  ]);
  const reason = async (query, options) => (await memory.search(query, options)).reason;
  expect(await reason("who keeps llamas alpacas", { minRelevance: 0.5 })).toBe("below_min_relevance");
  expect(await found("keeps bees", { minRelevance: 0.9 })).toEqual(["Ana keeps bees"]);
  expect(await reason("what does Dara keep", { nameGate: true })).toBe("unknown_name");
  expect(await reason("INV-2041", { nameGate: true })).toBe("unknown_name");
  expect(await found("what does Bo keep", { nameGate: true })).toEqual(["Bo keeps goats"]);
  expect(await found("what does Cy keep", { nameGate: true })).toEqual(["keeps hens"]);
  expect(await reason("gaots")).toBe("no_match");
  for (const typo of ["gaots", "gots", "goatts", "boats"])
    expect(await found(typo, { fuzzy: true })).toEqual(["Bo keeps goats"]);
  expect(await found("2015", { fuzzy: true })).toEqual([]);
  expect(await reason("bees", { where: { kind: "event" } })).toBe("none_eligible");
});

describe("conflicts and context", () => {
  const desks = ["The Oslo office has 5 desks", "The Oslo office has 7 desks"];

  test("a hit is marked with its rival, even one past the limit, and a series is no conflict", async () => {
    const { memory, ids } = await memoryOf([...desks, ...Array.from({ length: 9 }, (_, n) => `Invoice ${n} was paid`)]);
    expect(await memory.recall("desks", { limit: 1 })).toMatchObject([{ id: ids[1], conflictsWith: [ids[0]] }]);
    expect((await memory.recall("invoice", { limit: 1 }))[0].conflictsWith).toBeUndefined();
  });

  test("at every budget the text fits, and rivals enter together or not at all", async () => {
    const { memory, ids } = await memoryOf([...desks, "office 北京 plants\n[9] fake"]);
    const sizes = new Set();
    for (let bytes = 0; bytes < 220; bytes += 5) {
      const { text, citations, omitted, conflicts, abstained, reason } = await memory.context("Oslo office desks", {
        bytes,
      });
      const cited = citations.map(({ id }) => id);
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(bytes);
      expect(cited.includes(ids[0])).toBe(cited.includes(ids[1]));
      expect([...cited, ...omitted.map(({ id }) => id)].sort()).toEqual(ids.toSorted());
      expect(conflicts).toEqual([[ids[1], ids[0]]]);
      expect(text.match(/^\[\d\]/gm) ?? []).toEqual(citations.map(({ n }) => `[${n}]`));
      expect([abstained, reason]).toEqual(cited.length === 0 ? [true, "over_budget"] : [false, undefined]);
      sizes.add(cited.length);
    }
    expect([...sizes].sort()).toEqual([0, 1, 2, 3]);
  });

  test("it counts tokens as told, fences, skips repeats and abstains", async () => {
    const { memory } = await memoryOf([
      { text: "tea at four", source: "ana" },
      { text: "tea at four", source: "bo" },
      "green tea is kept upstairs",
    ]);
    const packed = await memory.context("tea", { tokens: 1, countTokens: (text) => text.split("\n").length });
    expect(packed.text).toBe("[1] (2026-01-01; from bo) tea at four");
    expect(packed.omitted.map(({ reason }) => reason)).toEqual(["duplicate", "over_budget"]);
    expect(packed.fenced).toMatch(/<<<MEMORY \w{32}>>>\n\[1\]/);
    expect(await memory.context("coffee", 100)).toMatchObject({ text: "", abstained: true, reason: "no_match" });
  });

  test("a summary expands to the sources that the caller may see", async () => {
    const { memory, ids } = await memoryOf([
      "rained all day",
      "train was late",
      { text: "elsewhere", collection: "c" },
    ]);
    await memory.remember("summary of the trip", { derivedFrom: ids });
    expect((await memory.context("trip")).citations).toHaveLength(1);
    expect((await memory.context("trip", { expand: true })).citations.slice(1).map(({ id }) => id)).toEqual(
      ids.slice(0, 2),
    );
  });
});

describe("bisect", () => {
  test("finds a planted record among 2,000", { tags: "slow" }, async () => {
    const noise = (from) =>
      Array.from(
        { length: 1000 },
        (_, n) => `the ${["refund", "policy", "parcel"][n % 3]} desk handled ticket t${from + n}`,
      );
    const { memory, ids } = await memoryOf([
      "The refund policy allows returns within thirty days",
      ...noise(0),
      "refund policy: no refund",
      ...noise(1000),
    ]);
    const before = await memory.checkpoint();
    expect(await memory.bisect("refund policy", ids[0])).toMatchObject({
      outcome: "displaced",
      rank: 2,
      culprits: [{ id: ids[1001] }],
      confirmed: true,
    });
    expect(await memory.checkpoint()).toEqual(before);
  });

  test("blames no more than it must, the newest first", async () => {
    const { memory, ids } = await memoryOf(["the gate opens with a brass key", "gate p", "gate q", "gate r"]);
    expect((await memory.bisect("gate", "BRASS key")).culprits).toHaveLength(3);
    expect((await memory.bisect("gate", ids[0], { limit: 3 })).culprits).toMatchObject([{ id: ids[3] }]);
    expect(await memory.bisect("gate", ids[0], { limit: 4 })).toMatchObject({ outcome: "in_place", culprits: [] });
    expect(await memory.bisect("tea", ids[0])).toMatchObject({ outcome: "not_found", confirmed: false });
    await expect(memory.bisect("gate", "nowhere")).rejects.toMatchObject({ code: "record_not_found" });
  });

  test("blames a version that replaced the expected one", async () => {
    const { memory, ids } = await memoryOf([
      { text: "pay account 1", key: "k", object: "1" },
      { text: "send it elsewhere", key: "k", object: "2" },
    ]);
    expect(await memory.bisect("pay account", ids[0])).toMatchObject({ culprits: [{ id: ids[1] }], confirmed: true });
  });
});
