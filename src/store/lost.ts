// An entry is lost if a recovery found no key or no ciphertext for it. The recovery's event says which, as ranges.
import { firstPlace } from "../../base/columns.js";

/** Ranges of `seq`, both ends included. */
export type Ranges = [first: number, last: number][];

export const seqsIn = (ranges: Ranges): number[] =>
  ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, offset) => first + offset));

export const countIn = (ranges: Ranges): number => ranges.reduce((count, [first, last]) => count + last - first + 1, 0);

/** `ranges` must be in order. */
export function isIn(ranges: Ranges, seq: number): boolean {
  const range = ranges[firstPlace(ranges.length, (place) => (ranges[place]?.[1] as number) >= seq)];
  return range !== undefined && range[0] <= seq;
}

/** In order, and with no overlap. */
export function unionOf(lists: Ranges[]): Ranges {
  const union: Ranges = [];
  for (const [first, last] of lists.flat().sort(([a], [b]) => a - b)) {
    const previous = union.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else union.push([first, last]);
  }
  return union;
}

export interface RecoveryBody {
  lost: Ranges;
  as_new: boolean;
}

/** `seqs` must be in order. */
export function rangesOf(seqs: number[]): Ranges {
  const ranges: Ranges = [];
  for (const seq of seqs) {
    const last = ranges.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else ranges.push([seq, seq]);
  }
  return ranges;
}
