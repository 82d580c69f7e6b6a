import { grown } from "../../base/columns.js";
import { closeness } from "./dates.js";
import type { Haystack } from "./haystack.js";
import type { Query, QueryTerm } from "./query.js";
import { nameKey } from "./text-keys.js";

/** How much each signal counts, as a multiple of its usual share. 0 turns one off. */
export const USUAL_WEIGHTS = { neighbours: 1, session: 1, date: 1, speaker: 1, meaning: 1 };
type Weights = typeof USUAL_WEIGHTS;

/** relevance = (words + session + date + meaning) × speaker */
export interface RelevanceParts {
  /** BM25, where a word in a neighbouring turn counts as part of an occurrence. */
  words: number;
  /** How well the whole session matches. */
  session: number;
  date: number;
  meaning: number;
  speaker: number;
}

/** Cosines to the query, by `seq`. NaN where a document has no vector, or lies outside the haystack. */
export type Similarities = Float32Array;

const K1 = 0.9;
const B = 0.5;
/** What a word lends to the turns around it. An answer seldom repeats its question's words, so it gets the most. */
const LENT = { answer: 0.7, next: 0.2, secondNext: 0.3, previous: 0.3, secondPrevious: 0.15 };
const SESSION = { share: 0.5, halfAt: 1.5 };
const DATE_SHARE = 2;
const SPEAKER_BOOST = 0.5;
/** The closest vector adds as much as the best score by words. In a session, this much of that comes from the turns beside. */
const MEANING_FROM_NEIGHBOURS = 0.3;

/** Sums by number, which remember where they were touched so that reading and clearing them cost no more than filling. */
class Tally {
  values = new Float64Array(0);
  touched = new Int32Array(0);
  count = 0;

  reset(size: number): void {
    for (let index = 0; index < this.count; index++) this.values[this.touched[index] as number] = 0;
    this.count = 0;
    this.values = grown(this.values, size);
    this.touched = grown(this.touched, size);
  }

  /** `amount` must be positive. */
  add(number: number, amount: number): void {
    const before = this.values[number] as number;
    if (before === 0) this.touched[this.count++] = number;
    this.values[number] = before + amount;
  }
}

// Scratch space as large as the log, shared by all searches. Each is synchronous and copies its results out.
const words = new Tally();
const occurrences = new Tally();
const sessionOccurrences = new Tally();
const sessions = new Tally();
const named = new Tally();

/** Makes a document a match without moving its score. */
const TRACE = 1e-12;

const sessionShare = (count: number) => (SESSION.share * count) / (count + SESSION.halfAt);

function scoreTerm(haystack: Haystack, { occurrences: { seqs, counts }, weight }: QueryTerm, weights: Weights): void {
  const { corpus, member, meanLength } = haystack;
  const { length, asks, session } = corpus;
  occurrences.reset(corpus.size);
  sessionOccurrences.reset(corpus.sessions);
  const lend = (seq: number, amount: number) => {
    if (member[seq] === 1) occurrences.add(seq, amount);
  };
  for (let index = 0; index < seqs.length; index++) {
    const seq = seqs[index] as number;
    const count = counts[index] as number;
    const amount = count / (1 - B + (B * (length[seq] as number)) / meanLength);
    if (session[seq] === 0) {
      // It is a session of its own, or any turn of a conversation would outrank it.
      words.add(seq, weight * ((amount * (K1 + 1)) / (amount + K1) + weights.session * sessionShare(count)));
      continue;
    }
    occurrences.add(seq, amount);
    sessionOccurrences.add(session[seq] as number, count);
    const lent = amount * weights.neighbours;
    if (lent === 0) continue;
    const next = haystack.after(seq);
    const previous = haystack.before(seq);
    lend(next, lent * (asks[seq] ? LENT.answer : LENT.next));
    lend(haystack.after(next), lent * LENT.secondNext);
    lend(previous, lent * LENT.previous);
    lend(haystack.before(previous), lent * LENT.secondPrevious);
  }
  for (let index = 0; index < occurrences.count; index++) {
    const seq = occurrences.touched[index] as number;
    const amount = occurrences.values[seq] as number;
    words.add(seq, (weight * amount * (K1 + 1)) / (amount + K1));
  }
  for (let index = 0; index < sessionOccurrences.count; index++) {
    const number = sessionOccurrences.touched[index] as number;
    sessions.add(number, weight * sessionShare(sessionOccurrences.values[number] as number));
  }
}

