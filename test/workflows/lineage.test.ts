import { expect, test } from "vitest";
import { workflows } from "../../src/workflows/index.js";
import { keysOf, tracesOf } from "../store/support.js";
import { copyOfCatalog } from "../support/catalog.js";
import { filesUnder } from "../support/files.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { ALL, buildOn, code, NONE, tempWorkflows } from "./support.js";

const REGION = { key: "region", subject: "shop" };

async function twoPremises(options = {}) {
  const opened = await tempWorkflows(options);
  const { fact, flows } = opened;
  const root = await fact("The shop is moving north");
  const premise = await fact("The region is Oslo", { ...REGION, object: "Oslo", derivedFrom: [root] });
  const resting = await buildOn(flows, premise, "zqone");
  const other = await buildOn(flows, await fact("The currency is the euro"), "zqtwo");
  expect([await resting(), await other()]).toEqual([ALL, ALL]);
  return { ...opened, root, premise, resting, other };
}

test.each([
  ["corrected", ({ memory, premise }) => memory.correct(premise, "The region is Lima", { object: "Lima" })],
  ["reworded by a correction", ({ memory, premise }) => memory.correct(premise, "Region: Oslo", { object: "Oslo" })],
  ["derived from something corrected", ({ memory, root }) => memory.correct(root, "The shop is moving south")],
  ["given a new value", ({ fact }) => fact("The region is Lima", { ...REGION, object: "Lima" })],
  ["archived", ({ memory, premise }) => memory.refute(premise, { amount: 1 })],
  ["forgotten", ({ memory, premise }) => memory.forget(premise, { withDerived: false })],
  ["found changed", ({ flows, premise }) => flows.freshness.check(premise, "changed")],
])("when a premise is %s, all that rests on it is retired and the rest is left alone", async (_, change) => {
  const world = await twoPremises();
  await change(world);
  expect([await world.resting(), await world.other()]).toEqual([NONE, ALL]);
  expect(await world.memory.verify()).toMatchObject({ ok: true });
});

test("restating a premise's value retires nothing", async () => {
  const { fact, resting } = await twoPremises();
  await fact("We are still in OSLO", { ...REGION, object: "OSLO" });
  expect(await resting()).toEqual(ALL);
});

test("a change dated in the future retires, when it comes, even what was built after it was logged", async () => {
  const { fact, flows, clock } = await tempWorkflows();
  const premise = await fact("The region is Oslo", { ...REGION, object: "Oslo" });
  await fact("The region is Lima", { ...REGION, object: "Lima", validFrom: new Date(clock() + 1000) });
  const resting = await buildOn(flows, premise, "zqone");
  expect(await resting()).toEqual(ALL);
  clock.advance(1000);
  expect(await resting()).toEqual(NONE);
});

test("rederiving does not bring retired state back with its old data", async () => {
  const { memory, fact, flows } = await tempWorkflows();
  const premise = await fact("The region is zqone", { ...REGION, object: "zqone" });
  const resting = await buildOn(flows, premise, "zqone");
  await memory.correct(premise, "The region is Lima", { object: "Lima" });
  expect((await memory.rederive()).rederived).toEqual([]);
  expect(await resting()).toEqual(NONE);
});

test("what rests on an overdue premise is withheld until it is confirmed", async () => {
  const { flows, clock, premise, resting, other } = await twoPremises();
  clock.advance(60_001);
  expect(await resting()).toEqual(NONE);
  await flows.freshness.check(premise, "confirmed");
  expect([await resting(), await other()]).toEqual([ALL, NONE]);
});

test("evidence must exist, be current and share the scope", async () => {
  const { memory, fact, flows } = await tempWorkflows();
  const [old, elsewhere] = [await fact("Old"), await fact("Elsewhere", { scope: "other" })];
  await memory.correct(old, "New");
  const citing = (id) => code(flows.checkpoint("t", { goal: "g", evidence: [id] }));
  expect([await citing("nothing"), await citing(old), await citing(elsewhere)]).toEqual([
    "record_not_found",
    "not_current",
    "invalid_input",
  ]);
});

test("all state is sealed, outlives a reopening, and is gone with its subject", async () => {
  const { memory, context, path, dir, clock, fact, flows } = await tempWorkflows({ segmentSizes: { tail: 4 } });
  const theirs = await buildOn(flows, await fact("zqone lives here", { subject: "zqone" }), "zqone", "zqone");
  const others = await buildOn(flows, await fact("zqtwo lives here", { subject: "zqtwo" }), "zqtwo", "zqtwo");
  await flows.checkpoint("zqone call", { goal: "Call zqone", subject: "zqone" });
  await flows.entities.relate("zqillness", "affects", "zqone");
  await flows.entities.relate("zqone", "takes", "zqmedicine");
  const keys = keysOf(context).filter(({ use }) => use === "body");
  const rawFiles = () => Buffer.concat([...filesUnder(dir).values()]);
  expect(rawFiles().toString("latin1")).not.toMatch(/zqone|zqtwo/);
  expect(everythingReadable(context)).toMatch(/zqone error/);

  const reopened = workflows((await tempMemory({ path, clock })).memory);
  expect(await theirs(reopened)).toEqual(ALL);
  const { erased, purged } = await memory.forgetSubject("zqone");
  expect(purged).toBe(true);
  expect([await theirs(reopened), await others(reopened)]).toEqual([NONE, ALL]);
  expect(everythingReadable(context)).not.toMatch(/zqone|zqillness|zqmedicine/);
  const isLeft = (ofErased) =>
    new Set(
      keys.filter(({ owner }) => erased.includes(owner) === ofErased).map((key) => tracesOf([key], context, dir) > 0),
    );
  expect(isLeft(true)).toEqual(new Set([false]));
  expect(isLeft(false)).toContain(true);
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("a record's trials, checks and job events are forgotten with it", async () => {
  const { memory, context, fact, flows } = await tempWorkflows();
  const premise = await fact("A premise");
  await buildOn(flows, premise, "zqone");
  await memory.forget([premise, (await flows.skills.list())[0].id, (await flows.jobs.list())[0].id], {
    withDerived: false,
  });
  expect(everythingReadable(context)).not.toMatch(/zqone (trial|locator|error)/);
  expect(everythingReadable(context)).toMatch(/zqone goal/);
});

test("a retired handoff is not made active again by putting back the catalog of its time", async () => {
  const { memory, path, premise } = await twoPremises();
  const putBack = copyOfCatalog(path);
  await memory.correct(premise, "The region is Lima", { object: "Lima" });
  const { id } = (await memory.list({ collection: "handoff", status: "invalidated" })).records[0];
  putBack();
  expect(await memory.verify()).toMatchObject({ ok: false });
  await expect(memory.get(id)).rejects.toMatchObject({ code: "tables_damaged" });
  await memory.repair();
  expect(await memory.get(id)).toMatchObject({ status: "invalidated" });
});
