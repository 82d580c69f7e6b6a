// What rules a match out before it is opened. A sieve may keep too much, and the opened record decides.

import type { Reading } from "../records/context.js";
import { knownBy, mayHaveBeenTrue, mayHaveStatus } from "../records/unopened.js";
import { selectionFor, sieveFor } from "../records/where-index.js";
import type { Haystack } from "../search/haystack.js";
import { mayAnswerFor, type Query, sharesOf } from "../search/query.js";
import type { Similarities } from "../search/relevance.js";
import { allOf, type Selection } from "../search/selection.js";
import { mayPassGate } from "../trust/may-pass.js";
import { peersIn, type SearchArea } from "./haystack.js";
import type { RecallRequest } from "./input.js";

type Sieve = (seq: number) => boolean;

const everyOf =
  (sieves: Sieve[]): Sieve =>
  (seq) =>
    sieves.every((mayPass) => mayPass(seq));

/** False of a record that `eligibility` would turn away. */
export function eligibilitySieve(
  context: Reading,
  { where, asOf, knownAt, influenceOnly }: RecallRequest,
  area: SearchArea,
  { corpus }: Haystack,
  { among, revived }: { among?: Selection | undefined; revived?: number | undefined },
): Sieve {
  const { store } = context;
  const known = knownBy(store, knownAt);
  const sieves: Sieve[] = [];
  const terms = allOf(among, ...(where ? selectionFor(where).all : []));
  if (terms.all.length > 0) {
    const hasTerms = new Uint8Array(corpus.size);
    corpus.each(allOf(peersIn(area), terms), 0, area.size, (seq) => {
      hasTerms[seq] = 1;
    });
    sieves.push((seq) => hasTerms[seq] === 1);
  }
  const time = asOf === undefined ? undefined : Date.parse(asOf);
  const mayHold = (seq: number) =>
    time === undefined ? mayHaveStatus(store, seq, "active", known) : mayHaveBeenTrue(store, corpus, seq, time, known);
  sieves.push((seq) => seq === revived || mayHold(seq));
  if (where) sieves.push(sieveFor(context, where, known));
  if (influenceOnly) sieves.push(mayPassGate(context, peersIn(area)));
  return everyOf(sieves);
}

/** The parts of INV-2041 are not enough: INV-2014 has one of them. */
export function namesToGateBy({ names }: Query) {
  const identifiers = names.filter(({ role }) => role === "identifier");
  return identifiers.length > 0 ? identifiers : names;
}

/** False of a record that `nameGate` or `minRelevance` would turn away. */
export function precisionSieve(
  { nameGate, minRelevance }: RecallRequest,
  query: Query,
  haystack: Haystack,
  similarities: Similarities | undefined,
): Sieve {
  const sieves: Sieve[] = [];
  if (nameGate && query.names.length > 0) sieves.push(mayAnswerFor(query, haystack, namesToGateBy(query)));
  if (minRelevance) {
    const shareOf = sharesOf(query, haystack);
    sieves.push((seq) => Math.max(shareOf(seq), similarities?.[seq] || 0) >= minRelevance);
  }
  return everyOf(sieves);
}
