import { grown } from "../../base/columns.js";
import { COUNT_BITS, MAX_COUNT, type Segment } from "./segment.js";
import { lookupKey } from "./text-keys.js";

export interface Occurrences {
  seqs: Int32Array;
  /** How often the term occurs in each. */
  counts: Uint8Array;
}

/**
 * The segments as one whole, with each document's facts in columns by `seq`. Entry 0 is the genesis and never a
 * document, so 0 stands for "none" in the columns that link documents.
 */
export class Corpus {
  size = 0;
  private segments: readonly Segment[] = [];
  length = new Uint16Array(0);
  asks = new Uint8Array(0);
  traits = new Uint16Array(0);
  validDay = new Int32Array(0);
  recordedSecond = new Uint32Array(0);
  /** Sessions are numbered from 1. */
  session = new Int32Array(0);
  /** The turns before and after, in the same session. */
  previous = new Int32Array(0);
  next = new Int32Array(0);
  private readonly sessionNumbers = new Map<number, number>();
  private readonly lastTurns = [0];

  get sessions(): number {
    return this.lastTurns.length;
  }

  /** Takes in the documents appended since the last call. */
  extend(segments: readonly Segment[], size: number): void {
    this.segments = segments;
    if (size === this.size) return;
    this.length = grown(this.length, size);
    this.asks = grown(this.asks, size);
    this.traits = grown(this.traits, size);
    this.validDay = grown(this.validDay, size);
    this.recordedSecond = grown(this.recordedSecond, size);
    this.session = grown(this.session, size);
    this.previous = grown(this.previous, size);
    this.next = grown(this.next, size);
    for (const segment of segments) {
      if (segment.size > 0 && segment.seq(segment.size - 1) >= this.size) this.takeIn(segment);
    }
    this.size = size;
  }

  /** Takes back the documents from `size` on. */
  truncate(size: number): void {
    for (let seq = this.size - 1; seq >= size; seq--) {
      const [session, before] = [this.session[seq] as number, this.previous[seq] as number];
      if (session === 0) continue;
      this.lastTurns[session] = before;
      this.next[before] = 0;
    }
    const { length, asks, traits, validDay, recordedSecond, session, previous } = this;
    for (const column of [length, asks, traits, validDay, recordedSecond, session, previous]) {
      column.fill(0, size, this.size);
    }
    this.size = Math.min(this.size, size);
  }

  private takeIn(segment: Segment): void {
    for (let place = 0; place < segment.size; place++) {
      const seq = segment.seq(place);
      if (seq < this.size) continue;
      this.length[seq] = segment.length(place);
      this.asks[seq] = segment.asks(place) ? 1 : 0;
      this.traits[seq] = segment.traits(place);
      this.validDay[seq] = segment.validDay(place);
      this.recordedSecond[seq] = segment.recordedSecond(place);
      if (segment.session(place) !== 0) this.link(seq, segment.session(place));
    }
  }

  private link(seq: number, sessionHash: number): void {
    let session = this.sessionNumbers.get(sessionHash);
    if (session === undefined) {
      session = this.lastTurns.length;
      this.lastTurns.push(0);
      this.sessionNumbers.set(sessionHash, session);
    }
    const before = this.lastTurns[session] as number;
    this.session[seq] = session;
    this.previous[seq] = before;
    if (before !== 0) this.next[before] = seq;
    this.lastTurns[session] = seq;
  }

  /** Where a term occurs among the documents whose `member` is 1, in log order. */
  occurrences(key: number, member: Uint8Array): Occurrences {
    const lists = this.segments.map((segment) => segment.postings(key));
    const most = lists.reduce((sum, { length }) => sum + length, 0);
    const [seqs, counts] = [new Int32Array(most), new Uint8Array(most)];
    let found = 0;
    for (const [place, postings] of lists.entries()) {
      const segment = this.segments[place] as Segment;
      for (let index = 0; index < postings.length; index++) {
        const posting = postings[index] as number;
        const seq = segment.seq(posting >> COUNT_BITS);
        seqs[found] = seq;
        counts[found] = posting & MAX_COUNT;
        found += member[seq] as number;
      }
    }
    return { seqs: seqs.subarray(0, found), counts };
  }

  /** Among the documents that have a lookup term, turns each `from` in `marks` into `to`. */
  remark(marks: Uint8Array, lookupTerm: string, from: number, to: number): void {
    const key = lookupKey(lookupTerm);
    for (const segment of this.segments) {
      const postings = segment.postings(key);
      for (let index = 0; index < postings.length; index++) {
        const seq = segment.seq((postings[index] as number) >> COUNT_BITS);
        if (marks[seq] === from) marks[seq] = to;
      }
    }
  }
}

/** The documents that one search may see. No other moves a score, so scores tell nothing of the rest. */
export class Haystack {
  readonly count: number;
  readonly meanLength: number;

  /** `member[seq]` is 1 for each of them, and `present[seq]` also for those that still count as turns between them. */
  constructor(
    readonly corpus: Corpus,
    readonly member: Uint8Array,
    private readonly present: Uint8Array,
  ) {
    const { length } = corpus;
    let count = 0;
    let total = 0;
    for (let seq = 0; seq < member.length; seq++) {
      if (member[seq] === 1 && length[seq] !== 0) {
        count++;
        total += length[seq] as number;
      } else {
        member[seq] = 0;
      }
    }
    this.count = count;
    this.meanLength = total / Math.max(count, 1);
  }

  /** The turn after one in its session, or 0. */
  after(seq: number): number {
    return this.firstPresent(this.corpus.next, seq);
  }

  before(seq: number): number {
    return this.firstPresent(this.corpus.previous, seq);
  }

  private firstPresent(links: Int32Array, from: number): number {
    let seq = links[from] as number;
    while (seq !== 0 && this.present[seq] !== 1) seq = links[seq] as number;
    return seq;
  }

  occurrences(key: number): Occurrences {
    return this.corpus.occurrences(key, this.member);
  }

  /** BM25's inverse document frequency, in the form that stays positive. */
  rarity(frequency: number): number {
    return Math.log(1 + (this.count - frequency + 0.5) / (frequency + 0.5));
  }
}
