// Each step does one thing to the memory and to the model, and checks the answer. `choice` holds its random inputs.
import { join } from "node:path";
import { expect } from "vitest";
import { recoverMemory } from "../../src/memory/recover.js";
import { importFile } from "../../src/migrate/import.js";
import { tempDir } from "../support/files.js";
import { fileOf } from "./children/talk.js";

const refuses = (promise, code) => expect(promise).rejects.toMatchObject({ code });
const idsOf = (records) => records.map(({ id }) => id);

/** A step that is allowed in one status, and refused in every other. */
const decision =
  (needs, call, after) =>
  async ({ memory, model }, { target, nth, flag }) => {
    const fitting = model.records.filter(({ status }) => status === needs);
    const record = (flag && fitting[nth % fitting.length]) || target;
    if (!record) return;
    if (record.status !== needs) return refuses(call(memory, record.id), `not_${needs}`);
    await call(memory, record.id);
    Object.assign(record, after(record));
  };

async function erasure(reach, dryRun, forget) {
  if (reach.some(({ isOnHold }) => isOnHold)) return refuses(forget(), "legal_hold");
  expect(await forget()).toMatchObject({ erased: idsOf(reach), purged: !dryRun });
  for (const record of dryRun ? [] : reach) record.status = "forgotten";
}

async function write({ memory, model }, text, options, parents = []) {
  const { id } = await memory.remember(text, { ...options, derivedFrom: idsOf(parents) });
  model.add({ id, text, ...options, parents });
}

export const STEPS = {
  remember: (world, { text, scope, subject }) => write(world, text, { scope, subject }),
  version: (world, { text, scope, subject }) => write(world, text, { scope, subject, key: "city", object: text }),
  derive: (world, { text, scope, subject, target }) => write(world, text, { scope, subject }, target ? [target] : []),

  async failHalfWay({ memory }, { text, flag }) {
    const orphan = { text: `${text} too`, derivedFrom: ["0".repeat(32)] };
    if (flag) return refuses(memory.rememberMany([{ text }, orphan]), "unknown_parent");
    const both = (transaction) => [
      transaction.remember(text),
      transaction.remember(orphan.text, { derivedFrom: orphan.derivedFrom }),
    ];
    await refuses(memory.atomically(both), "unknown_parent");
  },

  async hearsay({ memory, model }, { text, scope, subject, target }) {
    const parents = target?.status === "active" && target.scope === scope ? [target] : [];
    const agent = memory.as({ agent: "scout", scope });
    const { id } = await agent.remember(text, { subject, origin: "external", derivedFrom: idsOf(parents) });
    model.add({ id, text, scope, subject, parents, status: "held", confidence: 0.6 });
  },
  approve: decision(
    "held",
    (memory, id) => memory.review.approve(id),
    ({ isStale }) => ({ status: isStale ? "invalidated" : "active" }),
  ),
  reject: decision(
    "held",
    (memory, id) => memory.review.reject(id),
    () => ({ status: "rejected" }),
  ),
  confirm: decision(
    "active",
    (memory, id) => memory.confirm(id),
    ({ confidence }) => ({ confidence: Math.min(1, confidence + 0.05) }),
  ),
  refute: decision(
    "active",
    (memory, id) => memory.refute(id, { amount: 0.8 }),
    ({ confidence }) => (confidence > 0.801 ? { confidence: confidence - 0.8 } : { confidence: 0, status: "archived" }),
  ),
  archive: decision(
    "active",
    (memory, id) => memory.refute(id, { amount: 1 }),
    () => ({ confidence: 0, status: "archived" }),
  ),
  restore: decision(
    "archived",
    (memory, id) => memory.restore(id),
    ({ isStale, isReplaced }) => ({
      confidence: 0.5,
      status: isStale ? "invalidated" : isReplaced ? "superseded" : "active",
    }),
  ),

  async correct({ memory, model }, { text, target }) {
    if (target?.status !== "active") return;
    const { scope, subject, key } = target;
    const { id } = await memory.correct(target.id, text, { object: text });
    model.add({ id, text, scope, subject, key, corrects: target });
  },

  async import({ memory, model }, { text, scope, subject }) {
    for (const imported of [1, 0]) {
      expect(await importFile(memory, fileOf([text]), { scope, subject })).toMatchObject({ imported });
    }
    const [{ id }] = (await memory.list({ newestFirst: true, limit: 1 })).records;
    model.add({ id, text, scope, subject, confidence: 0.6 });
  },

  async sleep({ memory, model }, { text, scope, subject }) {
    const episode = await memory.log(text, { scope, subject });
    model.add({ id: episode.id, text, scope, subject, isEpisode: true });
    expect((await memory.sleep()).outcomes.new).toBe(1);
    const [{ id }] = (await memory.list({ newestFirst: true, limit: 1 })).records;
    model.add({ id, text, scope, subject, parents: [model.all.at(-1)], isMade: true });
  },

  async forget({ memory, model }, { target, flag: withDerived, nth }) {
    const dryRun = nth % 4 === 3;
    if (target)
      await erasure(model.reachOf(target, withDerived), dryRun, () =>
        memory.forget(target.id, { withDerived, dryRun }),
      );
  },

  forgetSubject: ({ memory, model }, { scope, subject = "Nobody" }) =>
    erasure(model.reachOfSubject(scope, subject), false, () => memory.forgetSubject(subject, { scope })),

  async legalHold({ memory }, { target }) {
    if (!target) return;
    await memory.holds[target.isOnHold ? "release" : "place"]({ id: target.id });
    target.isOnHold = !target.isOnHold;
  },

  // These change no record.
  reopen: (world) => world.reopen(world.path),
  rotate: ({ memory }) => memory.keys.rotate(),
  prove: ({ memory }, { target }) => (target ? memory.prove(target.id) : memory.governanceReport()),
  anchor: ({ memory, path }) => memory.l3.anchor({ to: `${path}-anchors` }),
  async recover(world) {
    const away = tempDir();
    const [path, data, keys] = [join(away, "memory.db"), join(away, "data"), join(away, "safe", "keys")];
    await world.memory.keys.backup(data, { keysTo: keys });
    expect(await recoverMemory({ path, data, keys })).toMatchObject({ lost: [] });
    await world.reopen(path);
  },
};
