// Random calls on a subject's marked words: every operation of the table, and what has no operation of its own.
import { expect } from "vitest";
import { MemsealMemoryService } from "../../src/adapters/google-adk.js";
import { MemsealStore } from "../../src/adapters/langgraph/index.js";
import { MemsealBlock } from "../../src/adapters/llamaindex.js";
import { MemsealSession } from "../../src/adapters/openai-agents.js";
import { toolkit } from "../../src/adapters/toolkit.js";
import { OPERATIONS, runOverWire } from "../../src/doors/table.js";
import { wireSchema } from "../../src/doors/wire.js";
import { generateSourceKey } from "../../src/index.js";
import { createBridge } from "../../src/migrate/bridge/index.js";
import { workflows } from "../../src/workflows/index.js";
import { inputsFor } from "../doors/samples.js";

/** The subject. Any call may mention the name, and must then be listed. */
export const NAME = "zqname";
/** Only given in a call that is tied to the subject, so no copy of it may be left anywhere. */
export const MARK = "zqmark";

const PARTIES = ["subject", "source"];
/** Fields that many calls must agree on to meet each other, and a request id, which is never erased. */
const UNMARKED = ["scope", "key", "field", "type", "request_id"];
const isId = (value) => /^[0-9a-f]{32}$/.test(value);
const isFreeText = (value) => typeof value === "string" && /^(sample|Lima|Oslo)$|cache region/.test(value);

function mapLeaves(value, change, name = "") {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change, name));
  if (typeof value !== "object") return change(value, name);
  return Object.fromEntries(Object.entries(value).map(([field, item]) => [field, mapLeaves(item, change, field)]));
}

/** Gives a sample input to the subject or to somebody else, and marks every free text in it, whatever its field. */
function marked({ pick, chance }, input, hers, isHers) {
  let isTied = false;
  const tied = mapLeaves(input, (value, name) => {
    const given = PARTIES.includes(name) ? (isHers && chance(0.8) ? NAME : pick(["cache", "porter"])) : value;
    isTied ||= given === NAME || (isId(given) && hers.includes(given));
    return name === "scope" ? pick(["global", "global", "global", "team"]) : given;
  });
  const word = isTied ? MARK : pick(["plain", "plain", `\n${NAME}`]);
  const serial = pick([1, 2, 3]);
  return mapLeaves(tied, (value, name) =>
    isFreeText(value) && ![...PARTIES, ...UNMARKED].includes(name) ? `${value} ${word} ${serial}` : value,
  );
}

const partiesOf = ({ subject, source, inheritedSubjects = [], inheritedSources = [] }) => [
  subject,
  source,
  ...[...inheritedSubjects, ...inheritedSources].map(({ name }) => name),
];

const idOf = async (write) => (await write).id;
const hersBy = ({ memory, pick }, options = {}) =>
  idOf(memory.remember(`The ${MARK} locker is number ${pick([1, 2, 3, 4, 5, 6])}`, { subject: NAME, ...options }));
const heldOne = async (world) => ({
  id: await hersBy({ ...world, memory: world.memory.as({ agent: "scout" }) }, { origin: "external" }),
});
const twoVersions = async (world) => {
  for (const object of ["Osaka", "Oslo"].map((city) => `${city} ${MARK}`))
    await world.memory.remember(`The cache region is ${object}`, {
      key: "region",
      object,
      subject: NAME,
      reaffirm: true,
    });
  return { key: "region", subject: NAME };
};
const pair = async (world) => ({ procedure: await hersBy(world, { kind: "procedure" }), premise: await hersBy(world) });
const watched = async (world) => {
  const id = await hersBy(world);
  await workflows(world.memory).freshness.watch(id, { maxAgeMs: 1000, locator: MARK });
  return { id };
};

/** In a scope of its own, where it does not refuse the other steps' unsigned writes. */
const herKey = async () => ({ source: NAME, public_key: (await generateSourceKey()).publicKey, scope: "signed" });
const herAddedKey = async ({ memory }) => {
  const key = await herKey();
  await memory.sourceKeys.add(NAME, key.public_key, { scope: key.scope });
  return key;
};

const newRequest = async ({ serial }) => ({ id: `R-${serial()}`, scope: "global" });
async function herRequest(world) {
  const { id, scope } = await newRequest(world);
  await world.memory.requests.open(id, { type: "access", subject: NAME, scope });
  world.afterwards.push(() => world.memory.requests.close(id, { scope, reason: MARK }).catch(() => {}));
  return { id, scope, reason: `${MARK} asked` };
}

