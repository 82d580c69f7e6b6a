// Writes invalidated records again, against the values that replaced what they rested on.

import * as field from "../../../base/fields.js";
import type { Reader } from "../../store/reader.js";
import { isCompromised } from "../attestation.js";
import { unsignedSource } from "../attested/keys.js";
import { type Calling, type Context, commit, type Reading, read } from "../context.js";
import { ancestorsOf } from "../lineage.js";
import { linkedVersion, load, loadAll } from "../load.js";
import { recordsIn } from "../lookups.js";
import { type RecordContent, type StoredRecord, statusAt } from "../model.js";
import { isOwners } from "../review/protection.js";
import { findRecord, isVisible } from "../visible.js";
import { Redactor } from "../write/draft.js";
import { standsApart } from "../write/placement.js";
import { writeRecord } from "../write/write.js";
import { contentOf } from "./history.js";
import { changedPhrase, phrasePattern, replacePhrases, type ValueChange } from "./rewording.js";

export type SkipReason = "parent_not_replaced" | "parent_not_reviewed" | "old_value_not_in_text" | "rewrite_failed";

export interface Rederivation {
  rederived: { id: string; supersedes: string; text: string }[];
  /** These stay invalidated. */
  skipped: { id: string; reason: SkipReason }[];
}

const isStale = (record: StoredRecord, now: number) =>
  statusAt(record, now) === "invalidated" && !record.state.superseded_by && record.state.invalidated_by !== record.id;

function isActive(context: Reading, id: string): boolean {
  const record = findRecord(context, id);
  return record !== undefined && statusAt(record, context.store.now()) === "active";
}

/** The record itself if it is active, else the active version that has taken its place. */
function activeVersionOf(store: Reader, start: StoredRecord | undefined): StoredRecord | undefined {
  const seen = new Set<number>();
  let record = start;
  while (record && !seen.has(record.seq) && statusAt(record, store.now()) !== "active") {
    seen.add(record.seq);
    record = linkedVersion(store, record, record.state.superseded_by);
  }
  return record && !seen.has(record.seq) ? record : undefined;
}

/** `source` is the id of the version that has the new value. `isOwners`: the owner stands behind it. */
type SourcedChange = ValueChange & { source: string; isOwners: boolean };

function changeBetween({ body: old }: StoredRecord, { body: current }: StoredRecord): ValueChange | undefined {
  if (old.object === undefined || current.object === undefined || old.object === current.object) {
    return changedPhrase(old.text, current.text);
  }
  return { from: old.object, to: current.object };
}

/** The changes of value above a record. `known` holds those of records already seen, so that a long chain is walked once. */
function changesAbove({ store, caller }: Reading, record: StoredRecord, known: Map<number, SourcedChange[]>) {
  const own = (ancestor: StoredRecord) => {
    const active = activeVersionOf(store, ancestor);
    const isCause = active && active.seq !== ancestor.seq && active.body.made_by !== "rederive";
    const change = isCause && isVisible(store, caller, active) && changeBetween(ancestor, active);
    return change ? { ...change, source: active.id, isOwners: isOwners(active) } : [];
  };
  const changes = store.catalog
    .parents(record.seq)
    .flatMap(({ seq }) => known.get(seq) ?? loadAll(store, [seq, ...ancestorsOf(store, [seq])]).flatMap(own));
  return [...new Map(changes.map((change) => [change.from, change])).values()];
}

/** Undefined while a parent is itself invalid, forgotten, or not the caller's to read. */
function newParents({ store, caller }: Reading, record: StoredRecord): string[] | undefined {
  const parents = store.catalog.parents(record.seq).map(({ seq }) => activeVersionOf(store, load(store, seq)));
  const ids = parents.flatMap((parent) => (parent && isVisible(store, caller, parent) ? parent.id : []));
  return ids.length > 0 && ids.length === parents.length ? [...new Set(ids)] : undefined;
}

