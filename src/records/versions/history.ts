// The versions of a fact, and the way back to an earlier one.

import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import type { Policy } from "../../ledger/entry.js";
import { requireOpen, scopeFor } from "../caller.js";
import type { Reading, Writing } from "../context.js";
import { withVersions } from "../forget/reach.js";
import { selectRecords } from "../list.js";
import { isGone } from "../load.js";
import { lookup, recordsWith } from "../lookups.js";
import { type RecordContent, type StoredRecord, validFrom } from "../model.js";
import { isVisible, loadVisible, requireRecord, type VisibleRecord } from "../visible.js";
import { rememberInput } from "../write/draft.js";
import { latestOf, valueIn, versionsOf } from "../write/placement.js";
import { type WriteResult, writeRecord } from "../write/write.js";

export const factInput = z.strictObject({
  key: field.name.describe("The fact's key"),
  subject: field.name.optional().describe("Whom it is about; needed only if several subjects have the key"),
  scope: field.name.optional().describe("The scope that it is in (default: global)"),
  collection: field.name.optional().describe("The collection that it is in"),
});
export const revertInput = factInput.extend({ capability: rememberInput.shape.capability });

const inOrder = (records: VisibleRecord[]) => records.sort((a, b) => validFrom(a) - validFrom(b) || a.seq - b.seq);

export function timelineOf(context: Reading, id: string): VisibleRecord[] {
  const versions = withVersions(context, [requireRecord(context, id).seq]);
  return inOrder(loadVisible(context, versions));
}

/** Every version of a key, those that a guard retired included. */
export function historyOf(context: Reading, { key, subject, scope, collection }: z.output<typeof factInput>) {
  const { caller } = context;
  requireOpen(caller, collection);
  const within = scopeFor(caller, scope);
  const named = recordsWith(context, lookup.keyName(key))
    .filter(({ body }) => body.scope === within && body.collection === collection)
    .filter((record) => isVisible(context.store, caller, record));
  const subjects = new Set(named.map(({ body }) => body.subject));
  if (subject === undefined && subjects.size > 1 && !subjects.has(undefined)) {
    throw badInput(`${subjects.size} subjects have that key. Say which one.`, "ambiguous_key");
  }
  const about = named.filter(({ body }) => (subject === undefined && subjects.size === 1) || body.subject === subject);
  // An agent's private versions of a key shadow the shared ones, for that agent alone.
  const own = about.filter(({ body }) => body.private && body.agent === caller.agent);
  return inOrder(own.length > 0 ? own : about.filter(({ body }) => !body.private));
}

/** The versions that a revert may bring back, the one that was current most recently first. */
export function earlierValues({ store, caller }: Reading, versions: StoredRecord[], current: StoredRecord) {
  const byId = new Map(versions.map((version) => [version.id, version]));
  const chain = new Set<StoredRecord>();
  const before = ({ state }: StoredRecord) => byId.get(state.supersedes ?? "");
  for (let old = before(current); old && !chain.has(old); old = before(old)) chain.add(old);
  const backfilled = versions.slice(0, versions.indexOf(current)).reverse();
  return [...new Set([...chain, ...backfilled])]
    .filter((old) => old.state.status === "superseded" && valueIn(old.body) !== valueIn(current.body))
    .filter((old) => isVisible(store, caller, old));
}

/** What a record says, for writing it again as a new one. */
export function contentOf({ body }: StoredRecord): RecordContent {
  const { at: _at, state: _state, parties: _parties, ...content } = body;
  return { ...content, valid_from: undefined, corrects: undefined, reason: undefined, reaffirm: undefined };
}

/** Appends a copy of an old version, with its subject, source and lineage. */
export function revertTo(context: Writing, old: VisibleRecord, capability?: string): WriteResult {
  const { store, caller } = context;
  if (old.state.invalidated_by) {
    throw new MemsealError(
      "earlier_value_invalid",
      (option) =>
        `The earlier value was retracted, or rests on something that no longer holds. To assert it anyway, write it with ${option("reaffirm", true)}.`,
    );
  }
  const content: RecordContent = { ...contentOf(old), made_by: "revert" };
  if (caller.agent !== undefined) {
    content.agent = caller.agent;
    if (content.origin === "user") content.origin = "agent";
  }
  const derivedFrom = store.catalog.parents(old.seq).flatMap(({ seq, id }) => (isGone(store, seq) ? [] : id));
  return writeRecord(context, { content, derivedFrom, copyOf: old, capability, raw: "", redacted: [] });
}

export function revert(context: Writing, { capability, ...fact }: z.output<typeof revertInput>): WriteResult {
  const [any] = historyOf(context, fact);
  if (!any) throw badInput("There is no record with that key.", "key_not_found");
  const versions = versionsOf(context, any.body);
  const current = latestOf(versions, context.store.now());
  const [previous] = current ? earlierValues(context, versions, current) : [];
  if (!previous) throw new MemsealError("nothing_to_revert", "That key has no earlier value to go back to.");
  return revertTo(context, previous, capability);
}

export interface SupersessionReport {
  /** Keyed writes and corrections that met an earlier version. */
  total: number;
  byPolicy: Partial<Record<Policy, number>>;
}

export function supersessionReport(context: Reading, scope: string | undefined): SupersessionReport {
  const report: SupersessionReport = { total: 0, byPolicy: {} };
  for (const { state } of selectRecords(context, { scope })) {
    if (!state.policy || (state.policy === "keyed" && !state.supersedes)) continue;
    report.total++;
    report.byPolicy[state.policy] = (report.byPolicy[state.policy] ?? 0) + 1;
  }
  return report;
}
