// Unkeyed versions are chained by corrections. Retention can take some from the middle, and then only receipts link the rest.

import { roleOf, SUPERSEDES, targetOf } from "../../store/catalog/row.js";
import type { Reader } from "../../store/reader.js";
import { reach } from "../lineage.js";
import { canBeVersions, isGone } from "../load.js";
import type { StoredRecord } from "../model.js";
import { intact, readable } from "../salvage.js";

/** All versions that are chained to `seqs`, forgotten ones included. */
export function chainedVersions(store: Reader, seqs: number[]): Iterable<number> {
  const { catalog } = store;
  /** Forgotten versions whose own receipt does not name all their neighbours that are still to be found. */
  const gaps = new Set<number>();
  const seqsOf = (...ids: (string | undefined)[]) =>
    ids.flatMap((id) => (id === undefined ? [] : (store.catalog.seqOf(id) ?? [])));

  function neighbours(seq: number): number[] {
    const record = intact(store, seq);
    if (record) {
      const { state, body } = record;
      const later = seqsOf(state.superseded_by);
      // The versions of a key are found by the key.
      if (body.key === undefined) for (const next of later) if (isGone(store, next)) gaps.add(next);
      return [...seqsOf(state.supersedes, body.corrects), ...later];
    }
    // What follows one that is damaged or lost is also known only from the receipts.
    if (!isGone(store, seq)) gaps.add(seq);
    const corrected = seqsOf(readable(store, [seq])[0]?.body.corrects);
    const { status, links } = catalog.row(seq);
    // A correction that was held supersedes in a later entry.
    if (!gaps.has(seq) && status !== "held") return links.filter((link) => roleOf(link) === SUPERSEDES).map(targetOf);
    const linked = catalog.supersessions(seq);
    for (const next of linked) gaps.add(next);
    return [...linked, ...corrected];
  }
  /** For a version that does not open, the record from which the chain came to it. */
  const cameFrom = new Map<number, StoredRecord | undefined>();
  // An import may have named any record as a version. The chain stays where it began, whoever follows it.
  return reach(seqs, (seq) => {
    const from = readable(store, [seq])[0] ?? cameFrom.get(seq);
    return neighbours(seq).filter((next) => {
      const [version] = readable(store, [next]);
      if (!version) cameFrom.set(next, from);
      return !from || !version || canBeVersions(from.body, version.body);
    });
  });
}
