// The versions of a fact, and the way back to an earlier one.

import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import type { Policy } from "../../ledger/entry.js";
import { allOf, type Selection } from "../../search/selection.js";
import { isCompromised } from "../attestation.js";
import { keysOf, unsignedSource } from "../attested/keys.js";
import { requireOpen, scopeFor } from "../caller.js";
import type { Reading, Writing } from "../context.js";
import { withVersions } from "../forget/reach.js";
import { selectRecords } from "../list.js";
import { isGone, load } from "../load.js";
import { about, inCollection, lookup, named, recordsWith } from "../lookups.js";
import { type RecordContent, type StoredRecord, validFrom, valueIn } from "../model.js";
import { isVisible, loadVisible, requireRecord, type VisibleRecord } from "../visible.js";
import { rememberInput } from "../write/draft.js";
import { type WriteResult, writeRecord } from "../write/write.js";
import { firstOfEachFact, Versions } from "./versions.js";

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

/** A record of the fact that a key means to the caller, if there is one. */
function factMeant(context: Reading, { key, subject, scope, collection }: z.output<typeof factInput>) {
  const { store, index, caller } = context;
  requireOpen(caller, collection);
  const within = scopeFor(caller, scope);
  const factsAmong = (whose?: Selection) => {
    const seqs = index.lookup(store, allOf(named({ key, scope: within }), inCollection(collection), whose));
    const isWanted = ({ body }: StoredRecord) =>
      body.key === key &&
      body.scope === within &&
      body.collection === collection &&
      (!whose || body.subject === subject);
    return [...firstOfEachFact(context, seqs, (record) => isWanted(record) && isVisible(store, caller, record))];
  };
  const asked = factsAmong(about(subject));
  const facts = asked.length > 0 || subject !== undefined ? asked : factsAmong();
  const subjects = new Set(facts.map(({ body }) => body.subject));
  if (subjects.size > 1) throw badInput(`${subjects.size} subjects have that key. Say which one.`, "ambiguous_key");
  // An agent's private versions of a key shadow the shared ones, for that agent alone.
  return (
    facts.find(({ body }) => body.private && body.agent === caller.agent) ?? facts.find(({ body }) => !body.private)
  );
}

/** Every version of a key, those that a guard retired included. */
export function historyOf(context: Reading, fact: z.output<typeof factInput>): VisibleRecord[] {
  const any = factMeant(context, fact);
  const versions = any ? recordsWith(context, lookup.versions(any.body)) : [];
  return inOrder(versions.filter((version) => isVisible(context.store, context.caller, version)));
}

/** Those that `current` superseded in turn, and then the rest, which were backfilled. */
function* versionsBefore({ store }: Reading, versions: Versions, current: StoredRecord): Generator<StoredRecord> {
  const chain = new Set<number>();
  function before({ state }: StoredRecord): StoredRecord | undefined {
    const seq = store.catalog.seqOf(state.supersedes ?? "") ?? -1;
    return !chain.has(seq) && versions.has(seq) ? load(store, seq) : undefined;
  }
  for (let old = before(current); old; old = before(old)) {
    chain.add(old.seq);
    yield old;
  }
  for (const old of versions.before(current)) if (!chain.has(old.seq)) yield* versions.open(old);
}

/** The versions that a revert may bring back, the one that was current most recently first. Each is opened in its turn. */
export function* earlierValues(context: Reading, versions: Versions, current: StoredRecord): Generator<VisibleRecord> {
  for (const old of versionsBefore(context, versions, current)) {
    const isOtherValue = old.state.status === "superseded" && valueIn(old.body) !== valueIn(current.body);
    if (isOtherValue && isVisible(context.store, context.caller, old)) yield old;
  }
}

/** What a record says, for writing it again as a new one. */
export function contentOf({ body }: StoredRecord): RecordContent {
  const { at: _at, state: _state, parties: _parties, ...content } = body;
  return { ...content, valid_from: undefined, corrects: undefined, reason: undefined, reaffirm: undefined };
}

/** Appends a copy of an old version, with its subject, source and lineage. */
export function revertTo(context: Writing, old: VisibleRecord, capability?: string): WriteResult {
  const { store, caller } = context;
  if (old.state.invalidated_by || isCompromised(old)) {
    throw new MemsealError(
      "earlier_value_invalid",
      (option) =>
        `The earlier value was retracted, or rests on something that no longer holds. To assert it anyway, write it with ${option("reaffirm", true)}.`,
    );
  }
  const content: RecordContent = { ...contentOf(old), made_by: "revert" };
  const { attestation } = content;
  // An attestation with a time says that the value held then, and its source has not said so again.
  if (!attestation || attestation.at !== undefined || keysOf(context, content).refusalOf(attestation.key)) {
    Object.assign(content, { attestation: undefined, source: unsignedSource(context, content) });
  }
  if (caller.agent !== undefined) {
    content.agent = caller.agent;
    if (content.origin === "user") content.origin = "agent";
  }
  const derivedFrom = store.catalog.parents(old.seq).flatMap(({ seq, id }) => (isGone(store, seq) ? [] : id));
  return writeRecord(context, { content, derivedFrom, copyOf: old, capability, raw: "", redacted: [] });
}

export function revert(context: Writing, { capability, ...fact }: z.output<typeof revertInput>): WriteResult {
  const any = factMeant(context, fact);
  if (!any) throw badInput("There is no record with that key.", "key_not_found");
  const versions = Versions.of(context, any.body);
  const current = versions.latest();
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
