import * as z from "zod";
import * as field from "../../base/fields.js";
import { anyId, shortText } from "../../base/fields.js";
import { STATUSES, type Status } from "../ledger/entry.js";
import { DAY_MS } from "../search/document.js";
import { requireOpen, scopeFilter, seesAll } from "./caller.js";
import type { Reading } from "./context.js";
import { KINDS, type Kind } from "./kinds.js";
import { isGone, load } from "./load.js";
import { lookup } from "./lookups.js";
import { statusAt, wasTrueAt } from "./model.js";
import { mayBeOfKind } from "./modulation.js";
import { type MemoryRecord, viewOf } from "./view.js";
import { isVisible, type VisibleRecord } from "./visible.js";

export const listInput = z.strictObject({
  subject: field.name.optional().describe("Only records about this subject"),
  source: field.name.optional().describe("Only records from this source"),
  scope: field.name.optional().describe("Only this scope (default: every scope)"),
  session: field.name.optional().describe("Only this conversation"),
  collection: field.name.optional().describe("This collection, in place of the ordinary records"),
  key: field.name.optional().describe("Only versions of this key"),
  kind: z.enum(KINDS).optional().describe("Only this kind"),
  status: z.enum(STATUSES).optional().describe("Only this status (default: every status)"),
  parent: field.anyId.optional().describe("Only records that rest directly on this one"),
  asOf: field.endTime.optional().describe("Only what was true at this time"),
  knownAt: field.endTime.optional().describe("The records as they stood at this time"),
  newestFirst: z.boolean().optional().describe("Start from the end of the log"),
  limit: z.int().min(1).max(1_000_000).optional().describe("Records on a page (default: 100)"),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "must be the `next` of an earlier page")
    .optional()
    .describe("The `next` of the page before"),
});

export type ListOptions = z.input<typeof listInput>;
type Filter = z.output<typeof listInput>;

export interface Page {
  records: MemoryRecord[];
  /** The cursor of the next page, if there is one. */
  next?: string;
  /** How many records were passed over because they do not open, which only a store opened with `onDamage` does. */
  damaged?: number;
}

/** The lookup term that is likely to leave the fewest records to open. */
function narrowest({ key, subject, source, session, collection, scope }: Filter): string | undefined {
  if (key !== undefined) return lookup.keyName(key);
  if (collection !== undefined) {
    const name = session ?? subject;
    return name === undefined ? lookup.collection(collection) : lookup.inCollection(collection, name);
  }
  if (subject !== undefined) return lookup.subject(subject);
  if (source !== undefined) return lookup.source(source);
  return scope === undefined ? undefined : lookup.scope(scope);
}

/** The few records that can pass, if the store can name them without opening any. */
function shortlist({ store, index }: Reading, filter: Filter): number[] | undefined {
  if (filter.parent !== undefined) return store.catalog.children(store.catalog.seqOf(filter.parent) ?? -1);
  if (filter.status === "held" && filter.knownAt === undefined) return store.catalog.unadmittedRecords();
  const term = narrowest(filter);
  return term === undefined ? undefined : index.lookup(store, term);
}

function* candidates(context: Reading, filter: Filter): Generator<number> {
  const { store } = context;
  const start = Number(filter.cursor ?? (filter.newestFirst ? store.size : 0));
  const seqs = shortlist(context, filter);
  if (seqs) {
    yield* filter.newestFirst ? seqs.filter((seq) => seq <= start).reverse() : seqs.filter((seq) => seq >= start);
    return;
  }
  // The projection has only the present status.
  const wanted = filter.knownAt === undefined ? filter.status : undefined;
  for (const { seq, status } of store.catalog.records(start, filter.newestFirst)) {
    // A record whose replacement lies in the future is logged as ended, and is still active.
    if (wanted === undefined || wanted === "active" || status === wanted) yield seq;
  }
}

const timeOf = ({ store }: Reading, { knownAt }: Filter) => (knownAt === undefined ? store.now() : Date.parse(knownAt));

