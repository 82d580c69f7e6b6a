import * as z from "zod";
import * as field from "../../base/fields.js";
import { anyId, shortText } from "../../base/fields.js";
import { STATUSES, type Status } from "../ledger/entry.js";
import type { Corpus } from "../search/corpus.js";
import { allOf } from "../search/selection.js";
import { publicKeyField } from "./attestation.js";
import { requireOpen, scopeFilter, seesAll } from "./caller.js";
import type { Reading } from "./context.js";
import { KINDS, type Kind } from "./kinds.js";
import { isGone, load } from "./load.js";
import { inCollection, lookup, named, openTo } from "./lookups.js";
import { type StoredRecord, statusAt, wasTrueAt } from "./model.js";
import { mayBeOfKind } from "./modulation.js";
import { knownBy, mayHaveBeenTrue, mayHaveStatus } from "./unopened.js";
import { LOOKED_UP } from "./value-terms.js";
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
  attestedBy: publicKeyField.optional().describe("Only records that this public key attested"),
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

/** The records that may pass a filter, in the order asked for. */
function* candidates({ store, index, caller }: Reading, filter: Filter, useIndex: boolean): Generator<number> {
  const { catalog } = store;
  const { parent, newestFirst } = filter;
  const start = Number(filter.cursor ?? (newestFirst ? store.size : 0));
  const fromStart = (seqs: number[]) =>
    newestFirst ? seqs.filter((seq) => seq <= start).reverse() : seqs.filter((seq) => seq >= start);
  if (parent !== undefined) yield* fromStart(catalog.children(catalog.seqOf(parent) ?? -1));
  else if (useIndex) {
    const seen = caller.agent === undefined ? undefined : openTo(caller.agent);
    const attested = filter.attestedBy === undefined ? undefined : lookup.attestedBy(filter.attestedBy);
    const selection = allOf(attested, named(filter), inCollection(filter.collection), seen);
    yield* index.candidates(store, selection, start, newestFirst);
  } else if (filter.status === "held" && filter.knownAt === undefined) yield* fromStart(catalog.heldRecords());
  else for (const { seq } of catalog.records(start, newestFirst)) yield seq;
}

/** A filter that names nothing reads the log in order, and loads the index only once it has opened this many in vain. */
const MOST_OPENED_IN_VAIN = 16;

/** The caller's records that pass a filter, opened one at a time. `onDamaged` is told of each that is passed over. */
export function* selectRecords(
  context: Reading,
  asked: Filter,
  onDamaged?: () => void,
  mustUseIndex = false,
): Generator<VisibleRecord> {
  const { store, index, caller } = context;
  const { catalog } = store;
  requireOpen(caller, asked.collection);
  const filter = { ...asked, scope: scopeFilter(caller, asked.scope) };
  const { kind, status, attestedBy } = filter;
  const known = knownBy(store, filter.knownAt);
  const asOf = filter.asOf === undefined ? undefined : Date.parse(filter.asOf);
  const useIndex = mustUseIndex || attestedBy !== undefined || LOOKED_UP.some((name) => filter[name] !== undefined);
  // The index's columns rule most records out, so that a rare kind or an early date opens few.
  const corpus = asOf === undefined && kind === undefined ? undefined : index.corpus(store);
  const mayPass = (seq: number) =>
    seq < known.size &&
    (status === undefined || mayHaveStatus(store, seq, status, known)) &&
    (asOf === undefined || mayHaveBeenTrue(store, corpus as Corpus, seq, asOf, known)) &&
    (kind === undefined || mayBeOfKind(corpus?.traits[seq] ?? 0, kind)) &&
    (caller.agent === undefined || !catalog.isUnadmitted(seq));
  const passes = (record: StoredRecord) =>
    (status === undefined || statusAt(record, known.time) === status) &&
    (asOf === undefined || wasTrueAt(record, asOf)) &&
    (kind === undefined || record.body.kind === kind) &&
    (attestedBy === undefined || record.body.attestation?.key === attestedBy) &&
    LOOKED_UP.every((name) => filter[name] === undefined || record.body[name] === filter[name]);

  let inVain = 0;
  for (const seq of candidates(context, filter, useIndex)) {
    if (isGone(store, seq) || !mayPass(seq)) continue;
    if (!useIndex && inVain === MOST_OPENED_IN_VAIN)
      return yield* selectRecords(context, { ...asked, cursor: String(seq) }, onDamaged, true);
    const record = load(store, seq, filter.knownAt === undefined ? undefined : known.size);
    if (!record) {
      if (!catalog.isLost(seq)) onDamaged?.();
    } else if (!isVisible(store, caller, record) || record.body.collection !== filter.collection) inVain++;
    else if (passes(record)) yield record;
  }
}

export function listRecords(context: Reading, filter: Filter): Page {
  const records: MemoryRecord[] = [];
  const page: Page = { records };
  const { time } = knownBy(context.store, filter.knownAt);
  const onDamaged = () => {
    page.damaged = (page.damaged ?? 0) + 1;
  };
  for (const record of selectRecords(context, filter, onDamaged)) {
    if (records.length === (filter.limit ?? 100)) return { ...page, next: String(record.seq) };
    records.push(viewOf(context, record, time));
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
  if (seesAll(caller)) stats.log = { entries: store.size, forgotten: store.catalog.countForgotten() };
  return { ...stats, scopes: scopes.size, subjects: subjects.size, sources: sources.size };
}

export const idInput = z.strictObject({ id: anyId.describe("The record's id") });
export const reasonField = shortText.optional().describe("Why");

export const scopeInput = z.strictObject({ scope: listInput.shape.scope });
export type ScopeOptions = z.input<typeof scopeInput>;