/** What an operation needs before it has anything to do. Each returns the fields that lead to it. */
const PREPARATIONS = {
  approve: heldOne,
  reject: heldOne,
  revert: twoVersions,
  route: twoVersions,
  accept_dependency: pair,
  reject_dependency: pair,
  open_request: newRequest,
  extend_request: herRequest,
  refuse_request: herRequest,
  close_request: herRequest,
  add_source_key: herKey,
  revoke_source_key: herAddedKey,
  async retract_source_key(world) {
    const key = await herAddedKey(world);
    await world.memory.sourceKeys.revoke(NAME, key.public_key, { scope: key.scope, compromisedSince: "2001-01-01" });
    return key;
  },
  prove_decision: async (world) => ({
    id: await idOf(
      world.memory.decisions.record(`case ${world.serial()}`, { used: [await hersBy(world)], model: MARK }),
    ),
  }),
  // A decision that only used her record stays, and a model's name is nobody's words.
  record_decision: async ({ serial }) => ({ id: `case ${serial()}`, model: "plain" }),
  context: async ({ serial }) => ({ decision: `case ${serial()}` }),
  unwatch: watched,
  report_check: watched,
  restore: async (world) => ({ id: await idOf(world.memory.refute(await hersBy(world), { amount: 1, reason: MARK })) }),
  import: async () => ({
    from: "jsonl",
    content: JSON.stringify({ text: `The ${MARK} file`, subject: NAME, tags: [MARK] }),
  }),
  undo_import: async (world) => void (await STEPS.import(world)),
  release_hold: async (world) => {
    await hersBy(world);
    await world.memory.holds.place({ subject: NAME, scope: "global", matter: MARK });
    return { subject: NAME, scope: "global", matter: MARK };
  },
  report_trial: async (world) => {
    const skill = { name: `${MARK} skill`, steps: [MARK], evidence: [await hersBy(world)] };
    return { id: await idOf(workflows(world.memory).skills.propose(skill)) };
  },
  define_profile: async () => ({ fields: { region: "string" } }),
  sleep: async ({ memory }) => void (await memory.log(`Said ${MARK} at night`, { subject: NAME })),
  async consolidate({ memory }) {
    for (const end of ["", " again", " once more"])
      await memory.remember(`The nightly ${MARK} backup ran late on the main storage host${end}`, { source: NAME });
  },
  undo: async (world) => void (await STEPS.consolidate(world)),
  close_case: async (world) => {
    const id = await hersBy(world, { source: NAME });
    for (let n = 0; n < 12; n++) await world.memory.trust.monitor([id], "bad");
    return { source: NAME, scope: "global" };
  },
  /** The subject replaces a value that a chain of others' records quotes, and links of the chain may be corrected. */
  async rederive({ memory, pick, chance, serial }) {
    const [key, old] = [`line ${serial()}`, `old${serial()}`];
    const chain = [await idOf(memory.remember(`The night line is ${old}`, { key, object: old }))];
    for (let depth = pick([1, 2, 2, 3]); depth > 0; depth--)
      chain.push(
        await idOf(memory.remember(`Porters dial ${old} at gate ${serial()}`, { derivedFrom: chain.slice(-1) })),
      );
    await memory.remember(`The night line is ${MARK}`, { key, object: MARK, source: NAME });
    for (const id of chain.slice(1, -1)) if (chance(0.7)) await memory.correct(id, `Porters ask the desk ${serial()}`);
  },
};

const TRIES = 12;

/** Tries inputs until one is accepted. It throws the last refusal if none is. */
const stepOf = (operation) => {
  const schema = wireSchema(operation.input);
  return async (world) => {
    const { memory, pick, chance } = world;
    const prepared = await PREPARATIONS[operation.name]?.(world);
    const [all, hers] = [[], []];
    for await (const record of memory.imports.records()) {
      all.push(record.id);
      if (partiesOf(record).includes(NAME)) hers.push(record.id);
    }
    for (let tries = 1; ; tries++) {
      const isHers = hers.length > 0 && chance(0.7);
      const ids = [pick(isHers ? hers : all), pick(isHers ? hers : all)];
      const samples = inputsFor(operation.name, schema, ids);
      // Later tries are plainer, since some options exclude each other.
      const mixed = Array.from({ length: Math.ceil((TRIES - tries) / 3) + 1 }, () => pick(samples));
      const { dry_run, ...sample } = Object.assign({}, ...mixed, prepared);
      const input = { ...marked(world, sample, [...hers, ...Object.values(prepared ?? {})], isHers), ...prepared };
      const caller = operation.roles.includes("agent") && chance(0.3) ? memory.as({ agent: "scout" }) : memory;
      try {
        return await runOverWire(operation, caller, input);
      } catch (error) {
        if (tries === TRIES || error.name !== "MemsealError") throw error;
      }
    }
  };
};

