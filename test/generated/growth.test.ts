// Each call costs what it touches: beside ten times the unrelated data, it opens, reads and walks no more than before.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { OPERATIONS, runOverWire } from "../../src/doors/table.js";
import { DECLARED_METHODS } from "../support/declarations.js";
import { inputsOf, libraryCalls, RANKING, WHOLE_SCOPE, WHOLE_STORE } from "./growth/calls.js";
import { costOf, startMeter } from "./growth/meter.js";
import { AGENT, GrownStore, PERSON, TENANT } from "./growth/stores.js";

/** So the larger store has 36 more of each kind of thing in other scopes, and 36 more in the crowded one. */
const [FEW, MANY] = [4, 40];
/** For deeper trees, and tails of other lengths. It is below 36, but for the keys, whose buckets hold 32 each. */
const SLACK = { bodies: 24, keys: 160, rows: 32, steps: 32 };

const CALLERS = [
  { who: "an agent", caller: { agent: AGENT, scope: TENANT.scope, mayForget: true }, story: TENANT },
  { who: "the owner of a scope", caller: { scope: TENANT.scope }, story: TENANT },
  { who: "the owner", caller: {}, story: PERSON },
];

const folder = mkdtempSync(join(tmpdir(), "memseal-growth-"));
const stores = ["few", "many"].map((name) => new GrownStore(join(folder, name)));
let stopMeter;
let areAsBuilt = false;

beforeAll(async () => {
  await stores[0].build(FEW);
  await stores[1].build(MANY);
  stopMeter = startMeter();
});

afterAll(async () => {
  stopMeter?.();
  for (const store of stores) await store.close();
  rmSync(folder, { recursive: true });
});

const isWholeScope = (name, input = {}) => WHOLE_SCOPE[name]?.(input) ?? false;

/** What destroys is rehearsed with each input, so that each finds its records, and then done with the first. */
function callsThroughDoors(operation, memory, story, ids) {
  const {
    name,
    input: { shape },
  } = operation;
  const inputs = inputsOf(operation, story, ids);
  const rehearsed = () => [...inputs.map((input) => ({ ...input, dry_run: true })), inputs[0]];
  const asked = (operation.effect === "destructive" ? rehearsed() : inputs).flatMap((input) => {
    if (story === TENANT || !isWholeScope(name, input)) return input;
    return shape.scope ? { ...input, scope: TENANT.scope } : [];
  });
  const distinct = new Set(asked.map((input) => JSON.stringify(input)));
  return Array.from(distinct, (json) => ({ label: json, run: () => runOverWire(operation, memory, JSON.parse(json)) }));
}

function callsInLibrary(name, memory, story, ids) {
  if (story !== TENANT && isWholeScope(name)) return [];
  return libraryCalls(memory, story, ids)[name].map((run, place) => ({ label: `call ${place + 1}`, run }));
}

const inLibrary = Object.keys(libraryCalls(undefined, TENANT, {}));
const SUBJECTS = [
  ...OPERATIONS.map((operation) => ({ ...operation, callsOf: callsThroughDoors.bind(undefined, operation) })),
  ...inLibrary.map((name) => ({ name, effect: "write", callsOf: callsInLibrary.bind(undefined, name) })),
].filter(({ name }) => !(name in WHOLE_STORE));

/** The first call comes after another process's erasure, and the rest are warm. */
async function costsIn(store, { callsOf, access }) {
  const costs = [];
  await store.eraseElsewhere();
  for (const { who, caller, story } of CALLERS) {
    if ((access === "whole store" && caller.scope) || (access === "owner" && caller.agent)) continue;
    for (const { label, run } of callsOf(store.memory.as(caller), story, store.ids.get(story))) {
      costs.push({ call: `${who}, ${label}`, isInCrowd: story === PERSON, ...(await costOf(run)) });
    }
  }
  return costs;
}

test("every method is called here, or is listed as one on the whole store", () => {
  const names = [
    ...OPERATIONS.map(({ name }) => name),
    ...DECLARED_METHODS.flatMap(({ name, path }) => (name ? [] : path)),
  ];
  expect(names.filter((name) => !(name in WHOLE_STORE) && !SUBJECTS.some((subject) => subject.name === name))).toEqual(
    [],
  );
  expect(Object.keys({ ...WHOLE_STORE, ...WHOLE_SCOPE }).filter((name) => !names.includes(name))).toEqual([]);
});

test.each(SUBJECTS.map((subject) => [subject.name, subject]))("%s", async (name, subject) => {
  if (!areAsBuilt) for (const store of stores) await store.reset();
  areAsBuilt = subject.effect === "read";
  const [few, many] = [await costsIn(stores[0], subject), await costsIn(stores[1], subject)];
  expect(many.map(({ refusal }) => refusal)).toEqual(few.map(({ refusal }) => refusal));
  expect(
    few.filter(({ refusal }) => !refusal),
    "calls that were not refused",
  ).not.toEqual([]);
  const grown = few.flatMap((before, place) =>
    Object.keys(SLACK)
      .filter((count) => count !== "steps" || !(before.isInCrowd && RANKING.includes(name)))
      .filter((count) => many[place][count] > before[count] + SLACK[count])
      .map((count) => `${before.call}: ${count} grew from ${before[count]} to ${many[place][count]}`),
  );
  expect(grown).toEqual([]);
});
