// Dependencies that nobody declared: the host reports what each task used, and the owner reviews what that suggests.

import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { randomId } from "../../keys/random.js";
import { MAX_LINKS } from "../ledger/entry.js";
import { operation } from "../operations/declare.js";
import { scopeFilter } from "../records/caller.js";
import { changeRecord } from "../records/change.js";
import type { Reading, Writing } from "../records/context.js";
import { ancestorsOf, descendantsOf } from "../records/lineage.js";
import { scopeInput, selectRecords } from "../records/list.js";
import { loadAll } from "../records/load.js";
import { isCurrent, type StoredRecord } from "../records/model.js";
import { viewOf } from "../records/view.js";
import { findRecord, requireRecord, type VisibleRecord } from "../records/visible.js";
import { annotate, isOwnersNote } from "../records/write/annotations.js";
import type { Reader } from "../store/reader.js";
import type { Writer } from "../store/writer.js";
import { TASK_OUTCOMES } from "../trust/co-use.js";
import { requireRecords } from "../trust/credit.js";
import { likelyDependencies, type Reliance } from "./reliance.js";

const taskInput = z.strictObject({
  outcome: z.enum(["good", "bad"]).describe("How the task turned out: good or bad"),
  ids: z.array(field.anyId).min(1).max(MAX_LINKS).describe("The records that it used"),
  task: field.name.optional().describe("A name for the task, so that reporting it again counts once"),
});

const pairInput = z.strictObject({
  procedure: field.anyId.describe("The procedure's id"),
  premise: field.anyId.describe("The id of what it may rest on"),
});
type Pair = z.output<typeof pairInput>;

function reportTask(context: Writing, { outcome, ids, task = randomId() }: z.output<typeof taskInput>) {
  const used = requireRecords(context, ids);
  // With a state of its own it is never a duplicate of an earlier report, which a later one may have overruled.
  return { id: annotate(context, used, { collection: TASK_OUTCOMES, text: outcome, session: task }, {}).id };
}

const restsOn = (store: Reader, child: StoredRecord, parent: StoredRecord) =>
  ancestorsOf(store, [child.seq]).has(parent.seq);

function proposedDependencies(context: Reading, scope: string | undefined): Reliance[] {
  const { store } = context;
  const reports = [...selectRecords(context, { scope, collection: TASK_OUTCOMES })].filter(isOwnersNote);
  // The last report of a task stands.
  const tasks = new Map(reports.map((report) => [`${report.body.scope}\0${report.body.session}`, report]));
  const successes = [...tasks.values()]
    .filter(({ body }) => body.text === "good")
    .map(({ seq }) => store.catalog.parents(seq).map(({ id }) => id));
  const used = new Map([...new Set(successes.flat())].map((id) => [id, findRecord(context, id)]));
  return likelyDependencies(successes, (id) => used.get(id)?.body.kind === "procedure").filter((found) => {
    const [procedure, premise] = [used.get(found.procedure), used.get(found.premise)];
    if (!procedure || !premise || procedure.state.not_premises?.includes(premise.id)) return false;
    const stand = isCurrent(procedure, store.now()) && isCurrent(premise, store.now());
    return stand && !restsOn(store, procedure, premise) && !restsOn(store, premise, procedure);
  });
}

/** Makes the premise a parent of the procedure, so that corrections and erasures reach it. */
function acceptDependency(context: Writing, pair: Pair): VisibleRecord {
  const { store } = context;
  const [procedure, premise] = [requireRecord(context, pair.procedure), requireRecord(context, pair.premise)];
  if (restsOn(store, procedure, premise)) return procedure;
  const isPrivateToOther =
    premise.body.private && !(procedure.body.private && procedure.body.agent === premise.body.agent);
  const isCircular = procedure.seq === premise.seq || restsOn(store, premise, procedure);
  if (isCircular || isPrivateToOther || !isCurrent(premise, store.now())) {
    const message = "A premise must be current, not private, and not itself rest on the procedure.";
    throw new MemsealError("bad_dependency", message);
  }
  const premises = [...(procedure.state.premises ?? []), premise.id];
  const linked = changeRecord(store, procedure, "depend", { premises }, { links: { derived_from: [premise.id] } });
  passSlashesOn(store, premise, procedure);
  return linked;
}

/** A slashed record's descendants each carry its mark, whichever came first: the slash or the link. */
function passSlashesOn(store: Writer, { state: { slashed_by } }: StoredRecord, { seq }: StoredRecord): void {
  if (!slashed_by) return;
  for (const record of loadAll(store, [seq, ...descendantsOf(store, [seq])])) {
    changeRecord(store, record, "slash", {
      slashed_by: [...new Set([...(record.state.slashed_by ?? []), ...slashed_by])],
    });
  }
}

function rejectDependency(context: Writing, pair: Pair): VisibleRecord {
  const procedure = requireRecord(context, pair.procedure);
  const not_premises = [...new Set([...(procedure.state.not_premises ?? []), requireRecord(context, pair.premise).id])];
  return changeRecord(context.store, procedure, "dismiss", { not_premises });
}

export const dependencyOperations = {
  /** Notes how a task turned out, and which records it used. */
  report: operation({
    name: "report_task",
    summary: "Note how a task turned out, and which records it used",
    access: "owner",
    input: taskInput,
    parameters: (ids: string[], outcome: "good" | "bad", options: { task?: string } = {}) => ({
      ...options,
      ids,
      outcome,
    }),
    write: reportTask,
  }),

  /** Premises that procedures seem to rest on, for review. */
  proposals: operation({
    name: "proposed_dependencies",
    summary: "List the premises that procedures seem to rest on",
    access: "owner",
    input: scopeInput,
    read: (context, { scope }) => proposedDependencies(context, scopeFilter(context.caller, scope)),
  }),

  /** From now on, a correction of the premise invalidates the procedure. */
  accept: operation({
    name: "accept_dependency",
    summary: "Let corrections of a premise reach a procedure",
    access: "owner",
    input: pairInput,
    parameters: (procedure: string, premise: string) => ({ procedure, premise }),
    write: (context, pair) => viewOf(context, acceptDependency(context, pair)),
  }),

  reject: operation({
    name: "reject_dependency",
    summary: "Stop proposing that a procedure rests on a premise",
    access: "owner",
    input: pairInput,
    parameters: (procedure: string, premise: string) => ({ procedure, premise }),
    write: (context, pair) => viewOf(context, rejectDependency(context, pair)),
  }),
};