const said = ({ serial }) => `My ${MARK} parcel is number ${serial()}`;

/** Ways in that the table does not have. */
const BESIDE_THE_TABLE = {
  async alsoAbout({ memory, pick, serial, beforehand }) {
    const text = `They share the ${MARK} flat ${serial()}`;
    const write = (alsoAbout) =>
      idOf(memory.atomically((transaction) => transaction.remember(text, { subject: "cache", alsoAbout })));
    for (const alsoAbout of pick([[[NAME]], [[], [NAME]], [["porter"], [NAME]], [[NAME], []]])) {
      const id = await write(alsoAbout);
      // A write without the tie is the subject's only through its twin, which retention or a filter may take alone.
      if (alsoAbout.includes(NAME)) beforehand.push(async () => (await memory.get(id)) ?? write(alsoAbout));
    }
  },
  /** Each reply quotes her, and has the mark as its model, which stands for its digests. */
  async decisions(world) {
    const { memory, chance, serial, afterwards } = world;
    const reply = { model: MARK, input: said(world), output: said(world) };
    const used = [await hersBy(world)];
    const [hers, his, late] = [`${MARK} ${serial()}`, `case ${serial()}`, `late ${serial()}`];
    await memory.context(`${NAME}'s ${MARK} locker`, { subject: NAME, decision: hers });
    await memory.decisions.record(hers, reply);
    await memory.decisions.record(his, { ...reply, subject: "porter", used });
    await memory.decisions.record(`for-${NAME}-${serial()}`, { ...reply, subject: "porter", used: [] });
    await memory.decisions.record(`quote ${serial()}`, { ...reply, used: [], alsoAbout: [NAME] });
    await memory.decisions.record(late, { used });
    if (chance(0.5)) await memory.proveDecision(hers, { recipient: MARK });
    for (const id of [hers, his, late])
      afterwards.push(() =>
        memory.decisions.record(id, reply).catch(({ code }) => expect(code).toBe("decision_not_found")),
      );
  },
  async annotate(world) {
    const id = await hersBy(world);
    await world.memory.atomically((transaction) => transaction.annotate(id, said(world)));
  },
  async bridge(world) {
    const { memory, pick, chance, serial, afterwards } = world;
    const hit = { id: serial(), text: said(world), subject: NAME };
    if (chance(0.6)) await memory.remember(hit.text, { subject: NAME });
    const bridge = createBridge(memory, { name: `old ${serial()}`, search: () => [hit] });
    await bridge.setMode(pick(["shadow", "assist"]));
    await bridge.recall(hit.text);
    afterwards.push(() => bridge.recall(hit.text));
  },
  async "openai-agents"(world) {
    const [user, content] = world.pick([
      [NAME, said(world)],
      ["porter", `Hello,\n${NAME} called`],
    ]);
    await new MemsealSession(world.memory, { user }).addItems([{ role: "user", content }]);
  },
  langgraph: (world) =>
    new MemsealStore(world.memory, { userOf: ([user]) => user }).put([NAME, MARK], MARK, { [MARK]: said(world) }),
  llamaindex: (world) =>
    new MemsealBlock(world.memory, { user: NAME }).put([
      { id: `${world.serial()}`, role: "user", content: said(world) },
    ]),
  "google-adk": (world) =>
    new MemsealMemoryService(world.memory).addSessionToMemory({
      id: MARK,
      appName: "shop",
      userId: NAME,
      events: [{ id: `${world.serial()}`, author: "user", content: { role: "user", parts: [{ text: said(world) }] } }],
    }),
  async tools(world) {
    const [, save] = toolkit(world.memory, { user: NAME });
    expect(await save.run({ content: said(world), external: false })).toMatch(/[0-9a-f]{32}/);
  },
  async turn(world) {
    await hersBy(world);
    await workflows(world.memory).turn(`Which ${MARK} locker?`, ({ text }) => text, { subject: NAME });
  },
  async job(world) {
    const { jobs } = workflows(world.memory);
    await jobs.enqueue("mail", { body: said(world) }, { subject: NAME });
    await jobs.run({ mail: ({ payload }) => (world.chance(0.5) ? payload : Promise.reject(new Error(MARK))) });
  },
};

export const STEPS = {
  ...Object.fromEntries(OPERATIONS.map((operation) => [operation.name, stepOf(operation)])),
  ...BESIDE_THE_TABLE,
};

/** Those that must succeed in some series. A read has to be called too, and may find nothing. */
export const WRITES = Object.keys(STEPS).filter(
  (name) => OPERATIONS.find((one) => one.name === name)?.effect !== "read",
);
