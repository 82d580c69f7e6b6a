// Credit, containment, budgets and ratifications.
import { expect } from "vitest";
import { expectSame, refuses, write } from "./checks.js";
import { passes, ratificationsOf } from "./gate.js";
import { isActive } from "./model.js";

const outcomeOf = (flag) => (flag ? "good" : "bad");
const ordinary = (records) => records.filter(({ collection }) => !collection);
const [TOLERATED, CASE_AT] = [0.25, 1];
const [BUDGET, WEAK_SHARE] = [2, 0.5];

export const TRUST_STEPS = {
  async corroborate(world, { text, scope, subject, source, nth }) {
    const witnesses = [];
    for (const name of ["crm", "wiki"]) {
      const unrelated = text.replaceAll("x", `${name}x`);
      const related = unrelated.replace(`${name}x`, "x");
      witnesses.push(await write(world, nth % 4 === 0 ? unrelated : related, { scope, source: name }));
    }
    await write(world, text, { scope, subject, source }, witnesses);
  },

  async credit({ memory }, { target, flag }) {
    if (!target) return;
    target[outcomeOf(flag)]++;
    expect(await memory.trust.credit(target.id, outcomeOf(flag))).toMatchObject([
      { good: target.good, bad: target.bad },
    ]);
  },

  async propagate({ memory, model }, { target, flag }) {
    if (!target) return;
    await memory.recall(target.text, { scope: target.scope, limit: 100 });
    const relied = model.matching(target.text, target.scope).filter((record) => passes(model, record));
    expectSame(await memory.trust.propagateOutcome(outcomeOf(flag)), relied);
    for (const record of relied) record[outcomeOf(flag)]++;
  },

  async monitor({ memory, model }, { target, nth, flag: autoSlash }) {
    if (!target) return;
    const outcome = outcomeOf(nth % 4 === 3);
    await memory.trust.monitor(target.id, outcome, { k: TOLERATED, h: CASE_AT, weight: 2, autoSlash });
    target[outcome] += 2;
    for (const party of target.sources.map((key) => model.party(key))) {
      party.drift = Math.max(0, party.drift + (outcome === "bad" ? 2 : 0) - TOLERATED);
      party.hasCase ||= party.drift >= CASE_AT;
      party.slashed ||= autoSlash && party.drift >= CASE_AT;
    }
  },

  async closeCase({ memory, model }, { scope, source = "crm" }) {
    const party = model.parties.get(`${scope}/${source}`);
    if (!party) return refuses(memory.trust.closeCase({ source, scope }), "source_not_found");
    expect(await memory.trust.closeCase({ source, scope })).toEqual({ closed: Number(party.hasCase) });
    if (party.hasCase) Object.assign(party, { hasCase: false, drift: 0 });
  },

  async slashSource({ memory, model }, { scope, source = "crm", flag: slashed }) {
    const key = `${scope}/${source}`;
    const call = () => memory.trust[slashed ? "slash" : "reinstate"]({ source, scope });
    if (!slashed && !model.parties.has(key)) return refuses(call(), "source_not_found");
    const reached = model.records.filter(({ sources }) => sources.includes(key));
    expectSame((await call()).records, reached);
    model.party(key).slashed = slashed;
  },

  async slashRecord({ memory, model }, { target }) {
    if (!target) return;
    const reached = model.amongLiving([target], model.below([target]));
    expectSame((await memory.trust.slash({ ids: [target.id] })).records, ordinary(reached));
    for (const { slashedBy } of reached) slashedBy.push(target);
  },

  /** It must lift the mark wherever it has spread, even if the record that was slashed has been forgotten. */
  async reinstateRecord({ memory, model }, { nth }) {
    const marks = model.living.flatMap(({ slashedBy }) => slashedBy);
    const slashed = marks[nth % marks.length];
    if (!slashed) return;
    const marked = model.living.filter(({ slashedBy }) => slashedBy.includes(slashed));
    expectSame((await memory.trust.reinstate({ ids: [slashed.id] })).records, ordinary(marked));
    for (const record of marked) record.slashedBy = record.slashedBy.filter((mark) => mark !== slashed);
  },

  async spend({ memory, model }, { target }) {
    if (!target) return;
    const payers = target.sources.length > 0 ? target.sources.map((key) => model.party(key)) : [target];
    const limit = isActive(target) && passes(model, target) ? BUDGET : BUDGET * WEAK_SHARE;
    const allowed = payers.every(({ spent }) => spent + 1 <= limit);
    const answer = await memory.trust.spendIrreversible(target.id, 1, BUDGET, { provenanceLo: WEAK_SHARE });
    expect(answer).toMatchObject({ allowed, accounts: payers.map(() => ({ limit })) });
    for (const payer of allowed ? payers : []) payer.spent++;
  },

  async ratify({ memory, model }, { target, nth }) {
    if (!target) return;
    const text = ["independent_witness", "reproduction", "audit"][nth % 3];
    const ratify = (by) => memory.trust.ratify(target.id, text, by);
    if (target.source) await refuses(ratify(target.source), "self_ratification");
    if (ratificationsOf(model, target).includes(text)) return refuses(ratify("auditor"), "already_ratified");
    const note = { text, scope: target.scope, source: "auditor", collection: "ratification", isMade: true };
    model.add({ id: (await ratify("auditor")).id, ...note, parents: [target] });
  },
};
