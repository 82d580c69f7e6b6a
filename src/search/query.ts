import { entryOf } from "../../base/maps.js";
import { MONTHS, periodsIn } from "./dates.js";
import type { Haystack, Occurrences } from "./haystack.js";
import { fold, type Term, termsOf } from "./terms.js";
import { LONG_NAME, lookupKey, nameKey, pushKeys } from "./text-keys.js";

export interface QueryTerm extends Term {
  /** Its rarity in the haystack, lowered if it is only a guess at what was meant. */
  weight: number;
  frequency: number;
  occurrences: Occurrences;
  /** The keys of the query's own terms that it answers for: itself, or those of which it is an alias or respelling. */
  standsFor: number[];
}

/** Two phrases that mean the same. */
export type Synonyms = [Term[], Term[]];

export interface QueryOptions {
  now: number;
  /** Gives at least those that some terms lead to, directly or through others. */
  synonymsOf?(terms: Term[]): Synonyms[];
  fuzzy?: boolean | undefined;
}

const MAX_TERMS = 128;
const MAX_TERM_CHARACTERS = 4;
const CHARACTER_WEIGHT = 0.5;
const FUZZY = { weight: 0.7, minLength: 4, maxLength: 24, maxWords: 8 };
const ALPHABETS = ["abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщъыьэюя", "αβγδεζηθικλμνξοπρστυφχψω"];
/** A capital inside a sentence, or a word that stands alone or owns something, from its first capital on. */
const NAME = /(?<=[\p{L}\d,] ["“(]?)\p{Lu}\p{L}+|\p{Lu}(?<!\p{Lu}\p{L}+?)\p{L}+(?=['’]s\b)|^\p{Lu}\p{L}+$/gu;
const CALENDAR = new Set([...MONTHS, ..."monday tuesday wednesday thursday friday saturday sunday".split(" ")]);
const HAN_GRAMMAR = /[的了是在我你他她它们吗呢吧和与有也都就不这那私什么]/;

const keysOf = (terms: readonly Term[]) => new Set(terms.map(({ key }) => key));
const weightOf = (terms: QueryTerm[]) => terms.reduce((sum, { weight }) => sum + weight, 0);

/** Characters that stand as words here. Only queries use the segmenter, as its dictionary varies between Node versions. */
function loneCharacters(text: string): Set<string> {
  const segments = new Intl.Segmenter("zh", { granularity: "word" }).segment(text.slice(0, 2000));
  return new Set(Array.from(segments, ({ segment }) => segment));
}

const distinctTerms = (text: string) => [...new Map(termsOf(text).map((term) => [term.key, term])).values()];

/** A few terms, of which at least one is among a phrase's `contentTerms` on any version of Node. */
export function tellingTerms(text: string): Term[] {
  const all = distinctTerms(text);
  const last = all.findLast(({ role }) => role === "word" || role === "identifier");
  return last ? [last] : all;
}

/** The terms of a phrase that are worth searching for. */
export function contentTerms(text: string, keep: ReadonlySet<number> = new Set()): Term[] {
  const all = distinctTerms(text);
  const characters = all.filter(({ role }) => role === "character").map((term) => term.text);
  // In a sentence any character may be a word. A short query is a name or a term, and 北京 should not find 东京.
  const lone =
    characters.length > 0 && characters.length <= MAX_TERM_CHARACTERS ? loneCharacters(text) : new Set(characters);
  const content = all.filter((term) =>
    term.role === "character"
      ? lone.has(term.text) && !HAN_GRAMMAR.test(term.text)
      : term.role !== "stop" || keep.has(term.key),
  );
  return content.length > 0 ? content : all;
}

function oneEditAway(word: string): string[] {
  const alphabet = [...(ALPHABETS.find((letters) => letters.includes(word.charAt(0))) ?? "")];
  return [...word, ""].flatMap((_, cut) => {
    const [head, rest] = [word.slice(0, cut), word.slice(cut)];
    const swapped = head + rest.charAt(1) + rest.charAt(0) + rest.slice(2);
    const lettered = alphabet.flatMap((letter) => [head + letter + rest, head + letter + rest.slice(1)]);
    return [head + rest.slice(1), swapped, ...lettered];
  });
}

const mayBeMisspelt = ({ frequency, role, word }: QueryTerm) =>
  frequency === 0 &&
  role === "word" &&
  word.length >= FUZZY.minLength &&
  word.length <= FUZZY.maxLength &&
  !/\d/.test(word);

export function parseQuery(text: string, haystack: Haystack, { now, synonymsOf = () => [], fuzzy }: QueryOptions) {
  const terms = new Map<number, QueryTerm>();
  const add = (term: Term, standsFor: number[], share = 1) => {
    if (terms.has(term.key)) return;
    const occurrences = haystack.occurrences(term.key);
    const frequency = occurrences.seqs.length;
    terms.set(term.key, { ...term, occurrences, frequency, standsFor, weight: share * haystack.rarity(frequency) });
  };

  // Will, IT and US are stop words only in lower case.
  const spaced = text.trim().replace(/\s+/g, " ");
  const named = keysOf(termsOf((spaced.match(NAME) ?? []).join(" ")).filter(({ word }) => word.length > 1));
  for (const term of contentTerms(text, named)) add(term, [term.key], term.role === "character" ? CHARACTER_WEIGHT : 1);
  const asked = [...terms.values()];

  for (const { word, key } of fuzzy ? asked.filter(mayBeMisspelt).slice(0, FUZZY.maxWords) : []) {
    for (const term of termsOf(oneEditAway(word).join(" "))) if (term.role === "word") add(term, [key], FUZZY.weight);
  }

  // Until nothing is added, so that a thing renamed twice is found by its first name.
  const directed = synonymsOf([...terms.values()]).flatMap(([one, other]): Synonyms[] => [
    [one, other],
    [other, one],
  ]);
  const isIn = ({ key }: Term) => terms.has(key);
  for (let size = 0; size < terms.size; ) {
    size = terms.size;
    for (const [from, to] of directed) {
      if (from.length === 0 || !from.every(isIn) || to.every(isIn)) continue;
      const standsFor = [...new Set(from.flatMap(({ key }) => terms.get(key)?.standsFor ?? []))];
      for (const term of to) add(term, standsFor);
    }
  }

  const found = [...terms.values()].filter(({ frequency }) => frequency > 0);
  const names = asked.filter(({ key, role, word }) => role === "identifier" || (named.has(key) && !CALENDAR.has(word)));
  const answered = new Set(found.flatMap(({ standsFor }) => standsFor));
  const isUnknown = ({ key, text }: Term) =>
    !answered.has(key) && haystack.occurrences(nameKey(text)).seqs.length === 0;
  const searched = found.sort((a, b) => a.frequency - b.frequency).slice(0, MAX_TERMS);
  return {
    terms: searched,
    /** The query's own terms, found or not. */
    asked,
    weight: weightOf(asked),
    /** Both of those by their keys, so that a text is covered at the cost of its own terms. */
    byKey: new Map([...new Set([...asked, ...searched])].map((term, place) => [term.key, { term, place }])),
    /** Those of its own that are written like names or identifiers. */
    names,
    /** One of them is in no record of the haystack, as a word, a subject or a source. */
    hasUnknownName: names.slice(0, MAX_TERMS).some(isUnknown),
    periods: periodsIn(fold(spaced), now),
  };
}

export type Query = ReturnType<typeof parseQuery>;

/** Gives the terms that answer for one of the query's own. */
function answersIn({ byKey }: Query): (asked: QueryTerm) => QueryTerm[] {
  const answers = new Map<number, QueryTerm[]>();
  for (const { term } of byKey.values()) for (const key of term.standsFor) entryOf(answers, key, () => []).push(term);
  return ({ key }) => answers.get(key) ?? [];
}

/** Gives the `share` of `coverage` for a document of the haystack, unopened. */
export function sharesOf(query: Query, haystack: Haystack): (seq: number) => number {
  const answersFor = answersIn(query);
  // By a document's place: the weight that it answers for, and the last of the query's terms to have counted.
  const [weights, counted] = [new Float64Array(haystack.count), new Int32Array(haystack.count).fill(-1)];
  for (const [number, asked] of query.asked.entries()) {
    for (const { occurrences } of answersFor(asked)) {
      for (const seq of occurrences.seqs) {
        const place = haystack.placeOf(seq);
        if (counted[place] !== number) (weights[place] as number) += asked.weight;
        counted[place] = number;
      }
    }
  }
  return (seq) => (weights[haystack.placeOf(seq)] as number) / (query.weight || 1);
}

/** False of a document of the haystack whose text, subject and source answer for none of some of the query's own terms. */
export function mayAnswerFor(query: Query, haystack: Haystack, asked: QueryTerm[]): (seq: number) => boolean {
  const answers = new Uint8Array(haystack.count);
  const mark = ({ seqs }: Occurrences) => {
    for (const seq of seqs) answers[haystack.placeOf(seq)] = 1;
  };
  mark(haystack.occurrences(lookupKey(LONG_NAME)));
  for (const { text, occurrences } of new Set(asked.flatMap(answersIn(query)))) {
    mark(occurrences);
    mark(haystack.occurrences(nameKey(text)));
  }
  return (seq) => answers[haystack.placeOf(seq)] === 1;
}

/** The query's terms that a text holds, and the share of the query's weight that they answer for. */
export function coverage(query: Query, text: string): { matched: QueryTerm[]; share: number; answered: Set<number> } {
  const termsWith = (keys: Set<number>) =>
    [...keys]
      .flatMap((key) => query.byKey.get(key) ?? [])
      .sort((a, b) => a.place - b.place)
      .map(({ term }) => term);
  const present: number[] = [];
  pushKeys(text, present);
  const matched = termsWith(new Set(present));
  const answered = new Set(matched.flatMap(({ standsFor }) => standsFor));
  const share = weightOf(termsWith(answered)) / (query.weight || 1);
  return { matched, share, answered };
}
