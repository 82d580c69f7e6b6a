// A seeded store in which every field varies, and seeded filters that fit it.

const WORDS = "invoice garden bees Oslo Lima refund kettle INV-2041 train river".split(" ");
const KINDS = ["fact", "event", "state", "preference"];
const HOUR = 3_600_000;
const START = Date.parse("2026-01-01T00:00:00Z");
const NAMES = {
  scope: ["global", "home", "work"],
  subject: ["ann", "bo", "Zoë"],
  source: ["mail", "porter", "https://example.org/news/of/Oslo/and/more"],
  session: ["s1", "s2", "2026-01-02"],
  key: ["city", "job"],
  collection: ["notes", "episode"],
};
export const CALLERS = [{}, {}, { scope: "home" }, { agent: "scribe" }, { agent: "scribe", scope: "work" }];

/** `random` gives numbers from 0 to 1. */
export function variedStore(random) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const maybe = (chance, make) => (random() < chance ? make() : undefined);
  const defined = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  const names = (chances) =>
    Object.fromEntries(Object.entries(chances).map(([name, chance]) => [name, maybe(chance, () => pick(NAMES[name]))]));
  const words = (count) => Array.from({ length: count }, () => pick(WORDS)).join(" ");
  const time = () => new Date(START + Math.floor(random() * 200) * HOUR).toISOString();
  const ids = [];
  const anyId = () => pick(ids) ?? "none";

  const meta = () =>
    pick([
      { year: pick([2019, 2020, "2019"]) },
      { trip: { to: pick(["Oslo", null]) }, "trip.by": "train" },
      { subject: pick(["ann", ["bo", "cy"]]), agent: "scribe", private: false },
      { due: pick(["2026-01-02T01:00:00+01:00", "2026-01-03"]), labels: ["red", ["deep"], 7] },
      { ...Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`field${n}`, n])), year: 2020 },
    ]);

  const record = () =>
    defined({
      ...names({ scope: 0.5, subject: 0.6, source: 0.6, session: 0.4, key: 0.25, collection: 0.1 }),
      kind: pick(KINDS),
      importance: maybe(0.3, () => pick([0.2, 0.9, 0.504])),
      origin: maybe(0.1, () => "external"),
      tags: maybe(0.3, () => [pick(["red", "blue"])]),
      meta: maybe(0.4, meta),
      validFrom: maybe(0.25, time),
      derivedFrom: maybe(ids.length > 0 ? 0.1 : 0, () => [pick(ids)]),
    });

  const STEPS = [
    (memory) => memory.remember(words(3), record()),
    (memory) => memory.remember(words(2), record()),
    (memory) => memory.remember(words(5), record()),
    (memory) =>
      memory.remember(pick(["Bees in Oslo", "bees  in oslo."]), defined(names({ source: 0.8, session: 0.5 }))),
    (memory) =>
      memory.as({ agent: pick(["scribe", "other"]) }).remember(words(3), { ...record(), private: random() < 0.5 }),
    (memory) =>
      pick([
        (id) => memory.confirm(id),
        (id) => memory.correct(id, words(3)),
        (id) => memory.refute(id),
        () => memory.capacity(Math.floor(ids.length / 3)),
        (id) => memory.trust.credit([id], "good"),
        (id) => memory.forget(id, { withDerived: true, withVersions: false }),
        async () => memory.review.approve((await memory.list({ status: "held" })).records[0]?.id ?? "none"),
      ])(anyId()),
  ];

  const condition = () =>
    pick([
      ...Object.entries(NAMES).map(([name, values]) => ({
        [name]: pick([pick(values), values.slice(1), { $ne: values[0] }]),
      })),
      { session: "2026-01-02 " },
      { subject: "Zoe\u0308" },
      { subject: "cy" },
      { kind: pick([pick(KINDS), { $nin: ["fact", "event"] }]) },
      { status: pick(["active", "superseded", { $ne: "active" }]) },
      { tags: pick(["red", { $contains: "blue" }, { $eq: [] }]) },
      { origin: pick(["user", "external", "agent"]) },
      { agent: "scribe" },
      { private: pick([true, false]) },
      { importance: pick([0.9, { $gt: 0.5 }, { $lte: 0.2 }]) },
      { confidence: pick([0.8, { $lt: 1 }, { $gte: 1 }]) },
      {
        [pick(["recordedAt", "valid_from", "lastConfirmedAt", "validTo"])]: {
          [pick(["$gt", "$gte", "$lt", "$lte", "$eq"])]: time(),
        },
      },
      { id: [anyId(), anyId()] },
      { derivedFrom: anyId() },
      { [pick(["year", "meta.year"])]: pick([2019, "2019", 2020, { $gte: 2020 }, 1999]) },
      { "trip.to": pick(["Oslo", null]) },
      { "trip.by": "train" },
      { trip: { $eq: { to: "Oslo" } } },
      { due: pick(["2026-01-02T00:00:00Z", { $lt: "2026-01-02T12:00:00Z" }, "2026-01-03"]) },
      { labels: pick(["red", 7, { $contains: ["deep"] }]) },
      { field39: 39 },
    ]);
  const where = () => ({ ...condition(), ...maybe(0.3, condition) });

  return {
    pick,
    where,
    /** One write or decision, an hour after the last. Many are refused, as when their record has gone. */
    async step(memory, clock) {
      clock.advance(HOUR);
      const result = await pick(STEPS)(memory).catch((error) => {
        if (error.code === undefined) throw error;
      });
      if (result?.id && !ids.includes(result.id)) ids.push(result.id);
    },
    listFilter: () =>
      defined({
        ...names({ scope: 0.3, subject: 0.3, source: 0.2, session: 0.2, key: 0.15, collection: 0.1 }),
        kind: maybe(0.2, () => pick(KINDS)),
        status: maybe(0.3, () => pick(["active", "superseded", "held", "archived", "invalidated"])),
        asOf: maybe(0.15, time),
        knownAt: maybe(0.15, time),
        newestFirst: random() < 0.5,
        limit: pick([1, 3, 100]),
      }),
    query: () => words(pick([1, 2, 4])),
    area: () =>
      defined({
        ...names({ scope: 0.2, subject: 0.3, collection: 0.05 }),
        withShared: random() < 0.5,
        asOf: maybe(0.15, time),
        knownAt: maybe(0.15, time),
      }),
    precision: () =>
      defined({
        where: maybe(0.5, where),
        minRelevance: maybe(0.3, () => pick([0.3, 0.6, 1])),
        influenceOnly: random() < 0.2,
        nameGate: random() < 0.2,
      }),
  };
}
