import { expect, test, vi } from "vitest";
import { memseal } from "../support/commands.js";
import { code, tempWorkflows } from "./support.js";

test("an action bound to a record that another process has corrected is refused", async () => {
  const { flows, fact, path, memory } = await tempWorkflows();
  const [account, other] = [await fact("Pay account 11"), await fact("Lunch is at noon")];
  const binding = JSON.parse(JSON.stringify(await flows.bind([account])));
  const pay = vi.fn(() => "paid");
  await memory.correct(other, "Lunch is at one");
  expect(await flows.act(binding, pay)).toBe("paid");

  expect((await memseal(["correct", account, "Pay account 22", "--db", path])).status).toBe(0);
  await expect(flows.act(binding, pay)).rejects.toMatchObject({ code: "binding_changed", kind: "refused" });
  expect(await code(flows.commit(binding, pay))).toBe("binding_changed");
  expect(await code(flows.bind([account]))).toBe("binding_changed");
  expect(pay).toHaveBeenCalledTimes(1);
});

test.each([
  ["is gone", ({ memory }, id) => memory.forget(id)],
  ["has been refuted", ({ memory }, id) => memory.refute(id)],
  ["is invalidated", ({ memory }, _, parent) => memory.correct(parent, "No invoice")],
  ["is slashed", ({ memory }, _, parent) => memory.trust.slash({ ids: [parent] })],
  ["is overdue", ({ clock }) => clock.advance(1001)],
])("and so is one whose record %s", async (reason, change) => {
  const world = await tempWorkflows();
  const { flows, fact } = world;
  const parent = await fact("An invoice");
  const id = await fact("Pay account 11", { derivedFrom: [parent] });
  await flows.freshness.watch(id, { maxAgeMs: 1000 });
  const binding = await flows.bind([id]);
  expect((await flows.commit(binding, (transaction) => transaction.remember("Paid"))).outcome).toBe("created");
  await change(world, id, parent);
  await expect(flows.act(binding, () => {})).rejects.toThrow(reason);
});

async function staged() {
  const world = await tempWorkflows();
  const old = await world.fact("The port is 80");
  const derived = await world.fact("Open port 80", { derivedFrom: [old] });
  const stage = world.flows.stage();
  stage.remember("Open port 443", { derivedFrom: [stage.correct(old, "The port is 443")] });
  return { ...world, stage, old, derived };
}

test("a staged set is previewed without a trace, and applies once", async () => {
  const { memory, stage, old, derived } = await staged();
  const before = await memory.checkpoint();
  expect(await stage.preview()).toMatchObject([
    { id: "staged:1", outcome: "replaced", supersedes: old, invalidated: [derived] },
    { id: "staged:2", outcome: "created" },
  ]);
  expect(await memory.checkpoint()).toBe(before);
  expect(await memory.recall("443")).toEqual([]);
  const [applying, again] = [stage.apply(), code(stage.apply())];
  const [first, second] = await applying;
  expect((await memory.get(second.id)).derivedFrom).toEqual([first.id]);
  expect(await again).toBe("stage_applied");
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test.each([
  ["unknown_parent", ({ stage }) => stage.remember("Last", { derivedFrom: ["nothing"] })],
  ["invalid_input", ({ stage }) => stage.remember("")],
  [
    "stage_incomplete",
    ({ stage }) => {
      for (const object of ["1", "2", "1"]) stage.remember(`It is ${object}`, { key: "k", object });
    },
  ],
  [
    "stage_outdated",
    async ({ stage, fact, old }) => {
      await stage.preview();
      await fact("Monitor port 80", { derivedFrom: [old] });
    },
  ],
  [
    "binding_changed",
    async ({ stage, flows, memory, derived }) => {
      stage.require(await flows.bind([derived]));
      await memory.forget(derived);
    },
  ],
])("a set that meets %s applies not at all", async (expected, spoil) => {
  const world = await staged();
  await spoil(world);
  const before = await world.memory.checkpoint();
  expect(await code(world.stage.apply())).toBe(expected);
  expect(await world.memory.checkpoint()).toBe(before);
  expect((await world.memory.get(world.old)).status).toBe("active");
});

test("a read-only transaction cannot write", async () => {
  const { memory } = await tempWorkflows();
  expect(await code(memory.atomically((each) => each.remember("No"), { readOnly: true }))).toBe("invalid_input");
});
