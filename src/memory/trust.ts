import type * as z from "zod";
import { anyId, name } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { type Context, commit } from "../records/context.js";
import { type GateOptions, gateOptions } from "../records/gate-options.js";
import { findRecord, requireRecord, scopeFilter } from "../records/read.js";
import { type Spending, spendInput, spendIrreversible } from "../trust/budget.js";
import {
  type Credited,
  credit,
  creditInput,
  type Monitoring,
  monitor,
  monitorInput,
  type Outcome,
  requireRecords,
} from "../trust/credit.js";
import { Gate } from "../trust/gate.js";
import {
  type Convergence,
  convergenceReport,
  type Grading,
  grade,
  type Ratification,
  type RatificationKind,
  ratify,
  ratifyInput,
} from "../trust/grade.js";
import { closeCase, reinstate, type Slashing, slash, slashInput, sourceInput } from "../trust/slash.js";
import {
  openCases,
  type RecordStanding,
  recordStanding,
  type SourceStanding,
  sourceStandings,
} from "../trust/standing.js";
import { forOwner } from "./access.js";
import { type ScopeOptions, scopeOf } from "./scope.js";

export const assessInput = gateOptions.extend({ id: anyId.describe("The record's id") });
export const propagateInput = creditInput.omit({ ids: true }).extend({
  agent: name.optional().describe("Credit this agent's last recall, in place of the caller's"),
  scope: name.optional().describe("The scope that the agent is bound to"),
});

export function trustGroup(context: Context) {
  const { store, caller } = context;
  function assess<Result>(
    id: string,
    options: object,
    judge: (gate: Gate, record: ReturnType<typeof requireRecord>) => Result,
  ) {
    const { id: _, ...gate } = parse(assessInput, { ...options, id });
    return store.read(() => judge(new Gate(context, gate), requireRecord(context, id)));
  }

  return forOwner(context, {
    /** Adds a good or bad outcome to the records that were relied on. */
    async credit(ids: string | string[], outcome: Outcome, weight?: number): Promise<Credited[]> {
      const input = parse(creditInput, { ids: [ids].flat(), outcome, weight });
      return commit(context, () => credit(context, requireRecords(context, input.ids), outcome, weight));
    },

    /** Credits those hits of the last recall that pass the gate, so that a bystander earns nothing. */
    async propagateOutcome(
      outcome: Outcome,
      options: Omit<z.input<typeof propagateInput>, "outcome"> = {},
    ): Promise<Credited[]> {
      const { weight, agent, scope } = parse(propagateInput, { ...options, outcome });
      const { ids } = context.lastRecall.of({ scope: scopeFilter(caller, scope), agent });
      return commit(context, () => {
        const gate = new Gate(context);
        const hits = ids.flatMap((id) => findRecord(context, id) ?? []).filter((record) => gate.passes(record));
        return credit(context, hits, outcome, weight);
      });
    },

    /** Credits, and raises a case against any source whose bad outcomes run on. */
    async monitor(
      ids: string | string[],
      outcome: Outcome,
      options: Omit<z.input<typeof monitorInput>, "ids" | "outcome"> = {},
    ): Promise<Monitoring> {
      const input = parse(monitorInput, { ...options, ids: [ids].flat(), outcome });
      return commit(context, () => monitor(context, input));
    },

    /** Stops serving a source's records, or the given ones, and all that derives from them, now or later. */
    async slash(target: z.input<typeof slashInput>): Promise<Slashing> {
      return commit(context, () => slash(context, parse(slashInput, target)));
    },

    /** Lifts a slash. */
    async reinstate(target: z.input<typeof slashInput>): Promise<Slashing> {
      return commit(context, () => reinstate(context, parse(slashInput, target)));
    },

    /** Asks leave for an action that cannot be undone, and charges it to the lifetime budget of each source behind it. */
    async spendIrreversible(
      ids: string | string[],
      amount: number,
      budget: number,
      options: Omit<z.input<typeof spendInput>, "ids" | "amount" | "budget"> = {},
    ): Promise<Spending> {
      const input = parse(spendInput, { ...options, ids: [ids].flat(), amount, budget });
      return commit(context, () => spendIrreversible(context, input));
    },

    /** Notes that someone other than its author has checked a record. */
    async ratify(id: string, kind: RatificationKind, by: string, lens?: string): Promise<Ratification> {
      return commit(context, () => ratify(context, parse(ratifyInput, { id, kind, by, lens })));
    },

    /** Whether a record passes the gate, and why. */
    async standing(id: string, options: GateOptions = {}): Promise<RecordStanding> {
      return assess(id, options, recordStanding);
    },

    async grade(id: string, options: GateOptions = {}): Promise<Grading> {
      return assess(id, options, (gate, record) => grade(context, gate, record));
    },

    /** A grade that is no higher than any ancestor's, and whether it rests on checks or on mere agreement. */
    async convergenceReport(id: string, options: GateOptions = {}): Promise<Convergence> {
      return assess(id, options, (gate, record) => convergenceReport(context, gate, record));
    },

    async sources(options: ScopeOptions = {}): Promise<SourceStanding[]> {
      return store.read(() => sourceStandings(context, scopeOf(context, options)));
    },

    /** The sources that `monitor` has raised a case against. */
    async cases(options: ScopeOptions = {}): Promise<SourceStanding[]> {
      return store.read(() => openCases(context, scopeOf(context, options)));
    },

    async closeCase(target: z.input<typeof sourceInput>): Promise<{ closed: number }> {
      return commit(context, () => closeCase(context, parse(sourceInput, target)));
    },
  });
}
