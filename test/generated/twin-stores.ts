// One story, told to two stores. The twin lacks what a caller may not see, or has it under other words and ids.
import { createHash } from "node:crypto";
import { importFile } from "../../src/migrate/index.js";
import { commit } from "../../src/records/context.js";
import { draftOf } from "../../src/records/write/draft.js";
import { writeRecord } from "../../src/records/write/write.js";
import { workflows } from "../../src/workflows/index.js";
import { AGENT, PUBLIC_KEY, SCOPE } from "../doors/samples.js";

/** Stands in for `randomId`, so that one step gives the same ids in both stores. */
export const idSource = {
  step: "",
  minted: [],
  begin(step) {
    Object.assign(this, { step, minted: [] });
  },
  next() {
    const id = createHash("sha256").update(`${this.step} ${this.minted.length}`).digest("hex").slice(0, 32);
    this.minted.push(id);
    return id;
  },
};

export const KINDS = ["held", "rejected", "private", "owners", "elsewhere"];
const FACT = { subject: "cache", key: "region" };
const CLAIM = "The cache region has 3 nodes in Oslo";

/**
 * `unseen` names the kinds in which this store differs from the full one. Gives the ids to ask about, and for each kind
 * all the ids that were made for it.
 */
export async function tell(memory, context, unseen = []) {
  const made = Object.fromEntries(KINDS.map((kind) => [kind, []]));
  const [asked, resting] = [[], []];
  let steps = 0;
  const seen = async (write) => {
    idSource.begin(`step ${steps++}`);
    return (await write())?.id;
  };
  /** `linked` is for what a link ties to the visible part, so that the twin must have it too. */
  async function hidden(kind, write, { linked = false, keepsId = false } = {}) {
    const differs = unseen.includes(kind);
    idSource.begin(`step ${steps++}${differs && linked && !keepsId ? " of the twin" : ""}`);
    // The id that the full store gives it, which the twin never issues.
    if (differs && !linked) return idSource.next();
    const { id } = await write(`${differs ? "zx" : "zq"}${kind}`);
    made[kind].push(...idSource.minted);
    return id;
  }

  const owner = memory.as({ scope: SCOPE });
  const agent = memory.as({ agent: AGENT, scope: SCOPE });
  const rival = memory.as({ agent: "rival", scope: SCOPE });
  const elsewhere = memory.as({ scope: "other" });
  const writers = {
    held: (text, fields) => rival.remember(text, { ...fields, origin: "external" }),
    async rejected(text, fields) {
      return memory.review.reject((await writers.held(text, fields)).id);
    },
    private: (text, fields) => rival.remember(text, { ...fields, private: true }),
    owners: (text, fields) => owner.remember(text, { ...fields, collection: "payroll" }),
    elsewhere: (text, fields) => elsewhere.remember(text, fields),
  };

  // Versions, exact copies, witnesses, turns of a session and names, beside visible ones.
  await seen(() => agent.remember("The cache region has 3 nodes in Osaka", { ...FACT, object: "Osaka" }));
  const fact = await seen(() => agent.remember(CLAIM, { ...FACT, object: "Oslo", source: "sample" }));
  const question = await seen(() => agent.remember("Which cache region has the nodes?", { session: "sample" }));
  const victims = [];
  for (const kind of KINDS) {
    const write = writers[kind];
    await hidden(kind, (word) => write(`The cache region is ${word}`, { ...FACT, object: word, tags: [word] }));
    for (const source of ["wiki", "runbook"]) await hidden(kind, () => write(CLAIM, { subject: "cache", source }));
    await hidden(kind, (word) => write(`Ask ${word} for the cache nodes`, { session: "sample" }));
    await hidden(kind, (word) => write(`Dana told ${word}`, { subject: "dana", source: "sample" }));
    victims.push(await hidden(kind, (word) => write(`The cache region has 4 ${word} nodes`)));
  }
  await seen(() => agent.remember("The one by the harbour", { session: "sample" }));
  await seen(() => agent.remember("Dana runs the cache", { subject: "dana" }));
  await hidden("held", (word) => rival.correct(question, `My name is ${word}`));
  await hidden("private", (word) => rival.remember(word, { subject: "dana", scope: SCOPE, private: true }));
  await hidden("private", (word) =>
    memory.as({ agent: "rival" }).remember(word, { subject: "dana", scope: `${word}-scope`, private: true }),
  );

  // Links that an import left in the store, from visible records to hidden ones.
  const planted = (text, state, derivedFrom = []) =>
    seen(async () => {
      const draft = { ...draftOf(context, { text, scope: SCOPE }), derivedFrom, state };
      return commit(context, (context) => writeRecord(context, draft));
    });
  const hooks = [];
  for (const victim of victims) {
    const hook = await planted(`hook${hooks.length}`, { status: "superseded", superseded_by: victim });
    const middle = await planted(`A middle ${hooks.length}`, {}, [hook]);
    await planted(`hook${hooks.length}`, { status: "invalidated", invalidated_by: middle }, [middle]);
    hooks.push(hook);
  }

  // Lineage that the owner of the whole store drew across the line, both ways.
  const premise = await seen(() => owner.remember("The cache has a spare node", { subject: "ann", source: "ann" }));
  for (const kind of KINDS) {
    const write =
      kind === "elsewhere" ? (text, fields) => memory.remember(text, { ...fields, scope: "other" }) : writers[kind];
    resting.push(await hidden(kind, (word) => write(`So ${word}`, { derivedFrom: [premise] }), { linked: true }));
  }
  const far = (word, fields) =>
    memory.remember(`A cache premise of ${word}`, { scope: "other", source: word, subject: word, ...fields });
  const root = await hidden("elsewhere", far, { linked: true });
  const parents = [
    await hidden("elsewhere", (word) => far(`${word}2`, { derivedFrom: [root] }), { linked: true, keepsId: true }),
    await hidden("held", (word) => writers.held(`A tip of ${word}`, { source: word, subject: word }), {
      linked: true,
      keepsId: true,
    }),
  ];
  const child = await seen(() => memory.remember("A cache premise holds", { scope: SCOPE, derivedFrom: parents }));
  await seen(() => memory.trust.credit([child, ...parents], "good"));

  // Two imports, of which another scope builds on one.
  const files = ["a", "b"].map((digit) => ({
    content: JSON.stringify({
      format: "memseal-export/1",
      id: digit.repeat(32),
      text: `Import ${digit}`,
      status: "active",
      scope: SCOPE,
    }),
  }));
  for (const file of files) await seen(() => importFile(owner, file));
  const builtOn = (word) => memory.remember(word, { scope: "other", derivedFrom: ["a".repeat(32)] });
  resting.push(await hidden("elsewhere", builtOn, { linked: true }));

  // Workflows, episodes and the owner's own state.
  const skill = await seen(() => workflows(agent).skills.propose({ name: "sample", steps: ["A step"] }));
  await seen(() => agent.log("A turn on the cache"));
  const archived = await seen(() => agent.remember("An old note"));
  await seen(() => agent.refute(archived, { amount: 1 }));
  await seen(() => owner.remember("A note under a legal hold", { subject: "litigant" }));
  await seen(() => owner.holds.place({ subject: "litigant" }));
  await seen(() => owner.sourceKeys.add("signer", PUBLIC_KEY));
  await seen(() => owner.sourceKeys.revoke("signer", PUBLIC_KEY, { compromisedSince: "2001-01-01" }));
  await hidden("elsewhere", (word) => memory.sourceKeys.add(`${word} signer`, PUBLIC_KEY, { scope: "other" }));
  await hidden("held", (word) => workflows(rival).checkpoint("sample", { goal: `My name is ${word}` }));
  await hidden("held", (word) => rival.log(`A tool on the cache said ${word}`, { role: "tool" }));
  await hidden("private", (word) =>
    rival.remember(word, { collection: "alias", private: true, meta: { from: "cache", to: "harbour" } }),
  );
  await hidden("elsewhere", (word) => workflows(elsewhere).checkpoint("sample", { goal: word }));
  await hidden("elsewhere", (word) => workflows(elsewhere).entities.relate("sample", "knows", word));
  await hidden("elsewhere", (word) => elsewhere.log(`A turn on the cache said ${word}`));
  await hidden("elsewhere", () => elsewhere.addAlias("cache", "harbour"));
  const decide = (by, word, used) =>
    by.decisions.record("sample", { subject: "cache", used, model: word, output: word });
  await seen(() => decide(owner, "sample", [fact]));
  await hidden("private", (word) => decide(rival, word, [fact]));
  const hiddenReply = { id: made.private.at(-1), used: fact };
  await hidden("elsewhere", (word) => decide(elsewhere, word, []));
  await seen(() => decide(agent, "sample", [fact, question]));
  for (const id of ["extended", "refused", "closed"]) {
    await hidden("elsewhere", (word) => elsewhere.requests.open(id, { type: "erasure", subject: word }));
    await seen(() => owner.requests.open(id, { type: "access" }));
  }
  await hidden("elsewhere", (word) => elsewhere.requests.open("sample", { type: "erasure", subject: word }));
  const job = await hidden("owners", (word) => workflows(owner).jobs.enqueue(word, { word }, { once: "sample" }));

  asked.push(fact, child, question, premise, skill, archived, ...hooks.slice(2), ...victims, job, parents[0], root);
  return { asked, victims: [...victims, job], made, resting, files, hiddenReply };
}
