import { entryOf } from "../../base/maps.js";
import type { Note } from "./note.js";

export interface Match {
  note: Note;
  score: number;
}

const BM25 = { k1: 1.2, b: 0.75 };
/** Similar notes are sought through a note's most telling terms, among the notes in which each weighs most. */
const TELLING_TERMS = 12;
const NOTES_PER_TERM = 48;
const SHORTLIST = 8;
const MIN_SIMILARITY = 0.1;

const bestFirst = (a: Match, b: Match) => b.score - a.score || (a.note.path < b.note.path ? -1 : 1);
const ranked = (scores: Map<Note, number>) => Array.from(scores, ([note, score]) => ({ note, score })).sort(bestFirst);

/** Which notes hold which terms: BM25 for a question, and the cosine of TF-IDF vectors between notes. */
export class TermIndex {
  readonly #size: number;
  readonly #holders = new Map<string, Note[]>();
  readonly #meanLength: number;
  readonly #norms = new Map<Note, number>();
  readonly #strongest = new Map<string, Match[]>();

  constructor(notes: Note[]) {
    this.#size = notes.length;
    for (const note of notes) {
      for (const term of note.terms.keys()) entryOf(this.#holders, term, () => []).push(note);
    }
    this.#meanLength = notes.reduce((sum, note) => sum + note.terms.size, 0) / notes.length;
  }

  holders(term: string): Note[] {
    return this.#holders.get(term) ?? [];
  }

  rarity(term: string): number {
    const count = this.holders(term).length;
    return Math.log(1 + (this.#size - count + 0.5) / (count + 0.5));
  }

  search(terms: string[]): Match[] {
    const scores = new Map<Note, number>();
    for (const term of new Set(terms)) {
      const rarity = this.rarity(term);
      for (const note of this.holders(term)) {
        const count = note.terms.get(term) ?? 0;
        const damping = BM25.k1 * (1 - BM25.b + (BM25.b * note.terms.size) / this.#meanLength);
        scores.set(note, (scores.get(note) ?? 0) + (rarity * count * (BM25.k1 + 1)) / (count + damping));
      }
    }
    return ranked(scores);
  }

  /** The closest of the notes that `accepts`. The work for one note does not grow with the folder. */
  similar(note: Note, limit: number, accepts: (other: Note) => boolean = () => true): Match[] {
    const vector = Array.from(note.terms.keys(), (term) => ({ term, weight: this.#weight(note, term) }))
      .filter(({ term }) => this.holders(term).length > 1)
      .sort((a, b) => b.weight - a.weight);
    const estimates = new Map<Note, number>();
    for (const { term, weight } of vector.slice(0, TELLING_TERMS)) {
      for (const { note: other, score } of this.#strongestIn(term)) {
        if (other !== note && accepts(other)) estimates.set(other, (estimates.get(other) ?? 0) + weight * score);
      }
    }
    const cosine = (other: Note) =>
      vector.reduce((sum, { term, weight }) => sum + weight * this.#weight(other, term), 0) /
      (this.#norm(note) * this.#norm(other));
    return ranked(estimates)
      .slice(0, limit + SHORTLIST)
      .map((estimate) => ({ note: estimate.note, score: cosine(estimate.note) }))
      .filter(({ score }) => score >= MIN_SIMILARITY)
      .sort(bestFirst)
      .slice(0, limit);
  }

  #weight(note: Note, term: string): number {
    const count = note.terms.get(term);
    return count ? (1 + Math.log(count)) * Math.log(1 + this.#size / this.holders(term).length) : 0;
  }

  #norm(note: Note): number {
    return entryOf(this.#norms, note, () =>
      Math.sqrt([...note.terms.keys()].reduce((sum, term) => sum + this.#weight(note, term) ** 2, 0)),
    );
  }

  #strongestIn(term: string): Match[] {
    return entryOf(this.#strongest, term, () => {
      const all = this.holders(term).map((note) => ({ note, score: this.#weight(note, term) / this.#norm(note) }));
      return all.sort(bestFirst).slice(0, NOTES_PER_TERM);
    });
  }
}
