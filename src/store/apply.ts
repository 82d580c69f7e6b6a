import type { Entry } from "../ledger/entry.js";
import type { KeyedBody } from "./bodies.js";
import type { Parts } from "./parts.js";
import { markPurgePending } from "./sqlite/purge.js";

type Tombstone = Extract<Entry, { type: "tombstone" }>;

/** Destroys the bodies that a tombstone names, with their keys. Returns the `seq` of each whose key was not found. */
function bury({ sql, log, bodies, projections, outside }: Parts, tombstone: Tombstone): number[] {
  const named = ("record" in tombstone ? [tombstone.record] : tombstone.entries).flatMap((id) => log.seqOf(id) ?? []);
  const seqs = "record" in tombstone ? named.flatMap((record) => [record, ...projections.changes(record)]) : named;
  const keyless = [];
  for (const seq of seqs) {
    if (!bodies.destroy(seq)) keyless.push(seq);
    outside.journal.withdrawHolding(seq);
  }
  markPurgePending(sql);
  return keyless;
}

/**
 * The one way into a store: does all that the log's next entry causes. `sealed` is absent if the entry has no body, or
 * if that is erased or lost. Returns the entries that a tombstone erased and found no key for. Call inside a write.
 */
export function apply(parts: Parts, entry: Entry, at: number, sealed?: KeyedBody): number[] {
  parts.log.append(entry, at);
  if (sealed) parts.bodies.add(entry.seq, sealed);
  const keyless = entry.type === "tombstone" ? bury(parts, entry) : [];
  parts.projections.apply(entry, sealed);
  return keyless;
}
