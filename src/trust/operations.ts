import type * as z from "zod";
import { name } from "../../base/fields.js";
import { operation } from "../operations/declare.js";
import { scopeFilter } from "../records/caller.js";
import { commit } from "../records/context.js";
import { type GateOptions, gateOptions } from "../records/gate-options.js";
import { idInput, scopeInput } from "../records/list.js";
import { findRecord, requireRecord } from "../records/visible.js";
import { spendInput, spendIrreversible } from "./budget.js";
import { credit, creditInput, monitor, monitorInput, type Outcome, requireRecords } from "./credit.js";
import { Gate } from "./gate.js";
import { convergenceReport, grade, type RatificationKind, ratify, ratifyInput } from "./grade.js";
import { closeCase, reinstate, slash, slashInput, sourceInput } from "./slash.js";
import { openCases, recordStanding, sourceStandings } from "./standing.js";

const assessInput = gateOptions.extend(idInput.shape);
const propagateInput = creditInput.omit({ ids: true }).extend({
  agent: name.optional().describe("Credit this agent's last recall, in place of the caller's"),
  scope: name.optional().describe("The scope that the agent is bound to"),
});

export const trustOperations = {
  /** Adds a good or bad outcome to the records that were relied on. */
  credit: operation({
    summary: "Add a good or bad outcome to records",
    access: "owner",
    input: creditInput,
    parameters: (ids: string | string[], outcome: Outcome, weight?: number) => ({ ids: [ids].flat(), outcome, weight }),
    write: (context, { ids, outcome, weight }) => credit(context, requireRecords(context, ids), outcome, weight),
  }),

  /** Credits those hits of the last recall that pass the gate, so that a bystander earns nothing. */
  propagateOutcome: operation({
    summary: "Credit the hits of the last recall that pass the gate",
    access: "owner",
    effect: "write",
    input: propagateInput,
    parameters: (outcome: Outcome, options: Omit<z.input<typeof propagateInput>, "outcome"> = {}) => ({
      ...options,
      outcome,
    }),
    run(context, { outcome, weight, agent, scope }) {
      // Taken before the write waits its turn, so that a later recall is not the one credited.
      const { ids } = context.lastRecall.of({ scope: scopeFilter(context.caller, scope), agent });
      return commit(context, (writing) => {
        const gate = new Gate(writing);
        const hits = ids.flatMap((id) => findRecord(writing, id) ?? []).filter((record) => gate.passes(record));
        return credit(writing, hits, outcome, weight);
      });
    },
  }),

  /** Credits, and raises a case against any source whose bad outcomes run on. */
  monitor: operation({
    summary: "Credit records, and raise a case against a source whose bad outcomes run on",
    access: "owner",
    input: monitorInput,
    parameters: (
      ids: string | string[],
      outcome: Outcome,
      options: Omit<z.input<typeof monitorInput>, "ids" | "outcome"> = {},
    ) => ({ ...options, ids: [ids].flat(), outcome }),
    write: monitor,
  }),

  /** Stops serving a source's records, or the given ones, and all that derives from them, now or later. */
  slash: operation({
    summary: "Stop serving a source or records, and all that derives from them",
    access: "owner",
    input: slashInput,
    parameters: (target: z.input<typeof slashInput>) => target,
    write: slash,
  }),

  /** Lifts a slash. */
  reinstate: operation({
    summary: "Lift a slash",
    access: "owner",
    input: slashInput,
    parameters: (target: z.input<typeof slashInput>) => target,
    write: reinstate,
  }),

  /** Asks leave for an action that cannot be undone, and charges it to the lifetime budget of each source behind it. */
  spendIrreversible: operation({
    summary: "Charge an action that cannot be undone to its sources' lifetime budgets",
    access: "owner",
    input: spendInput,
    parameters: (
      ids: string | string[],
      amount: number,
      budget: number,
      options: Omit<z.input<typeof spendInput>, "ids" | "amount" | "budget"> = {},
    ) => ({ ...options, ids: [ids].flat(), amount, budget }),
    write: spendIrreversible,
  }),

  /** Notes that someone other than its author has checked a record. */
  ratify: operation({
    summary: "Note that someone other than its author has checked a record",
    access: "owner",
    input: ratifyInput,
    parameters: (id: string, kind: RatificationKind, by: string, lens?: string) => ({ id, kind, by, lens }),
    write: ratify,
  }),

  /** Whether a record passes the gate, and why. */
  standing: operation({
    summary: "Show whether a record passes the gate, and why",
    access: "owner",
    input: assessInput,
    parameters: (id: string, options: GateOptions = {}) => ({ ...options, id }),
    read: (context, { id, ...gate }) => recordStanding(new Gate(context, gate), requireRecord(context, id)),
  }),

  grade: operation({
    summary: "Grade a record: claimed, corroborated, verified or settled",
    access: "owner",
    input: assessInput,
    parameters: (id: string, options: GateOptions = {}) => ({ ...options, id }),
    read: (context, { id, ...gate }) => grade(context, new Gate(context, gate), requireRecord(context, id)),
  }),

  /** A grade that is no higher than any ancestor's, and whether it rests on checks or on mere agreement. */
  convergenceReport: operation({
    summary: "Show whether a record's grade rests on checks or on mere agreement",
    access: "owner",
    input: assessInput,
    parameters: (id: string, options: GateOptions = {}) => ({ ...options, id }),
    read: (context, { id, ...gate }) => convergenceReport(context, new Gate(context, gate), requireRecord(context, id)),
  }),

  sources: operation({
    summary: "List each source's standing",
    access: "owner",
    input: scopeInput,
    read: (context, { scope }) => sourceStandings(context, scopeFilter(context.caller, scope)),
  }),

  /** The sources that `monitor` has raised a case against. */
  cases: operation({
    summary: "List the sources that have an open case",
    access: "owner",
    input: scopeInput,
    read: (context, { scope }) => openCases(context, scopeFilter(context.caller, scope)),
  }),

  closeCase: operation({
    summary: "Close a source's case",
    access: "owner",
    input: sourceInput,
    parameters: (target: z.input<typeof sourceInput>) => target,
    write: closeCase,
  }),
};
