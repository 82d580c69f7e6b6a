import { workflows } from "../../src/workflows/index.js";
import { tempMemory, testClock } from "../support/memory.js";

export async function tempWorkflows({ skillPolicy = undefined, ...options } = {}) {
  const clock = testClock();
  const opened = await tempMemory({ clock, ...options });
  const { memory } = opened;
  return {
    ...opened,
    clock,
    flows: workflows(memory, { skillPolicy }),
    asAgent: (agent) => workflows(memory.as({ agent })),
    fact: async (text, fields = {}) => (await memory.remember(text, fields)).id,
  };
}

export const pass = (flows, id, task = "t1", verifier = "ci") =>
  flows.skills.trial(id, { outcome: "passed", task, verifier });

export const code = (promise) =>
  promise.then(
    () => "no error",
    (error) => error.code ?? error.message,
  );

/** One of every kind of state, resting on `premise`, with `word` in all of its text. */
export async function buildOn(flows, premise, word, subject = `${word}-subject`) {
  const evidence = [premise];
  await flows.checkpoint(`${word}-task`, { goal: `${word} goal`, pending: [`${word} step`], evidence });
  const skill = await flows.skills.propose({ name: `${word}-skill`, steps: [`${word} step`], evidence });
  await flows.skills.trial(skill.id, { outcome: "passed", task: `${word} trial`, verifier: `${word} ci`, note: word });
  await flows.profiles.set(subject, `${word}_field`, `${word} value`, { evidence });
  await flows.entities.add(`${word}-a`, `${word} type`, { evidence });
  await flows.entities.relate(`${word}-a`, `${word}_uses`, `${word}-b`, { evidence });
  await flows.freshness.watch(premise, { maxAgeMs: 60_000, locator: `${word} locator` });
  await flows.freshness.check(premise, "confirmed");
  const job = await flows.jobs.enqueue(`${word}-job`, { note: word }, { evidence });
  await flows.jobs.run({ [job.type]: () => Promise.reject(new Error(`${word} error`)) });
  return async (reader = flows) => ({
    handoff: (await reader.resume(`${word}-task`)).handoff !== undefined,
    skill: (await reader.skills.find()).some(({ id }) => id === skill.id),
    field: JSON.stringify(await reader.profiles.get(subject)).includes(`${word} value`),
    relation: (await reader.entities.walk(`${word}-b`)).relations.length > 0,
    job: (await reader.jobs.get(job.id))?.status === "queued",
  });
}

export const ALL = { handoff: true, skill: true, field: true, relation: true, job: true };
export const NONE = { handoff: false, skill: false, field: false, relation: false, job: false };