/** A period counts like a word that is as rare as the records from it. */
function dateScores(haystack: Haystack, { periods }: Query, weight: number): (seq: number) => number {
  if (periods.length === 0 || weight === 0) return () => 0;
  const { validDay } = haystack.corpus;
  const byDay = new Map<number, number>();
  const near = (seq: number) => {
    const day = validDay[seq] as number;
    if (!byDay.has(day)) byDay.set(day, closeness(periods, day));
    return byDay.get(day) ?? 0;
  };
  // A date alone finds a record if it is a single day, or if the query's words found nothing.
  const findsAlone = words.count === 0 || periods.every(({ first, last }) => first === last);
  let frequency = 0;
  let [day, share] = [NaN, 0];
  for (const seq of haystack.seqs) {
    if (validDay[seq] !== day) [day, share] = [validDay[seq] as number, near(seq)];
    frequency += share;
    if (findsAlone && share === 1 && words.values[seq] === 0) words.add(seq, TRACE);
  }
  const full = weight * DATE_SHARE * haystack.rarity(frequency);
  return (seq) => full * near(seq);
}

/** Models differ in the range of their cosines, so each query's are stretched from its farthest to its closest. */
function meaningScores(
  haystack: Haystack,
  cosines: Similarities | undefined,
  weights: Weights,
): (seq: number) => number {
  if (!cosines || weights.meaning === 0) return () => 0;
  const { seqs, corpus } = haystack;
  let best = 1;
  for (let index = 0; index < words.count; index++)
    best = Math.max(best, words.values[words.touched[index] as number] as number);
  let [low, high, count] = [Infinity, 0, 0];
  for (const seq of seqs) {
    const cosine = cosines[seq] as number;
    if (Number.isNaN(cosine)) continue;
    low = Math.min(low, cosine);
    high = Math.max(high, cosine);
    count++;
  }
  // A few cosines say little of the model's range, so the floor starts at 0 and nears the lowest as they grow in number.
  const floor = Math.max(0, low) * (count / (count + 10));
  for (const seq of seqs) {
    if ((cosines[seq] as number) > floor && words.values[seq] === 0) words.add(seq, TRACE);
  }
  const own = (seq: number) =>
    (cosines[seq] as number) > floor ? (((cosines[seq] as number) - floor) / (high - floor)) ** 2 : 0;
  const { session } = corpus;
  const lent = Math.min(1, weights.neighbours * MEANING_FROM_NEIGHBOURS);
  const withNeighbours = (seq: number) =>
    (1 - lent) * own(seq) + lent * Math.max(own(haystack.before(seq)), own(haystack.after(seq)));
  return (seq) => weights.meaning * best * (session[seq] === 0 ? own(seq) : withNeighbours(seq));
}

/** Scores every document of the haystack that the query touches. Nothing is pruned, so the order is exact. */
export function match(haystack: Haystack, query: Query, weights: Weights, similarities?: Similarities) {
  const { corpus } = haystack;
  words.reset(corpus.size);
  named.reset(corpus.size);
  sessions.reset(corpus.sessions);
  for (const term of query.terms) scoreTerm(haystack, term, weights);
  // The asked terms too, because a subject's name is often in no text.
  for (const { text } of new Set([...query.terms, ...query.asked])) {
    for (const seq of haystack.occurrences(nameKey(text)).seqs) named.add(seq, 1);
  }
  const date = dateScores(haystack, query, weights.date);
  const meaning = meaningScores(haystack, similarities, weights);

  const seqs = words.touched.slice(0, words.count);
  const relevance = new Float64Array(seqs.length);
  const byWords = new Float64Array(seqs.length);
  const isNamed = new Uint8Array(seqs.length);
  const bySession = new Float64Array(seqs.length);
  const speaker = (index: number) => 1 + (isNamed[index] as number) * weights.speaker * SPEAKER_BOOST;
  for (let index = 0; index < seqs.length; index++) {
    const seq = seqs[index] as number;
    byWords[index] = words.values[seq] as number;
    isNamed[index] = named.values[seq] === 0 ? 0 : 1;
    bySession[index] = weights.session * (sessions.values[corpus.session[seq] as number] as number);
    relevance[index] =
      ((byWords[index] as number) + (bySession[index] as number) + date(seq) + meaning(seq)) * speaker(index);
  }
  const parts = (index: number): RelevanceParts => {
    const seq = seqs[index] as number;
    const own = byWords[index] === TRACE ? 0 : (byWords[index] as number);
    return {
      words: own,
      session: bySession[index] as number,
      date: date(seq),
      meaning: meaning(seq),
      speaker: speaker(index),
    };
  };
  return { seqs, relevance, parts };
}
