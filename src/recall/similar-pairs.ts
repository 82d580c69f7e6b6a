// Finds the pairs of records that could contradict each other. It keeps numbers alone, so that a large store fits.

import { grown } from "../../base/columns.js";
import { entryOf } from "../../base/maps.js";
import type { StoredRecord } from "../records/model.js";
import { areSimilar, wordingOf } from "../records/versions/clash.js";

/** How many of the records that share a word a text is compared with. It keeps the work linear. */
export const NEIGHBOURS_BY_WORD = 50;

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
  private size = 1;

  /** Takes a record in. Returns the earlier ones that share one of its rarer words, as any similar text must. */
  add({ seq, body }: StoredRecord) {
    const words = [...wordingOf(body.text).words].map((text) => this.wordOf(`${body.scope}\0${text}`));
    const subject = this.subjectOf(body.subject);
    const isKeyed = body.key === undefined ? 0 : 1;
    const own = new Set(words.map(({ number }) => number));

    const rarer = words.toSorted((a, b) => a.count - b.count).slice(0, Math.floor(words.length / 2) + 1);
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
    const neighbours = [...places].map((place) => {
      const theirs = this.wordLists.subarray(this.cell(place - 1, WORDS_END), this.cell(place, WORDS_END));
      const common = theirs.reduce((count, number) => count + Number(own.has(number)), 0);
      // Similar: it shares enough words for `clashBetween` to find anything.
      return { seq: this.cell(place, SEQ), isSimilar: areSimilar(common, theirs.length, own.size) };
    });

    const start = this.cell(this.size - 1, WORDS_END);
    this.wordLists = grown(this.wordLists, start + own.size);
    this.wordLists.set([...own], start);
    this.rows = grown(this.rows, (this.size + 1) * ROW);
    this.rows.set([seq, subject, isKeyed, start + own.size], this.size * ROW);
    for (const word of words) {
      word.count++;
      word.newest.push(this.size);
      if (word.newest.length > NEIGHBOURS_BY_WORD) word.newest.shift();
    }
    this.size++;
    return neighbours;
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
