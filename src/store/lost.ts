// An entry is lost if a recovery found no key or no ciphertext for it. The recovery's event says which, as ranges.
import type { Body } from "./bodies.js";

export interface RecoveryBody extends Body {
  /** Ranges of `seq`, both ends included. */
  lost: [first: number, last: number][];
  as_new: boolean;
}

/** `seqs` must be in order. */
export function rangesOf(seqs: number[]): RecoveryBody["lost"] {
  const ranges: RecoveryBody["lost"] = [];
  for (const seq of seqs) {
    const last = ranges.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else ranges.push([seq, seq]);
  }
  return ranges;
}
