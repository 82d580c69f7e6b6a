// What the owner reads about a record's or a source's standing.

import { withoutUndefined } from "../../base/json.js";
import { isInScope } from "../records/caller.js";
import type { Reading } from "../records/context.js";
import type { Warrant } from "../records/gate-options.js";
import { loadAll } from "../records/load.js";
import { type Party, rounded, type StoredRecord } from "../records/model.js";
import { reliabilityOf } from "../records/modulation.js";
import { loadParty } from "../records/parties.js";
import type { Credited, Drift } from "./credit.js";
import { type Gate, isEarned } from "./gate.js";
import { partiesWithStanding, seqsBy } from "./sources.js";

export interface RecordStanding extends Credited {
  passes: boolean;
  warrant: Warrant;
  /** Why no credit and no witness can let it through. */
  barrier?: "slashed" | "orphan";
  /** One record for each independent source that bears it out. */
  witnesses: { id: string; source: string }[];
}

export interface SourceStanding extends Drift {
  /** Its own records, and the outcomes credited to them. */
  records: number;
  good: number;
  bad: number;
  reliability: number;
  spent: number;
}

export function recordStanding(gate: Gate, record: StoredRecord): RecordStanding {
  const { good = 0, bad = 0 } = record.state;
  const warrant = gate.warrant(record);
  return withoutUndefined({
    id: record.id,
    passes: warrant !== "unwarranted",
    warrant,
    barrier: gate.barrier(record),
    good,
    bad,
    reliability: reliabilityOf(record.state),
    earned: isEarned(record),
    witnesses: gate.witnesses(record).map(({ id, body }) => ({ id, source: body.source ?? "" })),
  });
}

function sourceStanding({ store }: Reading, party: Party, changed: Set<number>): SourceStanding {
  const { slashed = false, spent = 0, drift = 0, case_since } = party.state;
  const records = seqsBy(store, party);
  // Outcomes arrive as changes, so a record that never changed need not be opened.
  const withChanges = records.filter((seq) => changed.has(seq));
  const credited = loadAll(store, withChanges);
  const total = (outcome: "good" | "bad") =>
    rounded(credited.reduce((sum, { state }) => sum + (state[outcome] ?? 0), 0));
  const outcomes = { good: total("good"), bad: total("bad") };
  return withoutUndefined({
    source: party.name,
    scope: party.scope,
    records: records.length,
    ...outcomes,
    reliability: reliabilityOf(outcomes),
    slashed,
    spent,
    drift,
    caseSince: case_since,
  });
}

/** Every source, in the order first seen. A party that is only ever a subject is left out. */
export function sourceStandings(context: Reading, scope: string | undefined): SourceStanding[] {
  const parties = context.store.catalog.parties().flatMap((seq) => loadParty(context.store, seq) ?? []);
  const changed = new Set(context.store.catalog.changedSince(0));
  return parties
    .filter((party) => isInScope(scope, party.scope))
    .map((party) => sourceStanding(context, party, changed))
    .filter(({ records, slashed, spent, drift }) => records > 0 || slashed || spent > 0 || drift > 0);
}

export function openCases(context: Reading, scope: string | undefined): SourceStanding[] {
  const parties = partiesWithStanding(context.store).filter((party) => isInScope(scope, party.scope));
  const changed = new Set(context.store.catalog.changedSince(0));
  return parties.filter(({ state }) => state.case_since).map((party) => sourceStanding(context, party, changed));
}
