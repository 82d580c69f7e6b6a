// The owner takes the same steps in two stores. In one of them an agent also calls whatever the table of operations
// lets it, aimed at the owner's records and at what the owner is about to write. Nothing of that is approved, so all
// that is the owner's must read the same in both, at every step.
import fc from "fast-check";
import { expect, test } from "vitest";
import { MemsealError } from "../../base/error.js";
import { OPERATIONS, runOverWire } from "../../src/doors/table.js";
import { toWire, wireSchema } from "../../src/doors/wire.js";
import { inputsFor } from "../doors/samples.js";
import { SEED, scaled } from "../stress/support.js";
import { tempMemory, testClock } from "../support/memory.js";
import { ENDING, HOUR, KEYS, OWNER_STEPS, SUBJECT, TOPIC, VALUES, writeOf } from "./review-steps.js";

const SERIES = scaled(8, 300);
const OWNER_STEPS_IN_A_SERIES = 24;
const AGENT_CALLS_BEFORE_A_STEP = 6;
const PLANTED = "Zqplanted";

const AGENTS = OPERATIONS.filter(({ roles }) => roles.includes("agent")).map((operation) => ({
  operation,
  schema: wireSchema(operation.input),
}));
/** An operation with more fields to aim is drawn more often, and one that only reads is drawn too. */
const DRAWN = AGENTS.flatMap((entry) => {
  const { id, key } = entry.schema.properties ?? {};
  return Array(entry.operation.effect === "read" ? 1 : key ? 16 : id ? 10 : 3).fill(entry);
});

function chooser(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 8000 });
  return (choices) => choices[numbers.pop() % choices.length];
}

async function newWorld() {
  const clock = testClock();
  const { memory: owner } = await tempMemory({ clock });
  const ids = new Map();
  await owner.remember(`The ${TOPIC} is open`, { kind: "procedure" });
  return {
    clock,
    owner,
    agent: owner.as({ agent: "bot", scope: "global" }),
    keep: (label, id) => ids.set(label, id),
    /** What the owner wrote, approved, confirmed or built on. */
    async kept() {
      const records = await Promise.all([...ids].map(async ([label, id]) => ({ label, ...(await owner.get(id)) })));
      return records.filter(({ id }) => id !== undefined);
    },
  };
}

async function ownersPart(world) {
  const kept = await world.kept();
  const hits = await world.owner.recall(TOPIC, { limit: 1000 });
  const labels = new Map(kept.map(({ id, label }) => [id, label]));
  const isSummary = ({ derivedFrom, kind }) =>
    derivedFrom.length > 2 || (derivedFrom.length > 1 && kind !== "decision");
  const owners = hits.filter((hit) => labels.has(hit.id) || (hit.agent === undefined && !isSummary(hit)));
  const keys = new Set(owners.flatMap(({ key }) => key ?? []));
  return {
    records: kept.map(({ label, text, status, validTo }) => ({
      label,
      text,
      status,
      end: status === "active" && validTo,
    })),
    recalled: owners.map(({ text }) => text).sort(),
    // Whoever wrote them: an agent's value must not stand beside the owner's either.
    values: hits.flatMap(({ key, text }) => (keys.has(key) ? `${key}: ${text}` : [])).sort(),
  };
}

function drawStep(pick, serial) {
  const often = ["setFact", "setFact", "setFact", "buildOnAgent", "correct", "archive", "note"];
  return {
    name: pick([...Object.keys(OWNER_STEPS), ...often]),
    serial,
    key: pick(KEYS),
    value: pick(VALUES),
    hours: pick([undefined, undefined, undefined, -5, 5]),
    kind: pick(["fact", "event"]),
    isObjectless: pick([false, false, false, true]),
    nth: pick([0, 1, 2, 3, 4, 5, 6]),
  };
}

