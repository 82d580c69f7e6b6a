// Two stories that calls are about, among neighbours that they are not about.
import { hash } from "node:crypto";
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ed25519Signer } from "../../../keys/signer.js";
import { MemsealStore } from "../../../src/adapters/langgraph/index.js";
import { MemsealSession } from "../../../src/adapters/openai-agents.js";
import { attest } from "../../../src/index.js";
import { facadeOver } from "../../../src/memory/memory.js";
import { openContext } from "../../../src/memory/open.js";
import { importFile } from "../../../src/migrate/index.js";
import { workflows } from "../../../src/workflows/index.js";

export const AGENT = "scout";

/** Its scope is its own, and every other tenant uses the same names and words. */
export const TENANT = { scope: "tenant", name: "user", word: "harbour" };
/** Her names and words are her own, and her scope is crowded. */
export const PERSON = { scope: "global", name: "ann", word: "orchard" };

/** Small, so that a tail or one segment costs less than a walk over the neighbours. */
const SEGMENT_SIZES = { segment: 256, tail: 8 };
const NOW = Date.parse("2026-01-01T00:00:00Z");

export const namesOf = ({ name, word }) => ({
  subject: name,
  source: `${name}-desk`,
  session: `${name}-talk`,
  collection: `${name}-files`,
  tag: `${name}-tag`,
  key: "region",
  text: `${word} ${word}ing`,
});

export function keyOf({ scope, name }) {
  const seed = hash("sha256", `${scope} ${name}`, "buffer");
  return { privateKey: seed.toString("hex"), publicKey: Buffer.from(ed25519Signer(seed).publicKey).toString("hex") };
}

export const fileOf = ({ scope, name, word }) => JSON.stringify({ text: `Imported ${word}`, subject: name, scope });
export const itemsOf = (memory) => new MemsealStore(memory, { userOf: ([user]) => user });
export const sessionOf = (memory, { name }) => new MemsealSession(memory, { user: name, sessionId: "main" });

async function tellRecords(memory, story) {
  const { subject, source, session, collection, tag, key, text } = namesOf(story);
  const about = { subject, source, scope: story.scope };
  const ids = await memory.atomically((transaction) => {
    const remember = (words, fields = {}) => transaction.remember(`${text} ${words}`, { ...about, ...fields }).id;
    remember("Osaka", { key, object: "Osaka" });
    const fact = remember("Oslo", { key, object: "Oslo", tags: [tag] });
    remember("asked", { session });
    for (const witness of ["wiki", "log"]) remember("Oslo", { source: `${source}-${witness}` });
    for (const end of ["", " again"]) remember(`ran late on the main storage host in the night${end}`);
    remember("filed", { collection, session });
    const outdated = remember("outdated");
    remember("concluded", { derivedFrom: [outdated] });
    transaction.correct(outdated, `${text} corrected`);
    const procedure = remember("steps", { kind: "procedure", derivedFrom: [fact] });
    const [archived, kept, erased] = ["archived", "kept", "erased"].map((words) =>
      remember(words, { subject: words + subject, source: undefined }),
    );
    remember("rumour", { source: `${source}-liar`, subject: undefined });
    return { fact, procedure, archived, kept, erased };
  });
  const signs = async (signer, { privateKey, publicKey }) => {
    const statement = { ...about, text: `${text} signed`, source: signer };
    await memory.sourceKeys.add(signer, publicKey, { scope: story.scope });
    await memory.rememberMany([{ ...statement, attestation: await attest(privateKey, statement) }]);
  };
  const leaked = keyOf({ ...story, name: `${subject} leaky` });
  await signs(`${source}-lab`, keyOf(story));
  await signs(`${source}-leaky`, leaked);
  await memory.sourceKeys.revoke(`${source}-leaky`, leaked.publicKey, {
    scope: story.scope,
    compromisedSince: "2001-01-01",
  });
  const agent = memory.as({ agent: AGENT });
  const [held, rejected] = await agent.rememberMany([
    { text: `${text} held`, ...about, origin: "external" },
    { text: `${text} rejected`, ...about, origin: "external" },
    { text: `${text} private`, ...about, private: true },
  ]);
  await memory.review.reject(rejected.id);
  await memory.refute(ids.archived, { amount: 1 });
  return { ...ids, held: held.id };
}

/** The id of a request that is open. It may not hold the subject's name. */
export const requestOf = ({ name }) => Buffer.from(name).toString("hex");

