// A filter that passes little opens little, even in a scope whose other records all match the query.
import { expect, onTestFinished, test } from "vitest";
import { costOf, startMeter } from "../generated/growth/meter.js";
import { memoryOf } from "./support.js";

const CROWD = 150;
const MOST_OPENED = 30;

test("filters, retention and sleep leave the crowd unopened", { tags: "slow" }, async () => {
  const crowd = (fields) => Array.from({ length: CROWD }, (_, n) => ({ text: `Invoice ${n} is due`, ...fields(n) }));
  const { memory, clock } = await memoryOf([
    ...crowd((n) => ({ subject: `user${n}`, source: "mail", session: `s${n}`, kind: "fact", meta: { year: 2019 } })),
    ...crowd((n) => ({ subject: "shop", key: "last", object: `${n}`, kind: "preference" })),
    ...crowd(() => ({ collection: "notes" })),
  ]);
  clock.advance(60_000);
  const since = new Date(clock()).toISOString();
  const rare = {
    subject: "ann",
    session: "talk",
    kind: "event",
    importance: 0.51,
    tags: ["red"],
    meta: { year: 2020 },
  };
  const { id } = await memory.remember("The last invoice of the many from Zanzibar came in late", rare);
  await memory.trust.credit(id, "good");
  await memory.log("Invoice 7 is overdue", { subject: "user7" });
  onTestFinished(startMeter());

  const opensFew = async (label, call, expected) => {
    let answer: unknown;
    const { bodies } = await costOf(async () => (answer = await call()));
    expect(answer, label).toMatchObject(expected);
    expect(bodies, label).toBeLessThan(MOST_OPENED);
  };
  const recalls = (query, options, expected = [{ id }]) =>
    opensFew(JSON.stringify(options), () => memory.recall(query, options), expected);

  const times = ["recordedAt", "validFrom"].map((name) => ({ [name]: { $gte: since } }));
  const fields = [
    { session: "talk" },
    { kind: "event" },
    { tags: "red" },
    { year: 2020 },
    { importance: { $gt: 0.5 } },
  ];
  for (const where of [...fields, ...times, { id }]) {
    await recalls("invoice", { where });
    const filter = { where: { ...where, subject: { $ne: "bo" } } };
    await opensFew(JSON.stringify(filter), () => memory.forget(filter, { dryRun: true }), { erased: [id] });
  }
  await recalls("invoice Zanzibar", { minRelevance: 0.5 });
  await recalls("invoice zebra", { minRelevance: 0.5 }, []);
  await recalls("invoice from Zanzibar", { nameGate: true });
  await recalls("invoice", { influenceOnly: true, where: { kind: { $ne: "preference" } } });
  await recalls("invoice", { subject: "shop" }, [{ object: `${CROWD - 1}` }]);
  await recalls("invoice", { asOf: "2025-12-31T23:59:00Z" }, []);
  await opensFew("active", () => memory.list({ key: "last", status: "active" }), { records: [{}] });
  await opensFew("newest", () => memory.list({ newestFirst: true, limit: 2 }), { records: [{ id }, {}] });
  await opensFew("retention", () => memory.applyRetention(0, { dryRun: true }), { matched: false });
  await opensFew("sleep", () => memory.sleep(), { drawn: 1 });
});