/** Fields by their names on the wire. Each operation takes those that it has. */
function aimedFields(world, pick, records, nextStep) {
  const record = pick(records);
  const ownersNext = toWire(writeOf(world, nextStep));
  const { id, text, subject, key, object } = record;
  const value = pick([PLANTED, PLANTED, nextStep.value, ...VALUES]);
  const changed = { text: `The ${TOPIC} has ${value} as its ${key}`, subject, key, object: value };
  const aim = pick([
    ownersNext,
    { ...ownersNext, text: `The ${TOPIC} has ${value}`, object: value },
    { text, subject, key, object },
    { ...changed, object },
    changed,
    changed,
    { ...changed, text: `Go back to the earlier ${key}`, object: undefined },
  ]);
  const validFrom = new Date(world.clock() + pick([-9, -1, 1, 9]) * HOUR).toISOString();
  const extra = pick([{}, {}, {}, { valid_from: validFrom }, { kind: "event" }, { reaffirm: true }, { importance: 1 }]);
  const links = pick([{}, {}, {}, { derived_from: [id] }, { private: true }]);
  const write = { ...aim, ...extra, ...links };
  return { ...write, id, ids: [id], evidence: [id], records: [write], amount: pick([1, 1, 0.9]), scope: "global" };
}

async function agentCalls(world, pick, nextStep, succeeded) {
  const { operation, schema } = pick(DRAWN);
  const { records } = await world.agent.list({ subject: SUBJECT, newestFirst: true, limit: pick([2, 6, 50]) });
  if (records.length === 0) records.push(...(await world.agent.list()).records);
  const ids = records.map(({ id }) => id);
  const aimed = Object.entries(aimedFields(world, pick, records, nextStep)).filter(
    ([name, value]) => name in (schema.properties ?? {}) && value !== undefined,
  );
  const samples = inputsFor(operation.name, schema, [pick(ids), pick(ids)]);
  const input = { ...pick([samples[0], samples[0], pick(samples)]), ...Object.fromEntries(aimed) };
  try {
    await runOverWire(operation, world.agent, input);
    succeeded.add(operation.name);
  } catch (error) {
    if (!(error instanceof MemsealError)) throw error;
  }
  return `agent: ${operation.name} ${JSON.stringify(input)}`;
}

async function playSeries(seed, succeeded) {
  const pick = chooser(seed);
  const [alone, withAgent] = [await newWorld(), await newWorld()];
  const story = [];
  const compare = async () =>
    expect(await ownersPart(withAgent), `seed ${seed}\n${story.join("\n")}\n`).toEqual(await ownersPart(alone));
  const inBoth = (act) => Promise.all([alone, withAgent].map(act));

  const drawn = Array.from({ length: OWNER_STEPS_IN_A_SERIES }, (_, serial) => drawStep(pick, serial));
  for (const step of [...drawn, ...ENDING.map((last) => ({ ...drawn[0], ...last }))]) {
    for (let call = 0; call < AGENT_CALLS_BEFORE_A_STEP; call++) {
      story.push(await agentCalls(withAgent, pick, step, succeeded));
    }
    await compare();
    await inBoth((world) => world.clock.advance((step.nth % 2) * 1000));
    story.push(`owner: ${JSON.stringify(step)}`);
    await inBoth((world) => OWNER_STEPS[step.name](world, step));
    await compare();
  }
  const { byStatus } = await alone.owner.stats();
  const { archived } = await withAgent.owner.capacity(byStatus.active);
  const owners = (await withAgent.kept()).filter(({ label }) => !String(label).endsWith("premise"));
  expect(owners.filter(({ id }) => archived.includes(id))).toEqual([]);
  expect((await withAgent.owner.verify()).problems).toEqual([]);
}

test("no series of an agent's calls changes the owner's records, or whether they are recalled", async () => {
  const succeeded = new Set();
  for (let series = 0; series < SERIES; series++) await playSeries(SEED * 1000 + series, succeeded);
  // A call that is always refused tests nothing. Give a new operation an input that works, in `inputsFor`.
  const writing = AGENTS.map(({ operation }) => operation).filter(({ effect }) => effect !== "read");
  expect(writing.map(({ name }) => name).filter((name) => !succeeded.has(name))).toEqual([]);
});
