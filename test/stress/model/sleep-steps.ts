// Sleep, consolidation, capacity and inferred dependencies.
import { expect } from "vitest";
import { allRecords } from "../support.js";
import { expectSame, newest, refuses } from "./checks.js";
import { idsOf, isActive } from "./model.js";

/** Takes the next id of `ids` for a record that consolidation should have made of a pair, unless it has one. */
async function madeOf({ memory, model }, parents, ids, collection) {
  const isMadeOfIt = (made) =>
    made.isConsolidated && made.collection === collection && made.parents.includes(parents[0]);
  if (model.living.some((made) => isMadeOfIt(made) && isActive(made))) return [];
  const { id, text } = await memory.get(ids.shift());
  const { scope, subject } = parents[0];
  const confidence = Math.min(...parents.map((parent) => parent.confidence));
  if (!collection) expect(parents.map((parent) => parent.text)).toContain(text);
  const fields = collection ? { collection } : { subject, confidence };
  return [model.add({ id, text, scope, parents, ...fields, isMade: true, isConsolidated: true })];
}

export const SLEEP_STEPS = {
  async sleep({ memory, model }, { text, scope, subject }) {
    const episode = model.add({
      ...(await memory.log(text, { scope, subject })),
      text,
      scope,
      subject,
      collection: "episode",
    });
    expect((await memory.sleep()).outcomes.new).toBe(1);
    const { id, importance } = await newest(memory);
    model.add({ id, text, scope, subject, importance, parents: [episode], isMade: true });
  },

  /** Two texts that are nearly equal or, if they differ in a number, contradict each other. */
  async twins({ memory, model }, { text, scope, subject, nth }) {
    const clashes = nth % 3 === 2;
    const records = (clashes ? [`${text} 3`, `${text} 4`] : [text, `${text} again`]).map((text) => ({
      text,
      scope,
      subject,
    }));
    const pair = (await memory.rememberMany(records)).map(({ id }, at) => model.add({ id, ...records[at] }));
    model.pairs.push(Object.assign(pair, { clashes }));
  },

  async consolidate(world, { scope, flag: condenses }) {
    const { memory, model } = world;
    const receipt = await memory.consolidate({ scope, ...(condenses && { clusterSize: 1 }) });
    expect(receipt).toMatchObject({ kept: true, hubs: [], droppedForTrust: 0 });
    const made = await Promise.all([...receipt.links, ...receipt.summaries].map((id) => memory.get(id)));
    const added = [];
    for (const pair of model.pairs.filter(
      (pair) => pair.every((one) => model.isServed(one)) && pair[0].scope === scope,
    )) {
      for (const collection of [...(pair.clashes ? [] : ["link"]), ...(condenses ? [undefined] : [])]) {
        const ids = idsOf(made.filter((one) => one.collection === collection && one.derivedFrom.includes(pair[0].id)));
        added.push(...(await madeOf(world, [...pair], ids, collection)));
      }
    }
    expectSame(made, added);
    // In which order it writes them is not promised.
    const order = idsOf(await allRecords(memory));
    const inOrder = added.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
    model.all.splice(model.all.length - added.length, added.length, ...inOrder);
    model.consolidations.push({ id: receipt.id, added, undone: false });
  },

  async undo({ memory, model }) {
    const last = model.consolidations.findLast(({ added, undone }) => added.length > 0 && !undone);
    if (!last) return refuses(memory.undo(), "nothing_to_undo");
    const standing = last.added.filter(
      ({ status, replacedBy }) => /^(active|invalidated)$/.test(status) && !replacedBy,
    );
    expectSame((await memory.undo()).archived, standing);
    for (const record of standing) record.status = "archived";
    last.undone = true;
  },

  async capacity({ memory, model }, { scope, flag: dryRun }) {
    const active = model.records.filter((record) => record.scope === scope && isActive(record));
    const limit = Math.max(0, active.length - 1);
    const byWorth = active.toReversed().sort((a, b) => model.worthOf(b) - model.worthOf(a));
    const safe = byWorth.toSorted((a, b) => b.importance - a.importance).slice(0, Math.ceil(0.3 * limit));
    const surplus = byWorth.filter((record) => !safe.includes(record)).slice(-1);
    expectSame((await memory.capacity(limit, { scope, dryRun })).archived, surplus);
    for (const record of dryRun ? [] : surplus) record.status = "archived";
  },

  async reportTask({ memory, model }, { target, other }) {
    if (!target) return;
    const { id } = await memory.dependencies.report([target.id, other.id], "good");
    const parents = model.amongLiving([target, other]);
    model.add({ id, text: "good", scope: target.scope, collection: "task_outcome", parents, isMade: true });
  },

  async depend({ memory, model }, { target: procedure, other: premise, nth }) {
    if (!procedure || procedure.key || !isActive(procedure)) return;
    if (nth % 4 === 3) return memory.dependencies.reject(procedure.id, premise.id);
    const accept = () => memory.dependencies.accept(procedure.id, premise.id);
    if (model.below([premise]).includes(procedure)) return accept();
    const reached = model.amongLiving([procedure], model.below([procedure]));
    if (reached.includes(premise) || !isActive(premise)) return refuses(accept(), "bad_dependency");
    await accept();
    procedure.parents = [...procedure.parents, premise];
    procedure.premises.push(premise);
    for (const { slashedBy } of reached) slashedBy.push(...premise.slashedBy);
  },
};
