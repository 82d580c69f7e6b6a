// Outcomes: what they add to a record, and what a run of bad ones says about a source.

import * as z from "zod";
import * as field from "../../base/fields.js";
import { isoTime } from "../ledger/entry.js";
import { changeRecord } from "../records/change.js";
import type { Reading, Writing } from "../records/context.js";
import { rounded, type StoredRecord } from "../records/model.js";
import { reliabilityOf } from "../records/modulation.js";
import { changeParty } from "../records/parties.js";
import { requireRecord } from "../records/visible.js";
import { isEarned } from "./gate.js";
import { contributorsInScope } from "./sources.js";

const outcomeField = z.enum(["good", "bad"]).describe("How things turned out: good or bad");
export type Outcome = z.output<typeof outcomeField>;
export const idsField = z.array(field.anyId).min(1).max(10_000);

export const creditInput = z.strictObject({
  outcome: outcomeField,
  ids: idsField.describe("The records that were relied on"),
  weight: z.number().positive().max(1e6).optional().describe("How much it counts (default: 1)"),
});

export const monitorInput = creditInput.extend({
  k: z.number().min(0).optional().describe("The share of bad outcomes that is tolerated (default: 0.3)"),
  h: z.number().positive().optional().describe("The drift at which a case is raised (default: 3)"),
  autoSlash: z.boolean().optional().describe("Slash a source as soon as it has a case"),
});

export interface Credited {
  id: string;
  good: number;
  bad: number;
  reliability: number;
  earned: boolean;
}

export const requireRecords = (context: Reading, ids: string[]) =>
  [...new Set(ids)].map((id) => requireRecord(context, id));

export function credit({ store }: Writing, records: StoredRecord[], outcome: Outcome, weight = 1): Credited[] {
  return records.map((record) => {
    const credited = changeRecord(store, record, "credit", {
      [outcome]: rounded((record.state[outcome] ?? 0) + weight),
    });
    const { good = 0, bad = 0 } = credited.state;
    return { id: record.id, good, bad, reliability: reliabilityOf(credited.state), earned: isEarned(credited) };
  });
}

export interface Drift {
  source: string;
  scope: string;
  /** The running sum of bad outcomes beyond those tolerated. */
  drift: number;
  /** When its open case was raised. */
  caseSince?: string;
  slashed: boolean;
}

export interface Monitoring {
  credited: Credited[];
  sources: Drift[];
  /** Those of the sources that have an open case. */
  cases: Drift[];
}

/** A one-sided CUSUM for each source, own or inherited. Good outcomes cannot take it below 0, so they bank nothing. */
export function monitor(context: Writing, input: z.output<typeof monitorInput>): Monitoring {
  const { store } = context;
  const { outcome, weight = 1, k = 0.3, h = 3, autoSlash } = input;
  const records = requireRecords(context, input.ids);
  const sources = contributorsInScope(context, records).map((party) => {
    const drift = rounded(Math.max(0, (party.state.drift ?? 0) + (outcome === "bad" ? weight : 0) - k));
    const case_since = party.state.case_since ?? (drift >= h ? isoTime(store.now()) : undefined);
    const slashed = party.state.slashed ?? ((autoSlash && drift >= h) || undefined);
    const isNews =
      drift !== (party.state.drift ?? 0) || case_since !== party.state.case_since || slashed !== party.state.slashed;
    if (isNews) changeParty(store, party, "monitor", { drift, case_since, slashed });
    return { source: party.name, scope: party.scope, drift, caseSince: case_since, slashed: slashed === true };
  });
  return {
    credited: credit(context, records, outcome, weight),
    sources,
    cases: sources.filter(({ caseSince }) => caseSince),
  };
}
