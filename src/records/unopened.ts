// What the catalog and the index show of a record's status and times. Each answer may only keep too much.

import type { Status } from "../ledger/entry.js";
import type { Corpus } from "../search/corpus.js";
import { DAY_MS } from "../search/document.js";
import type { Reader } from "../store/reader.js";
import { UNDATED } from "./marks.js";
import { hasEnded } from "./model.js";

/** A time, and how many entries had been recorded by then. */
export interface Known {
  time: number;
  size: number;
}

export function knownBy(store: Reader, knownAt?: string): Known {
  if (knownAt === undefined) return { time: store.now(), size: store.size };
  const time = Date.parse(knownAt);
  return { time, size: store.catalog.sizeAt(time) };
}

export function mayHaveStatus({ catalog }: Reader, seq: number, wanted: Status, { time, size }: Known): boolean {
  const logged = catalog.status(seq) as Status;
  const hasChangedSince = (catalog.lastChange(seq) ?? -1) >= size;
  if (logged === wanted || hasChangedSince) return true;
  // A record whose replacement lies in the future is logged as ended, and is still active.
  return wanted === "active" && hasEnded(logged) && (catalog.outline(seq, () => undefined)?.to ?? Infinity) > time;
}

/** From the earliest to the latest that a time can be, in milliseconds. */
export type Span = [number, number];
export const ANY_TIME: Span = [-Infinity, Infinity];

export function validFromSpan({ catalog }: Reader, { marks, validDay, length }: Corpus, seq: number): Span {
  const isIndexed = length[seq] !== 0;
  if (!isIndexed) return ANY_TIME;
  if ((marks[seq] as number) & UNDATED) return [catalog.timeOf(seq), catalog.timeOf(seq)];
  const start = (validDay[seq] as number) * DAY_MS;
  return [start, start + DAY_MS - 1];
}

export const mayHaveBeenTrue = (store: Reader, corpus: Corpus, seq: number, time: number, { size }: Known) =>
  validFromSpan(store, corpus, seq)[0] <= time && mayHaveStatus(store, seq, "active", { time, size });