async function tellGovernance(memory, story, { fact, procedure, kept, erased }) {
  const { scope } = story;
  const { subject, source, text } = namesOf(story);
  await memory.forget(erased, { requestId: `${scope}-${subject}` });
  await memory.requests.open(requestOf(story), { type: "access", subject, scope });
  await memory.decisions.record(`${subject}-case`, { subject, scope, used: [fact, procedure], output: text });
  await memory.holds.place({ id: kept });
  await memory.holds.place({ subject: `kept${subject}`, scope });
  await memory.trust.monitor([fact], "bad", { h: 0.01 });
  await memory.trust.slash({ source: `${source}-liar`, scope });
  await memory.dependencies.report([fact, procedure], "good");
  await memory.addAlias(subject, `${subject}kin`, { scope });
  await memory.log(`${text} said`, { subject, scope });
}

async function tellWorkflows(memory, story, { fact }) {
  const { scope, name } = story;
  const flows = workflows(memory);
  const on = { scope, evidence: [fact] };
  await flows.checkpoint(name, { goal: story.word, ...on });
  await flows.profiles.set(name, "city", "Oslo", on);
  await flows.entities.relate(name, "knows", `${name}kin`, on);
  await flows.freshness.watch(fact, { maxAgeMs: 1000 });
  const skill = await flows.skills.propose({ name, steps: [story.word], ...on });
  const job = await flows.jobs.enqueue("tidy", {}, { once: name, ...on });
  await itemsOf(memory.as({ scope })).put([name], "likes", { word: story.word });
  await sessionOf(memory.as({ scope }), story).addItems([{ role: "user", content: story.word }]);
  return { skill: skill.id, job: job.id };
}

/** One of every kind of thing that a store holds. Returns the ids to ask about. */
async function tell(memory, story) {
  const ids = await tellRecords(memory, story);
  const ofWorkflows = await tellWorkflows(memory, story, ids);
  await tellGovernance(memory, story, ids);
  return { ...ids, ...ofWorkflows };
}

async function tellNeighbours(memory, folder, first, end) {
  for (let number = first; number < end; number++) {
    const tenant = { ...TENANT, scope: `tenant${number}` };
    const person = { ...PERSON, name: `person${number}`, word: `meadow${number}` };
    const { fact } = await tell(memory, tenant);
    await tell(memory, person);
    for (const story of [tenant, person]) await importFile(memory, { content: fileOf(story) });
    await memory.sleep({ scope: `tenant${number}` });
    await memory.consolidate({ scope: `tenant${number}` });
    await memory.prove(fact);
    await memory.l3.anchor({ to: join(folder, "anchors") });
  }
}

/** A store that can be put back as it was built. `other` stands for another process that has it open. */
export class GrownStore {
  ids = new Map();
  memory;
  other;

  constructor(readonly folder) {}

  /** Half of the neighbours come before the stories, so that a walk from either end meets them. */
  async build(neighbours) {
    mkdirSync(join(this.folder, "live"), { recursive: true });
    const memory = await this.open();
    await tellNeighbours(memory, join(this.folder, "live"), 0, neighbours / 2);
    for (const story of [TENANT, PERSON]) this.ids.set(story, await tell(memory, story));
    await tellNeighbours(memory, join(this.folder, "live"), neighbours / 2, neighbours);
    // Last, since to undo an import is to check that no later one has the same rows.
    for (const story of [TENANT, PERSON]) await importFile(memory, { content: fileOf(story) });
    await memory.close();
    cpSync(join(this.folder, "live"), join(this.folder, "built"), { recursive: true });
  }

  /** Opens it as it was built. What every process loads once, the catalog and the index, is then loaded. */
  async reset() {
    await this.close();
    rmSync(join(this.folder, "live"), { recursive: true });
    cpSync(join(this.folder, "built"), join(this.folder, "live"), { recursive: true });
    [this.memory, this.other] = [await this.open(), await this.open()];
    // A process loads the catalog, the index and the journal of anchors once.
    await this.memory.recall("nothing");
    await this.memory.l3.status();
  }

  /** Makes `memory` drop all that it may drop. */
  async eraseElsewhere() {
    await this.other.forget((await this.other.remember("Passing", { scope: "passing" })).id);
  }

  async close() {
    await this.memory?.close();
    await this.other?.close();
  }

  private async open() {
    const path = join(this.folder, "live", "memory.db");
    return facadeOver(await openContext({ path, keyring: `${path}.key`, pin: false, clock: () => NOW }, SEGMENT_SIZES));
  }
}
