import type { Entry } from "../ledger/entry.js";
import type { KeyedBody } from "./bodies.js";
import { rowOf } from "./catalog/row.js";
import type { Parts } from "./parts.js";
import { markPurgePending } from "./sqlite/purge.js";

/** Destroys the bodies that a tombstone names, with their keys. */
function bury({ sql, bodies, catalog, outside }: Parts, tombstone: Extract<Entry, { type: "tombstone" }>): void {
  const named = ("record" in tombstone ? [tombstone.record] : tombstone.entries).flatMap(
    (id) => catalog.seqOf(id) ?? [],
  );
  const seqs = "record" in tombstone ? named.flatMap((record) => [record, ...catalog.changes(record)]) : named;
  const owner = "record" in tombstone ? tombstone.record : tombstone.party;
  for (const seq of seqs) {
    bodies.destroy(seq, owner);
    outside.journal.withdrawHolding(seq);
  }
  markPurgePending(sql);
}

/**
 * The one way into a store: does all that the log's next entry causes. `sealed` is absent if the entry has no body, or
 * if that is erased or lost. Call inside a write.
 */
export function apply(parts: Parts, entry: Entry, at: number, sealed?: KeyedBody): void {
  const { log, bodies, catalog } = parts;
  const row = rowOf(entry, at, sealed, catalog);
  if (catalog.seqOf(entry.id) !== undefined) throw new RangeError(`The id ${entry.id} is in the log already.`);
  log.append(entry);
  if (sealed) bodies.add(entry.seq, sealed);
  if (entry.type === "erasure") {
    parts.firstErasure ??= entry.seq;
    parts.roll.check();
  }
  if (entry.type === "tombstone") bury(parts, entry);
  catalog.add(row);
}
