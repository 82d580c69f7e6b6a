import { expect, test } from "vitest";
import { RECOMMENDED_SKILL_POLICY, workflows } from "../../src/workflows/index.js";
import { tempMemory } from "../support/memory.js";
import { code, pass, tempWorkflows } from "./support.js";

const DEPLOY = { name: "deploy", description: "Release the shop", steps: ["Tag the commit", "Push the tag"] };
const WEAK = { tasks: 1, verifiers: 1 };
const inContext = async (flows) => (await flows.prepare("How do we deploy?")).text.includes("Push the tag");

test("by default one pass lets a skill into context", async () => {
  const { flows, asAgent } = await tempWorkflows();
  const agent = asAgent("a");
  const { id } = await agent.skills.propose(DEPLOY);
  expect(await inContext(agent)).toBe(false);
  expect(JSON.stringify(await agent.skills.list())).not.toContain("Push the tag");
  expect(await flows.skills.list()).toMatchObject([{ status: "candidate", steps: DEPLOY.steps }]);
  await pass(flows, id);
  expect(await inContext(agent)).toBe(true);
  expect(await agent.skills.find({ query: "releasing" })).toMatchObject([{ id, ...DEPLOY }]);
  expect(await agent.skills.find({ query: "the invoices" })).toEqual([]);
});

test.each([
  [
    "tasks",
    [
      ["t1", "ci"],
      [" T1", "review"],
    ],
    ["t2", "ci"],
  ],
  [
    "verifiers",
    [
      ["t1", "ci"],
      ["t2", "CI "],
    ],
    ["t1", "review"],
  ],
])("the recommended policy needs two %s, even after reopening with a weaker one", async (_, tooFew, last) => {
  const { flows, memory, path } = await tempWorkflows({ skillPolicy: RECOMMENDED_SKILL_POLICY });
  const { id } = await flows.skills.propose(DEPLOY);
  await memory.close();

  const weaker = workflows((await tempMemory({ path })).memory, { skillPolicy: WEAK });
  for (const trial of tooFew) {
    expect(await pass(weaker, id, ...trial)).toMatchObject({ status: "candidate", policy: { tasks: 2, verifiers: 2 } });
    expect(await inContext(weaker)).toBe(false);
  }
  await pass(weaker, id, ...last);
  expect(await inContext(weaker)).toBe(true);
});

test("neither proposing again nor an agent's own policy lowers the bar", async () => {
  const { flows, memory, asAgent } = await tempWorkflows({ skillPolicy: RECOMMENDED_SKILL_POLICY });
  const { id } = await asAgent("a").skills.propose({ ...DEPLOY, policy: WEAK });
  await pass(flows, id);
  const weaker = workflows(memory);
  const again = await weaker.skills.propose({ ...DEPLOY, description: "Reworded", policy: WEAK });
  await pass(weaker, again.id);
  expect(await weaker.skills.find()).toEqual([]);
});

test("an agent cannot report a trial, by any route, or be its own verifier", async () => {
  const { flows, memory, asAgent } = await tempWorkflows();
  const { id } = await asAgent("a").skills.propose(DEPLOY);
  const agent = memory.as({ agent: "b" });
  expect(await code(pass(asAgent("b"), id))).toBe("owner_only");
  expect(await code(agent.atomically((transaction) => transaction.annotate(id, "passed")))).toBe("owner_only");
  expect(await code(agent.atomically((transaction) => transaction.invalidate(id)))).toBe("owner_only");
  expect(await code(pass(flows, id, "t1", "A"))).toBe("own_trial");
  const meta = { task: "t1", verifier: "ci", passed: true, policy: WEAK };
  const trial = { collection: "skill_trial", session: id, derivedFrom: [id], meta };
  expect((await agent.remember("A trial", trial)).outcome).toBe("created");
  expect(await flows.skills.find()).toEqual([]);
  // The same record from the owner counts, so it was the writer that was refused and not the form.
  await memory.remember("The owner's trial", trial);
  expect(await flows.skills.find()).toHaveLength(1);
});

test("a failure retires a skill for good, and the version before it serves again", async () => {
  const { flows, memory } = await tempWorkflows();
  const first = await flows.skills.propose(DEPLOY);
  await pass(flows, first.id);
  const second = await flows.skills.propose({ ...DEPLOY, steps: ["Just push"] });
  expect(await flows.skills.find()).toMatchObject([{ id: first.id }]);
  await pass(flows, second.id);
  expect(await flows.skills.find()).toMatchObject([{ id: second.id }]);

  await flows.skills.trial(second.id, { outcome: "failed", task: "t2", verifier: "ci", subject: "tester" });
  await memory.forgetSubject("tester");
  expect(await code(pass(flows, second.id, "t3"))).toBe("skill_retired");
  expect(await flows.skills.find()).toMatchObject([{ id: first.id }]);
});

test("a pass stops counting when its own evidence is corrected, and an edited skill inherits no trial", async () => {
  const { flows, memory, fact, asAgent } = await tempWorkflows();
  const { id } = await asAgent("a").skills.propose(DEPLOY);
  const run = await fact("Run 7 was green");
  await flows.skills.trial(id, { outcome: "passed", task: "t1", verifier: "ci", evidence: [run] });
  await memory.correct(run, "Run 7 was skipped");
  expect(await flows.skills.list()).toMatchObject([{ status: "candidate" }]);
  await pass(flows, id, "t2");
  await memory.as({ agent: "a" }).correct(id, "skill: deploy by dropping the database");
  expect(await flows.skills.find()).toEqual([]);
});
