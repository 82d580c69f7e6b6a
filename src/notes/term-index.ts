import { termKey } from "../search/terms.js";
import type { Note } from "./note.js";
import { Postings, type Span } from "./postings.js";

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
const sizeOf = ({ start, end }: Span) => end - start;

/** Which notes hold which terms: BM25 for a question, and the cosine of TF-IDF vectors between notes. */
export class TermIndex {
  readonly #notes: Note[];
  readonly #postings: Postings;
  /** For each place in the postings, how often that note has that term. */
  readonly #counts: Uint32Array;
  readonly #meanLength: number;
  /** By note, and 0 until it is needed. */
  readonly #norms: Float64Array;
  /** The span of a term begins with its strongest places, once they are needed. */
  readonly #strongest: Uint32Array;

  constructor(notes: Note[]) {
    const total = notes.reduce((sum, note) => sum + note.termCount, 0);
    const counts = notes.map((note) => note.counts);
    this.#notes = notes;
    this.#counts = new Uint32Array(total);
    this.#postings = new Postings(
      notes.map((note) => note.terms),
      (place, note, at) => {
        this.#counts[place] = counts[note]?.[at] ?? 0;
      },
    );
    this.#meanLength = total / notes.length;
    this.#norms = new Float64Array(notes.length);
    this.#strongest = new Uint32Array(total);
  }

  has(note: Note, term: string): boolean {
    return this.#postings.holds(note.number, termKey(term));
  }

  /** How many notes hold every one of the terms. */
  countWithAll(terms: string[]): number {
    const spans = terms.map((term) => this.#spanOf(term)).sort((a, b) => sizeOf(a) - sizeOf(b));
    const hasAll = (note: number) => spans.every((span) => this.#postings.placeOf(note, span) !== undefined);
    return this.#postings.lists.subarray(spans[0]?.start, spans[0]?.end).filter(hasAll).length;
  }

  rarity(term: string): number {
    const count = sizeOf(this.#spanOf(term));
    return Math.log(1 + (this.#notes.length - count + 0.5) / (count + 0.5));
  }

  search(terms: string[]): Match[] {
    const scores = new Map<Note, number>();
    for (const term of new Set(terms)) {
      const rarity = this.rarity(term);
      const { start, end } = this.#spanOf(term);
      for (let place = start; place < end; place++) {
        const [note, count] = [this.#noteAt(place), this.#counts[place] ?? 0];
        const damping = BM25.k1 * (1 - BM25.b + (BM25.b * note.termCount) / this.#meanLength);
        scores.set(note, (scores.get(note) ?? 0) + (rarity * count * (BM25.k1 + 1)) / (count + damping));
      }
    }
    return ranked(scores);
  }

  /** The closest of the notes that `accepts`. The work for one note does not grow with the folder. */
  similar(note: Note, limit: number, accepts: (other: Note) => boolean = () => true): Match[] {
    const vector = this.#vectorOf(note)
      .filter(({ span }) => sizeOf(span) > 1)
      .sort((a, b) => b.weight - a.weight);
    const estimates = new Map<Note, number>();
    for (const { span, weight } of vector.slice(0, TELLING_TERMS)) {
      for (const place of this.#strongestIn(span)) {
        const other = this.#noteAt(place);
        if (other === note || !accepts(other)) continue;
        estimates.set(other, (estimates.get(other) ?? 0) + weight * this.#strengthAt(place, span));
      }
    }
    const weightIn = (other: Note, span: Span) => {
      const place = this.#postings.placeOf(other.number, span);
      return place === undefined ? 0 : this.#weight(this.#counts[place], span);
    };
    const cosine = (other: Note) =>
      vector.reduce((sum, { span, weight }) => sum + weight * weightIn(other, span), 0) /
      (this.#norm(note) * this.#norm(other));
    return ranked(estimates)
      .slice(0, limit + SHORTLIST)
      .map((estimate) => ({ note: estimate.note, score: cosine(estimate.note) }))
      .filter(({ score }) => score >= MIN_SIMILARITY)
      .sort(bestFirst)
      .slice(0, limit);
  }

  #spanOf(term: string): Span {
    return this.#postings.spanOf(termKey(term));
  }

  #noteAt(place: number): Note {
    return this.#notes[this.#postings.lists[place] ?? 0] as Note;
  }

  #weight(count: number | undefined, span: Span): number {
    return count ? (1 + Math.log(count)) * Math.log(1 + this.#notes.length / sizeOf(span)) : 0;
  }

  #vectorOf({ terms, counts }: Note): { span: Span; weight: number }[] {
    return Array.from(terms, (key, at) => {
      const span = this.#postings.spanOf(key);
      return { span, weight: this.#weight(counts[at], span) };
    });
  }

  #norm(note: Note): number {
    this.#norms[note.number] ||= Math.sqrt(this.#vectorOf(note).reduce((sum, { weight }) => sum + weight ** 2, 0));
    return this.#norms[note.number] ?? 0;
  }

  #strengthAt(place: number, span: Span): number {
    return this.#weight(this.#counts[place], span) / this.#norm(this.#noteAt(place));
  }

  #strongestIn(span: Span): Uint32Array {
    const strongest = this.#strongest.subarray(span.start, Math.min(span.end, span.start + NOTES_PER_TERM));
    // A span that gets here has two places or more, and only one of them can be 0.
    if (strongest.some(Boolean)) return strongest;
    const all = Array.from({ length: sizeOf(span) }, (_, offset) => {
      const place = span.start + offset;
      return { place, note: this.#noteAt(place), score: this.#strengthAt(place, span) };
    });
    const best = all.sort(bestFirst).slice(0, NOTES_PER_TERM);
    strongest.set(best.map(({ place }) => place));
    return strongest;
  }
}
