import { expect, test } from "vitest";
import { tempMemory } from "../support/memory.js";

async function pair() {
  const { memory } = await tempMemory();
  const premise = await memory.remember("The cluster runs version 3", { subject: "alice" });
  const procedure = await memory.remember("Drain each node, then upgrade", { kind: "procedure" });
  return { memory, premise: premise.id, procedure: procedure.id };
}

test("a subject's legal hold keeps what rests on its records through an accepted dependency", async () => {
  const { memory, premise, procedure } = await pair();
  await memory.dependencies.accept(procedure, premise);
  expect(await memory.holds.place({ subject: "alice" })).toMatchObject([{ records: 2 }]);
  await expect(memory.forget(procedure)).rejects.toMatchObject({ code: "legal_hold" });
});

test("a slash reaches a procedure that is linked to the record afterwards", async () => {
  const { memory, premise, procedure } = await pair();
  await memory.trust.credit(procedure, "good");
  await memory.trust.slash({ ids: [premise] });
  await memory.dependencies.accept(procedure, premise);
  expect((await memory.trust.standing(procedure)).barrier).toBe("slashed");
  await memory.trust.reinstate({ ids: [premise] });
  expect((await memory.trust.standing(procedure)).warrant).toBe("earned");
});

test("a task's last report stands, even if it repeats its first", async () => {
  const { memory, premise, procedure } = await pair();
  const other = await memory.remember("Lunch is at noon");
  for (const task of ["a", "b", "c"]) {
    await memory.dependencies.report([other.id], "good");
    for (const outcome of ["good", "bad", "good"])
      await memory.dependencies.report([premise, procedure], outcome, { task });
  }
  expect(await memory.dependencies.proposals()).toMatchObject([{ procedure, premise, together: 3 }]);
});

test("an orphan episode is still an orphan after sleep", async () => {
  const { memory } = await tempMemory({ strictProvenance: true });
  await memory.log("The payout account is 7");
  await memory.sleep();
  expect((await memory.list()).records).toMatchObject([{ orphan: true }]);
});