/** The caller's records that pass a filter, opened one at a time. `onDamaged` is told of each that is passed over. */
export function* selectRecords(context: Reading, asked: Filter, onDamaged?: () => void): Generator<VisibleRecord> {
  const { store, index, caller } = context;
  requireOpen(caller, asked.collection);
  const filter = { ...asked, scope: scopeFilter(caller, asked.scope) };
  const fields = ["subject", "source", "scope", "session", "key", "kind"] as const;
  const size = filter.knownAt === undefined ? undefined : store.catalog.sizeAt(Date.parse(filter.knownAt));
  const asOf = filter.asOf === undefined ? undefined : Date.parse(filter.asOf);
  // The index's columns rule most records out, so that a rare kind or an early date opens few.
  const corpus = asOf === undefined && filter.kind === undefined ? undefined : index.corpus(store);
  for (const seq of candidates(context, filter)) {
    if (size !== undefined && seq >= size) continue;
    const validDay = corpus?.validDay[seq] ?? -Infinity;
    if (asOf !== undefined && validDay * DAY_MS > asOf) continue;
    if (filter.kind !== undefined && !mayBeOfKind(corpus?.traits[seq] ?? 0, filter.kind)) continue;
    const record = load(store, seq, size);
    if (!record && !isGone(store, seq) && !store.catalog.isLost(seq)) onDamaged?.();
    if (!record || !isVisible(store, caller, record) || record.body.collection !== filter.collection) continue;
    if (filter.status !== undefined && statusAt(record, timeOf(context, filter)) !== filter.status) continue;
    if (asOf !== undefined && !wasTrueAt(record, asOf)) continue;
    if (fields.every((name) => filter[name] === undefined || record.body[name] === filter[name])) yield record;
  }
}

export function listRecords(context: Reading, filter: Filter): Page {
  const records: MemoryRecord[] = [];
  const page: Page = { records };
  const onDamaged = () => {
    page.damaged = (page.damaged ?? 0) + 1;
  };
  for (const record of selectRecords(context, filter, onDamaged)) {
    if (records.length === (filter.limit ?? 100)) return { ...page, next: String(record.seq) };
    records.push(viewOf(context, record, timeOf(context, filter)));
  }
  return page;
}

export interface Stats {
  /** The records that the caller can see, outside collections. */
  records: number;
  byStatus: Partial<Record<Status, number>>;
  byKind: Partial<Record<Kind, number>>;
  scopes: number;
  subjects: number;
  sources: number;
  /** About the whole store, so absent for a caller that is bound to a scope or is an agent. */
  log?: { entries: number; forgotten: number };
}

export function statsOf(context: Reading, scope: string | undefined): Stats {
  const { store, caller } = context;
  const stats: Stats = { records: 0, byStatus: {}, byKind: {}, scopes: 0, subjects: 0, sources: 0 };
  const [scopes, subjects, sources] = [new Set(), new Set(), new Set()];
  for (const record of selectRecords(context, { scope })) {
    const { body } = record;
    const status = statusAt(record, store.now());
    stats.records++;
    stats.byStatus[status] = (stats.byStatus[status] ?? 0) + 1;
    stats.byKind[body.kind] = (stats.byKind[body.kind] ?? 0) + 1;
    scopes.add(body.scope);
    for (const id of body.parties?.subject ?? []) subjects.add(id);
    for (const id of body.parties?.source ?? []) sources.add(id);
  }
  if (seesAll(caller)) stats.log = { entries: store.size, forgotten: store.catalog.statusCounts().forgotten ?? 0 };
  return { ...stats, scopes: scopes.size, subjects: subjects.size, sources: sources.size };
}

export const idInput = z.strictObject({ id: anyId.describe("The record's id") });
export const reasonField = shortText.optional().describe("Why");

export const scopeInput = z.strictObject({ scope: listInput.shape.scope });
export type ScopeOptions = z.input<typeof scopeInput>;