/** The new text and object, and the changes whose values went into them. */
async function rewritten(context: Calling, { text, object }: RecordContent, changes: SourcedChange[]) {
  const { rewrite } = context.settings;
  const replacedIn = (words = "") => changes.filter(({ from }) => phrasePattern(from).test(words));
  const rest = { object: object && replacePhrases(object, changes), used: replacedIn(object) };
  if (!rewrite) return { ...rest, text: replacePhrases(text, changes), used: [...rest.used, ...replacedIn(text)] };
  let result = text;
  for (const change of changes) {
    const before = result;
    result = (await rewrite(result, { from: change.from, to: change.to })) ?? result;
    if (result !== before) rest.used.push(change);
  }
  return { ...rest, text: new Redactor(context).text(field.text.parse(result)) };
}

/** Undefined for a record that is not to be written again. */
function planFor(context: Reading, seq: number, scope: string | undefined, known: Map<number, SourcedChange[]>) {
  const { store } = context;
  const record = load(store, seq);
  if (!record || !isStale(record, store.now()) || !isVisible(store, { scope }, record)) return undefined;
  // A collection's records keep their data in `meta`, which a new text would leave as it was.
  if (record.body.collection !== undefined) return undefined;
  if (standsApart(context, record) || isCompromised(record)) return undefined;
  const parents = newParents(context, record);
  const source = unsignedSource(context, record.body);
  return { record, source, parents, changes: parents ? changesAbove(context, record, known) : [] };
}

export async function rederive(context: Context, scope: string | undefined): Promise<Rederivation> {
  const result: Rederivation = { rederived: [], skipped: [] };
  const known = new Map<number, SourcedChange[]>();
  const invalidated = read(context, (reading) =>
    [...recordsIn(reading, scope)].filter((seq) => reading.store.catalog.status(seq) === "invalidated"),
  );
  // Parents come before their children in the log, so one pass reaches every depth.
  for (const seq of invalidated) {
    const plan = (reading: Reading) => planFor(reading, seq, scope, known);
    const planned = await context.store.readLater((store) => plan({ ...context, store }));
    if (!planned) continue;
    const { record, parents, changes } = planned;
    const skip = (reason: SkipReason) => result.skipped.push({ id: record.id, reason });
    // An agent's value enters the owner's words only once the owner has seen it.
    if (isOwners(record) && !changes.every((change) => change.isOwners)) {
      skip("parent_not_reviewed");
      continue;
    }
    const words = parents && (await rewritten(context, record.body, changes).catch(() => undefined));
    if (!parents) skip("parent_not_replaced");
    else if (words === undefined) skip("rewrite_failed");
    else if (words.text === record.body.text) skip("old_value_not_in_text");
    else {
      const { text, object, used } = words;
      const content = {
        ...contentOf(record),
        text,
        object,
        source: planned.source,
        attestation: undefined,
        made_by: "rederive" as const,
        corrects: record.id,
      };
      // A corrected parent has shed its own parents, so nothing else may tie the new words to where they came from.
      const sources = used.map(({ source }) => source);
      // With its label or without, it falls with the source of the old words.
      const { source: name, scope: within } = record.body;
      const inherited = { sources: name === undefined ? [] : [{ name, scope: within }] };
      const draft = { content, inherited, derivedFrom: [...new Set([...parents, ...sources])], raw: "", redacted: [] };
      // The hook ran outside the transaction, so what it was told may no longer hold.
      const stands = (reading: Reading) =>
        plan(reading)?.parents?.join() === parents.join() && sources.every((id) => isActive(reading, id));
      const written = await commit(context, (writing) => (stands(writing) ? writeRecord(writing, draft) : undefined));
      if (written) result.rederived.push({ id: written.id, supersedes: record.id, text });
      else skip("parent_not_replaced");
      known.set(seq, changes);
    }
  }
  return result;
}
