import { tally } from "../../base/maps.js";
import { meaningfulTerms } from "../search/terms.js";
import { sentencesOf } from "./claims.js";
import { type IndexedFolder, rounded } from "./indexed-folder.js";
import type { Passage } from "./markdown.js";

export interface RelevantNote {
  path: string;
  title: string;
  score: number;
  /** The sentence that matches best. Absent when only the note's name, a heading or code matched. */
  excerpt?: { line: number; text: string };
}

export interface Coverage {
  /** The question's words that no note holds. */
  missing: string[];
  supported: { word: string; notes: number }[];
  /** The share of the question's words that are supported. */
  coverage: number;
  closest: RelevantNote[];
}

const EXCERPT_LENGTH = 400;
const wordSegmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** The words of a text as they were typed, each with its terms, leaving out repeats and words that have no term. */
export function wordsOf(text: string): { word: string; terms: string[] }[] {
  const words = new Map<string, { word: string; terms: string[] }>();
  for (const { segment: word } of wordSegmenter.segment(text)) {
    const terms = meaningfulTerms(word);
    if (terms.length > 0 && !words.has(terms.join())) words.set(terms.join(), { word, terms });
  }
  return [...words.values()];
}

function excerptOf(passages: Passage[], weights: Map<string, number>): RelevantNote["excerpt"] {
  let best: RelevantNote["excerpt"];
  let bestScore = 0;
  for (const { line, text } of sentencesOf(passages)) {
    // In one order, so that two sentences with the same terms get the very same sum.
    const held = [...new Set(meaningfulTerms(text))].filter((term) => weights.has(term)).sort();
    const score = held.reduce((sum, term) => sum + (weights.get(term) ?? 0), 0);
    if (score <= bestScore) continue;
    best = { line, text: text.slice(0, EXCERPT_LENGTH).toWellFormed() };
    bestScore = score;
  }
  // A copy, because a slice of a string keeps the whole note alive.
  return structuredClone(best);
}

export function relevantNotes(indexed: IndexedFolder, query: string, limit: number): RelevantNote[] {
  const terms = meaningfulTerms(query);
  const best = indexed.index.search(terms).slice(0, limit);
  const weights = new Map(Array.from(tally(terms), ([term, times]) => [term, times * indexed.index.rarity(term)]));
  return best.map(({ note, score }) => ({
    path: note.path,
    title: note.title,
    score: rounded(score),
    excerpt: excerptOf(indexed.folder.passagesOf(note), weights),
  }));
}

export function coverageGap(indexed: IndexedFolder, question: string): Coverage {
  const words = wordsOf(question).map(({ word, terms }) => ({ word, notes: indexed.index.countWithAll(terms) }));
  const supported = words.filter(({ notes }) => notes > 0);
  return {
    missing: words.filter(({ notes }) => notes === 0).map(({ word }) => word),
    supported,
    coverage: words.length > 0 ? rounded(supported.length / words.length) : 0,
    closest: relevantNotes(indexed, question, 3),
  };
}
