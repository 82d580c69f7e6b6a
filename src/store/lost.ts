// An entry is lost if a recovery found no key or no ciphertext for it. The recovery's event says which, as ranges.

/** Ranges of `seq`, both ends included. */
export type Ranges = [first: number, last: number][];

export const seqsIn = (ranges: Ranges): number[] =>
  ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, offset) => first + offset));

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
