import { grown } from "./columns.js";

/** So that a word stays a small integer, which V8 stores without a box. */
const WORD_BITS = 30;

/**
 * A set of whole numbers from 0, in the order of their adding. As with a Set, a loop over it reaches what is added
 * meanwhile. Numbers that lie close together, as those of a log's entries do, take a quarter of a Set's memory.
 */
export class NumberSet implements Iterable<number> {
  size = 0;
  private added = new Int32Array(0);
  private readonly words = new Map<number, number>();

  constructor(...lists: Iterable<number>[]) {
    for (const list of lists) for (const number of list) this.add(number);
  }

  has(number: number): boolean {
    return ((this.words.get(wordOf(number)) ?? 0) & bitOf(number)) !== 0;
  }

  add(number: number): void {
    if (this.has(number)) return;
    this.words.set(wordOf(number), (this.words.get(wordOf(number)) ?? 0) | bitOf(number));
    this.added = grown(this.added, this.size + 1);
    this.added[this.size++] = number;
  }

  filter(isKept: (number: number) => boolean): number[] {
    const kept = [];
    for (const number of this) if (isKept(number)) kept.push(number);
    return kept;
  }

  *[Symbol.iterator](): Iterator<number> {
    for (let place = 0; place < this.size; place++) yield this.added[place] as number;
  }
}

const wordOf = (number: number) => Math.floor(number / WORD_BITS);
const bitOf = (number: number) => 1 << (number - wordOf(number) * WORD_BITS);
