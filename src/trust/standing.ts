// What the owner reads about a record's or a source's standing.

import { withoutUndefined } from "../../base/json.js";
import { isInScope } from "../records/caller.js";
import type { Reading } from "../records/context.js";
import type { Warrant } from "../records/gate-options.js";
import { load } from "../records/load.js";
import { type Party, rounded, type StoredRecord } from "../records/model.js";
import { reliabilityOf } from "../records/modulation.js";
import { loadParty, partiesIn, withStanding } from "../records/parties.js";
import type { Credited, Drift } from "./credit.js";
import { type Gate, isEarned } from "./gate.js";
import { seqsBy } from "./sources.js";

export interface RecordStanding extends Credited {
  passes: boolean;
  warrant: Warrant;
  /** Why no credit and no witness can let it through. */
  barrier?: "slashed" | "compromised" | "orphan";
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

function sourceStanding({ store }: Reading, party: Party): SourceStanding {
  const { slashed = false, spent = 0, drift = 0, case_since } = party.state;
  const records = seqsBy(store, party);
  let [good, bad] = [0, 0];
  for (const seq of records) {
    // Outcomes arrive as changes, so a record that never changed need not be opened.
    const credited = store.catalog.lastChange(seq) === undefined ? undefined : load(store, seq);
    good += credited?.state.good ?? 0;
    bad += credited?.state.bad ?? 0;
  }
  const outcomes = { good: rounded(good), bad: rounded(bad) };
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
  return partiesIn(context, scope).flatMap((seq) => {
    const party = loadParty(context.store, seq);
    if (!party || !isInScope(scope, party.scope)) return [];
    const standing = sourceStanding(context, party);
    const { records, slashed, spent, drift } = standing;
    return records > 0 || slashed || spent > 0 || drift > 0 ? standing : [];
  });
}

export function openCases(context: Reading, scope: string | undefined): SourceStanding[] {
  const open = [];
  for (const party of withStanding(context.store, partiesIn(context, scope))) {
    if (party.state.case_since && isInScope(scope, party.scope)) open.push(sourceStanding(context, party));
  }
  return open;
}
