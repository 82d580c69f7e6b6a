// Which records the gate could let through, as far as can be told without opening them.

import { firstPlace } from "../../base/columns.js";
import type { Reading } from "../records/context.js";
import { claimHashIn, HAS_SOURCE, SUPERSEDES } from "../records/marks.js";
import { mayHaveStanding } from "../records/modulation.js";
import type { Selection } from "../search/selection.js";
import { WITNESSES_NEEDED } from "./gate.js";

/**
 * False of a record that has earned nothing, and in which `possibleWitnesses` would find too few. `peers` must select
 * all that have the scope and subject of any record asked about.
 */
export function mayPassGate({ store, index }: Reading, peers: Selection): (seq: number) => boolean {
  const { catalog } = store;
  const corpus = index.corpus(store);
  const { marks, traits } = corpus;
  const claims: number[] = [];
  corpus.each(peers, 0, corpus.size, (seq) => {
    if ((marks[seq] as number) & HAS_SOURCE) claims.push(claimHashIn(marks[seq] as number));
  });
  const sourcedClaims = new Int32Array(claims).sort();
  const isRepeated = (own: number) => {
    const claim = claimHashIn(own);
    const first = firstPlace(sourcedClaims.length, (place) => (sourcedClaims[place] as number) >= claim);
    // It is no witness to itself.
    return sourcedClaims[first + WITNESSES_NEEDED - (own & HAS_SOURCE ? 0 : 1)] === claim;
  };
  return (seq) =>
    catalog.lastChange(seq) !== undefined ||
    mayHaveStanding(traits[seq] as number) ||
    ((marks[seq] as number) & SUPERSEDES) !== 0 ||
    isRepeated(marks[seq] as number) ||
    catalog.parents(seq).length > 0;
}
