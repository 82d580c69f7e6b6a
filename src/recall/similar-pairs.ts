// Finds the pairs of records that could contradict each other. It keeps numbers alone, so that a large store fits.

import { grown } from "../../base/columns.js";
import { entryOf } from "../../base/maps.js";
import type { StoredRecord } from "../records/model.js";
import { areSimilar, type Wording } from "../records/versions/clash.js";
import { termKey } from "../search/terms.js";
import { MAX_CLAIM_LENGTH } from "./conflicts.js";
import { mayClash, type Sketch, sampledWords, sketchOf } from "./sketch.js";

/** How many of the records that share a word a text is compared with. It keeps the work linear. */
export const NEIGHBOURS_BY_WORD = 50;

/** Texts made from one template have nearly one sample, and only their rare words tell them apart. */
const RARE_WORDS = 16;
const COUNTERS = 2 ** 22;

interface Word {
  number: number;
  /** How many records have it, and the places of the newest of them. */
  count: number;
  newest: number[];
}

const ROW = 4;
const [SEQ, SUBJECT, IS_KEYED, WORDS_END] = [0, 1, 2, 3];

export class SimilarPairs {
  private readonly words = new Map<string, Word>();
  /** Numbered from 1, as 0 stands for no subject. */
  private readonly subjects = new Map<string, number>();
  /** Row 0 is empty, so that each record's words start where those of the row before end. */
  private rows = new Int32Array(ROW);
  private wordLists = new Int32Array(0);
  /** Of the long texts, by their places. Only a sample of their words is listed, and a few rare ones. */
  private readonly sketches = new Map<number, Sketch>();
  /** By a word's hash: how many of the sampled texts have had it, up to `NEIGHBOURS_BY_WORD`. */
  private sampledHolders: Uint8Array | undefined;
  private size = 1;

  /** Takes a record in. Returns the earlier ones that share one of its rarer words, as any similar text must. */
  add({ seq, body }: StoredRecord, wording: Wording) {
    const nameOf = (word: string) => `${body.scope}\0${word}`;
    let sketch = body.text.length > MAX_CLAIM_LENGTH ? sketchOf(wording) : undefined;
    if (sketch) this.sketches.set(this.size, sketch);
    const names = Array.from(wording.words, nameOf);
    const sample = sketch ? sampledWords(wording, sketch).map(nameOf) : names;
    const isSample = sample.length < names.length;
    const listed = isSample ? [...new Set([...sample, ...this.countAndPickRarest(names)])] : names;
    const words = listed.map((name) => this.wordOf(name));
    const subject = this.subjectOf(body.subject);
    const isKeyed = body.key === undefined ? 0 : 1;
    const known = isSample ? names.flatMap((name) => this.words.get(name) ?? []) : words;
    const own = new Set(known.map(({ number }) => number));

    const rarer = isSample
      ? known
      : words.toSorted((a, b) => a.count - b.count).slice(0, Math.floor(words.length / 2) + 1);
    const places = new Set<number>();
    for (const { newest } of rarer) {
      for (const place of newest.toReversed()) {
        // As `mayConflict` decides.
        const other = this.cell(place, SUBJECT);
        const mayShareSubject = other === subject || other === 0 || subject === 0;
        const areBothKeyed = isKeyed && this.cell(place, IS_KEYED);
        if (mayShareSubject && !areBothKeyed) places.add(place);
      }
    }
    const isSimilarTo = (place: number) => {
      const theirSketch = this.sketches.get(place);
      if (theirSketch) {
        sketch ??= sketchOf(wording);
        return mayClash(theirSketch, sketch);
      }
      const theirs = this.wordLists.subarray(this.cell(place - 1, WORDS_END), this.cell(place, WORDS_END));
      const common = theirs.reduce((count, number) => count + Number(own.has(number)), 0);
      return areSimilar(common, theirs.length, wording.words.size);
    };
    // Similar: `clashBetween` could find something.
    const neighbours = [...places].map((place) => ({ seq: this.cell(place, SEQ), isSimilar: isSimilarTo(place) }));

    const start = this.cell(this.size - 1, WORDS_END);
    this.wordLists = grown(this.wordLists, start + words.length);
    this.wordLists.set(
      words.map(({ number }) => number),
      start,
    );
    this.rows = grown(this.rows, (this.size + 1) * ROW);
    this.rows.set([seq, subject, isKeyed, start + words.length], this.size * ROW);
    for (const word of words) {
      // If a sample counted, the rarer words of a later text would be just those that it left out.
      if (!isSample) word.count++;
      word.newest.push(this.size);
      if (word.newest.length > NEIGHBOURS_BY_WORD) word.newest.shift();
    }
    this.size++;
    return neighbours;
  }

  /** A word is picked by too few texts for any of them to drop out of its `newest`. */
  private countAndPickRarest(names: string[]): string[] {
    this.sampledHolders ??= new Uint8Array(COUNTERS);
    const byHolders: string[][] = Array.from({ length: NEIGHBOURS_BY_WORD }, () => []);
    for (const name of names) {
      const counter = termKey(name) % COUNTERS;
      const holders = this.sampledHolders[counter] as number;
      if (holders === NEIGHBOURS_BY_WORD) continue;
      byHolders[holders]?.push(name);
      this.sampledHolders[counter] = holders + 1;
    }
    return byHolders.flat().slice(0, RARE_WORDS);
  }

  private cell(place: number, column: number): number {
    return this.rows[place * ROW + column] as number;
  }

  private wordOf(name: string): Word {
    return entryOf(this.words, name, () => ({ number: this.words.size, count: 0, newest: [] }));
  }

  private subjectOf(name: string | undefined): number {
    return name === undefined ? 0 : entryOf(this.subjects, name, () => this.subjects.size + 1);
  }
}
