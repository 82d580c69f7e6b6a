import fc from "fast-check";
import { expect, test } from "vitest";
import { likelyDependencies } from "../../src/sleep/reliance.js";
import { tempMemory, testClock } from "../support/memory.js";

/**
 * 100 procedures, each resting on two premises that 85% of its successful tasks use. Each has three decoys: a premise
 * that nearly every task uses, one used in 15% of its tasks, and one used only when it fails, which is never counted.
 */
function corpus(seed) {
  const luck = fc.sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { numRuns: 20_000, seed }).values();
  const chance = (share) => luck.next().value < 1000 * share;
  const [tasks, truth] = [[], new Set()];
  for (let n = 0; n < 100; n++) {
    const premises = [`premise ${n}`, `shared premise ${n % 25}`];
    for (const premise of premises) truth.add(`procedure ${n}>${premise}`);
    for (let task = 0; task < 12 + (n % 12); task++) {
      const isGood = chance(0.85);
      const decoys = [chance(0.9) && "everywhere", chance(0.15) && `passer-by ${n}`, !isGood && `culprit ${n}`];
      tasks.push({
        isGood,
        used: [`procedure ${n}`, ...premises.filter(() => chance(0.85)), ...decoys.filter(Boolean)],
      });
    }
  }
  return { tasks, truth };
}

test.each([1, 2, 3])(
  "on a corpus with decoy pairs (seed %i), recall is at least 96% and precision at least 98%",
  (seed) => {
    const { tasks, truth } = corpus(seed);
    const found = likelyDependencies(
      tasks.flatMap(({ isGood, used }) => (isGood ? [used] : [])),
      (id) => id.startsWith("procedure"),
    );
    const right = found.filter(({ procedure, premise }) => truth.has(`${procedure}>${premise}`)).length;
    expect(right / truth.size).toBeGreaterThanOrEqual(0.96);
    expect(right / found.length).toBeGreaterThanOrEqual(0.98);
  },
);

async function observed(options = {}) {
  const clock = testClock();
  const { memory } = await tempMemory({ clock, ...options });
  const [procedure, premise, failing, other] = (
    await memory.rememberMany([
      { text: "Deploy with the blue script", kind: "procedure" },
      { text: "The cluster runs version 3", subject: "cluster" },
      { text: "The cache is warm" },
      { text: "Lunch is at noon" },
    ])
  ).map(({ id }) => id);
  const { report } = memory.dependencies;
  for (let n = 0; n < 3; n++) {
    await report([procedure, premise, other], "good");
    await report([procedure, failing], "bad");
    await report([other], "good");
  }
  clock.advanceDays(1);
  return { memory, clock, procedure, premise };
}

test("an accepted dependency carries corrections, and a rejected one is not proposed again", async () => {
  const { memory, procedure, premise } = await observed();
  expect(await memory.dependencies.proposals()).toMatchObject([
    { procedure, premise, together: 3, reliance: 1, lift: 2 },
  ]);
  await memory.dependencies.accept(procedure, premise);
  expect(await memory.dependencies.proposals()).toEqual([]);
  await expect(memory.dependencies.accept(premise, procedure)).rejects.toMatchObject({ code: "bad_dependency" });
  expect((await memory.correct(premise, "The cluster runs version 4")).invalidated).toContain(procedure);
  expect([(await memory.verify()).problems, (await memory.checkAttribution()).problems]).toEqual([[], []]);

  const second = await observed();
  await second.memory.dependencies.reject(second.procedure, second.premise);
  expect(await second.memory.dependencies.proposals()).toEqual([]);
});

test("the optional guard holds a procedure that was used with a changed premise, until it is confirmed", async () => {
  const { memory, clock, procedure, premise } = await observed({ holdCoUsed: true });
  expect(await memory.recall("deploy")).toHaveLength(1);
  await memory.correct(premise, "The cluster runs version 4");
  expect(await memory.recall("deploy")).toEqual([]);
  clock.advanceDays(1);
  await memory.confirm(procedure);
  expect(await memory.recall("deploy")).toHaveLength(1);
});

test("what was noted of a task goes with the subject of any record that it used", async () => {
  const { memory, procedure } = await observed();
  await memory.forgetSubject("cluster");
  expect((await memory.list({ collection: "task_outcome" })).records).toHaveLength(6);
  expect([await memory.dependencies.proposals(), (await memory.get(procedure)).status]).toEqual([[], "active"]);
});
