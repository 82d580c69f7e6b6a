// A slash is a mark beside a standing, and never a change to it. So lifting it gives the exact standing back.

import * as z from "zod";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { scopeFor } from "../records/caller.js";
import { detailOf, isReported } from "../records/change.js";
import type { Reading, Writing } from "../records/context.js";
import { withVersions } from "../records/forget/reach.js";
import { isGone, load, loadAll } from "../records/load.js";
import type { Party } from "../records/model.js";
import { changeParty, ensureParty, partiesSelected } from "../records/parties.js";
import { markRecords } from "../records/slash-marks.js";
import { findRecord, requireRecord, unknownRecord } from "../records/visible.js";
import type { Reader } from "../store/reader.js";
import { idsField } from "./credit.js";

export const sourceInput = z.strictObject({
  source: field.name.describe("The source, by its exact name"),
  scope: field.name.optional().describe("The scope that it is in"),
  allScopes: z.boolean().optional().describe("That name in every scope"),
  reason: field.shortText.optional().describe("Why"),
});
export const slashInput = sourceInput
  .partial()
  .extend({ ids: idsField.optional().describe("Records, in place of a source") });
type Target = z.output<typeof slashInput>;

export interface Slashing {
  /** The ids of the records that it reaches now. Later ones are reached too. */
  records: string[];
}

function knownParties(context: Reading, source: string, target: Target): Party[] {
  const parties = partiesSelected(context, source, target);
  if (parties.length === 0) throw badInput("There is no source of that name.", "source_not_found");
  return parties;
}

function markSource(context: Writing, parties: Party[], slashed: true | undefined, reason?: string): Slashing {
  const { store } = context;
  const action = slashed ? "slash" : "reinstate";
  for (const party of parties.filter(({ state }) => state.slashed !== slashed || state.slashed_in_doubt)) {
    changeParty(store, party, action, { slashed, slashed_in_doubt: undefined }, detailOf(context, reason));
  }
  const links = parties
    .flatMap(({ seq }) => store.catalog.recordsOf(seq))
    .filter(({ role }) => role.endsWith("source"));
  const reached = loadAll(store, new Set(links.map(({ record }) => record)));
  return { records: reached.filter((record) => isReported(context, record)).map(({ id }) => id) };
}

function checkOneTarget({ source, ids }: Target): void {
  if ((source === undefined) === (ids === undefined)) throw badInput("Give either a source or ids.");
}

export function slash(context: Writing, target: Target): Slashing {
  checkOneTarget(target);
  const { source, ids = [], reason } = target;
  if (source === undefined) {
    const mark = (id: string) => markRecords(context, id, [requireRecord(context, id).seq], true, reason);
    return { records: [...new Set(ids.flatMap(mark))] };
  }
  const known = partiesSelected(context, source, target);
  // A source can be slashed before it has written anything.
  const parties = known.length > 0 ? known : [ensureParty(context, source, scopeFor(context.caller, target.scope))];
  return markSource(context, parties, true, reason);
}

function* markedAfter(store: Reader, root: number, id: string): Generator<number> {
  for (const { seq } of store.catalog.records(root + 1)) {
    if (load(store, seq)?.state.slashed_by?.includes(id)) yield seq;
  }
}

export function reinstate(context: Writing, target: Target): Slashing {
  checkOneTarget(target);
  const { store, caller } = context;
  const { source, ids = [], reason } = target;
  if (source !== undefined) return markSource(context, knownParties(context, source, target), undefined, reason);
  const lift = (id: string) => {
    const seq = store.catalog.seqOf(id);
    const wasForgotten = seq !== undefined && caller.scope === undefined && isGone(store, seq);
    if (seq === undefined || !(wasForgotten || findRecord(context, id))) throw unknownRecord(id);
    // A revert copies the mark to a later version, and nothing leads there from a forgotten one.
    const marked = wasForgotten ? markedAfter(store, seq, id) : withVersions(context, [seq]);
    return markRecords(context, id, [seq, ...marked], false, reason);
  };
  return { records: [...new Set(ids.flatMap(lift))] };
}

/** Closes a source's case, and starts its drift afresh. A slash stays. */
export function closeCase(context: Writing, target: z.output<typeof sourceInput>): { closed: number } {
  const open = knownParties(context, target.source, target).filter(({ state }) => state.case_since);
  const detail = detailOf(context, target.reason);
  const closed = { drift: 0, case_since: undefined };
  for (const party of open) changeParty(context.store, party, "close_case", closed, detail);
  return { closed: open.length };
}
