// Records that go with another, by whatever way that one is erased: the note of its disclosure, and a reply that may quote it.

import { NumberSet } from "../../../base/number-set.js";
import type { Reader } from "../../store/reader.js";
import { reach } from "../lineage.js";
import type { RecordContent } from "../model.js";
import { readable } from "../salvage.js";

/**
 * The owner's collection. An event is never erased, so to whom a record was disclosed, and why, is kept in a record that
 * derives from it, as `recipient` and `purpose` in its `meta`.
 */
export const DISCLOSURES = "disclosure";

export const isDisclosureNote = ({ body }: { body: RecordContent }) =>
  body.collection === DISCLOSURES && body.made_by === "annotation";

/** The replies to a decision, or to each decision that used a record. The catalog knows them, even if they do not open. */
export function repliesOn({ catalog }: Reader, seq: number): number[] {
  const isDecision = (record: number) => catalog.hiddenKind(record) === "decision";
  const decisions = isDecision(seq) ? [seq] : catalog.citing(seq).filter(isDecision);
  return decisions.flatMap((decision) => catalog.citing(decision));
}

/** The living companions of some records, and theirs, that are not among them. */
export function companionsOf(store: Reader, records: Iterable<number>): number[] {
  const given = new NumberSet(records);
  const isNew = (seq: number) => !given.has(seq);
  const isNote = (child: number) => isNew(child) && readable(store, [child]).some(isDisclosureNote);
  return [
    ...reach(given, (seq) => [...store.catalog.children(seq).filter(isNote), ...repliesOn(store, seq).filter(isNew)]),
  ];
}

/** Of what is being erased, the replies to decisions that stay, and the notes of their disclosures. */
export function strandedAmong(store: Reader, records: number[]): number[] {
  const { catalog } = store;
  const replies = records.filter((seq) => catalog.hiddenKind(seq) === "reply");
  if (replies.length === 0) return [];
  const going = new NumberSet(records);
  const stranded = replies.filter((reply) => catalog.cited(reply).some((decision) => !going.has(decision)));
  return stranded.concat(companionsOf(store, stranded));
}
