// Each step does one thing to the memory and to the model, and checks the answer. Its second argument is random.
import { expect } from "vitest";
import { importFile, undoImport } from "../../../src/migrate/import.js";
import { fileOf } from "../children/talk.js";
import { expectSame, newest, refuses, write } from "./checks.js";
import { idsOf, isActive } from "./model.js";

/** A step that is allowed in one status, and refused in every other. */
const decision =
  (needs, call, after) =>
  async ({ memory, model }, { target, nth, flag }) => {
    const fitting = model.records.filter(({ status }) => status === needs);
    const record = (flag && fitting[nth % fitting.length]) || target;
    if (!record) return;
    if (record.status !== needs) return refuses(call(memory, record.id), `not_${needs}`);
    await call(memory, record.id);
    Object.assign(record, after(record, model));
  };

const onReturn = ({ fellBy, replacedBy }) => (fellBy ? "invalidated" : replacedBy ? "superseded" : "active");

export const RECORD_STEPS = {
  remember: (world, { text, scope, subject, source, nth }) =>
    write(world, text, { scope, subject, source, kind: nth % 5 === 0 ? "procedure" : "fact" }),

  derive: (world, { text, scope, subject, source, target, other, flag }) =>
    write(world, text, { scope, subject, ...(flag && { source }) }, world.model.amongLiving([target, other])),

  async failHalfWay({ memory }, { text, flag }) {
    const orphan = { text: `${text} too`, derivedFrom: ["0".repeat(32)] };
    if (flag) return refuses(memory.rememberMany([{ text }, orphan]), "unknown_parent");
    const both = (transaction) => [
      transaction.remember(text),
      transaction.remember(orphan.text, { derivedFrom: orphan.derivedFrom }),
    ];
    await refuses(memory.atomically(both), "unknown_parent");
  },

  async hearsay({ memory, model }, { text, scope, subject, source, target }) {
    const parents = target && model.isServed(target) && target.scope === scope ? [target] : [];
    const fields = { subject, source, origin: "external" };
    const { id } = await memory
      .as({ agent: "scout", scope })
      .remember(text, { ...fields, derivedFrom: idsOf(parents) });
    model.add({ id, text, scope, ...fields, parents, status: "held" });
  },
  approve: decision(
    "held",
    (memory, id) => memory.review.approve(id),
    (record) => ({ status: onReturn(record) }),
  ),
  reject: decision(
    "held",
    (memory, id) => memory.review.reject(id),
    () => ({ status: "rejected" }),
  ),
  confirm: decision(
    "active",
    (memory, id) => memory.confirm(id),
    ({ confidence }, model) => ({ confidence: Math.min(1, confidence + 0.05), confirmedAt: model.now() }),
  ),
  refute: decision(
    "active",
    (memory, id) => memory.refute(id, { amount: 0.8 }),
    ({ confidence }) => (confidence > 0.801 ? { confidence: confidence - 0.8 } : { confidence: 0, status: "archived" }),
  ),
  restore: decision(
    "archived",
    (memory, id) => memory.restore(id),
    (record) => ({ confidence: 0.5, status: onReturn(record) }),
  ),

  async withdraw({ memory, model }, { target, flag: dryRun }) {
    if (!target) return;
    await memory.atomically((transaction) => transaction.invalidate(target.id), { dryRun });
    if (dryRun) return;
    model.invalidate([target], "itself");
    model.invalidate(model.below([target]), "parent");
  },

  async alias({ memory, model }, { text, target }) {
    if (!target || !isActive(target)) return;
    const [[from], [to], { scope }] = [text.split(" "), target.text.split(" "), target];
    const { id } = await memory.addAlias(from, to, { scope });
    model.add({ id, text: `${from} ${to}`, scope, collection: "alias" });
    expectSame(await memory.recall(from, { scope }), model.matching(to, scope));
  },

  async import({ memory, model }, { text, scope, subject, nth }) {
    const [file, options] = [fileOf([text]), { scope, ...(subject && { subject }) }];
    for (const imported of [1, 0]) expect(await importFile(memory, file, options)).toMatchObject({ imported });
    const record = model.add({ id: (await newest(memory)).id, text, scope, subject, origin: "external" });
    if (nth % 4 > 1) return;
    const undo = () => (nth % 4 === 0 ? undoImport(memory, file, options) : undoImport(memory));
    if (model.isKept(record)) return refuses(undo(), "legal_hold");
    expect((await undo()).erased).toEqual([record.id]);
    model.erase([record]);
  },
};
