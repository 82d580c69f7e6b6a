import { z } from "zod";
import { STATUSES } from "../ledger/entry.js";
import type { Context } from "./context.js";
import * as field from "./fields.js";
import { KINDS } from "./kinds.js";
import { lookup } from "./lookups.js";
import { type StoredRecord, statusAt } from "./model.js";
import { isVisible, load, scopeFilter } from "./read.js";
import { type MemoryRecord, viewOf } from "./view.js";

export const listInput = z.strictObject({
  subject: field.name.optional().describe("Only records about this subject"),
  source: field.name.optional().describe("Only records from this source"),
  scope: field.name.optional().describe("Only this scope (default: every scope)"),
  session: field.name.optional().describe("Only this conversation"),
  collection: field.name.optional().describe("This collection, in place of the ordinary records"),
  key: field.name.optional().describe("Only versions of this key"),
  kind: z.enum(KINDS).optional().describe("Only this kind"),
  status: z.enum(STATUSES).optional().describe("Only this status (default: every status)"),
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

function* candidates({ store, index }: Context, filter: Filter): Generator<number> {
  const start = Number(filter.cursor ?? (filter.newestFirst ? store.size : 0));
  const term = narrowest(filter);
  const seqs = filter.status === "held" ? store.projections.unadmittedRecords() : term && index.lookup(term);
  if (seqs) {
    yield* filter.newestFirst ? seqs.filter((seq) => seq <= start).reverse() : seqs.filter((seq) => seq >= start);
    return;
  }
  for (const { seq, status } of store.projections.records(start, filter.newestFirst)) {
    // A record whose replacement lies in the future is logged as ended, and is still active.
    if (filter.status === undefined || filter.status === "active" || status === filter.status) yield seq;
  }
}

/** The caller's records that pass a filter, opened one at a time. */
export function* selectRecords(context: Context, asked: Filter): Generator<StoredRecord> {
  const { store, caller } = context;
  const filter = { ...asked, scope: scopeFilter(caller, asked.scope) };
  const fields = ["subject", "source", "scope", "session", "key", "kind"] as const;
  for (const seq of candidates(context, filter)) {
    const record = load(store, seq);
    if (!record || !isVisible(caller, record) || record.body.collection !== filter.collection) continue;
    if (filter.status !== undefined && statusAt(record, store.now()) !== filter.status) continue;
    if (fields.every((name) => filter[name] === undefined || record.body[name] === filter[name])) yield record;
  }
}

export function listRecords(context: Context, filter: Filter): Page {
  const records = [];
  for (const record of selectRecords(context, filter)) {
    if (records.length === (filter.limit ?? 100)) return { records, next: String(record.seq) };
    records.push(viewOf(context, record));
  }
  return { records };
}
