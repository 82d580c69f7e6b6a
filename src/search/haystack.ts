import { firstPlace, grown } from "../../base/columns.js";
import type { Corpus } from "./corpus.js";
import { COUNT_BITS, MAX_COUNT, type Segment } from "./segment.js";
import { allOf, type Selection, selectorOf } from "./selection.js";

export interface Occurrences {
  seqs: Int32Array;
  /** How often the term occurs in each. */
  counts: Uint8Array;
}

/** Searching a term's postings for one document costs about as much as walking this many of them. */
const STEPS_IN_A_SEARCH = 16;
const [UNKNOWN, ABSENT, PRESENT] = [0, 1, 2];
const NOWHERE: Occurrences = { seqs: new Int32Array(0), counts: new Uint8Array(0) };

/** Adds the members' postings to the `found` that `into` has, and returns how many it then has. */
function walkPostings(segment: Segment, postings: Uint16Array, member: Uint8Array, into: Occurrences, found: number) {
  const { seqs, counts } = into;
  for (let index = 0; index < postings.length; index++) {
    const posting = postings[index] as number;
    const seq = segment.seq(posting >> COUNT_BITS);
    seqs[found] = seq;
    counts[found] = posting & MAX_COUNT;
    found += member[seq] as number;
  }
  return found;
}

/** As `walkPostings`, for a few members. */
function searchPostings(segment: Segment, postings: Uint16Array, few: Int32Array, into: Occurrences, found: number) {
  const seqAt = (index: number) => segment.seq((postings[index] as number) >> COUNT_BITS);
  for (const seq of few) {
    const index = firstPlace(postings.length, (at) => seqAt(at) >= seq);
    if (index === postings.length || seqAt(index) !== seq) continue;
    into.seqs[found] = seq;
    into.counts[found++] = (postings[index] as number) & MAX_COUNT;
  }
  return found;
}

/**
 * The documents that one search may see. No other moves a score, so scores tell nothing of the rest, and the rest cost
 * next to nothing. It grows with the log.
 */
export class Haystack {
  /** It has taken in the entries before this one. */
  size = 0;
  count = 0;
  /** By `seq`: 1 for each of its documents. */
  member = new Uint8Array(0);
  private list = new Int32Array(0);
  private totalLength = 0;
  /** The segments that hold any of them, each with its stretch of the list. */
  private stretches: { segment: Segment; start: number; end: number }[] = [];
  private presence = new Uint8Array(0);

  /** Of the documents that are `present`, it holds those that are also `wanted`. The others still count as turns between them. */
  constructor(
    readonly corpus: Corpus,
    private readonly present: Selection,
    private readonly wanted: Selection | undefined,
    private readonly isHidden: (seq: number) => boolean,
  ) {}

  /** In log order. */
  get seqs(): Int32Array {
    return this.list.subarray(0, this.count);
  }

  get meanLength(): number {
    return this.totalLength / Math.max(this.count, 1);
  }

  /** Where one of its documents is among `seqs`. */
  placeOf(seq: number): number {
    return firstPlace(this.count, (place) => (this.list[place] as number) >= seq);
  }

  /** Takes in the documents before entry `size`. */
  extend(size: number): this {
    const { corpus } = this;
    this.member = grown(this.member, corpus.size);
    if (size === this.size) return this;
    corpus.each(allOf(this.present, this.wanted), this.size, size, (seq) => {
      if (corpus.length[seq] === 0 || this.isHidden(seq)) return;
      if (this.count === this.list.length) this.list = grown(this.list, 2 * this.count + 1);
      this.member[seq] = 1;
      this.list[this.count++] = seq;
      this.totalLength += corpus.length[seq] as number;
    });
    this.size = size;
    this.stretches = [];
    let start = 0;
    for (const segment of corpus.segments) {
      const end = this.placeOf(segment.lastSeq + 1);
      if (end > start) this.stretches.push({ segment, start, end });
      start = end;
    }
    return this;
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
    while (seq !== 0 && this.member[seq] !== 1 && !this.isPresent(seq)) seq = links[seq] as number;
    return seq;
  }

  /** Of a document that is no member. Few searches ask, so a segment is only looked at when one does. */
  private isPresent(seq: number): boolean {
    if (this.wanted === undefined || seq >= this.size) return false;
    this.presence = grown(this.presence, this.corpus.size);
    if (this.presence[seq] === UNKNOWN) {
      const { segments } = this.corpus;
      const segment = segments[
        firstPlace(segments.length, (place) => (segments[place] as Segment).lastSeq >= seq)
      ] as Segment;
      this.presence.fill(ABSENT, segment.seq(0), segment.lastSeq + 1);
      for (const place of selectorOf(this.present)(segment)) this.presence[segment.seq(place)] = PRESENT;
    }
    return this.presence[seq] === PRESENT && !this.isHidden(seq);
  }

  /** Where a term occurs, in log order. In each segment it walks the term's postings or its own documents, whichever are fewer. */
  occurrences(key: number): Occurrences {
    const lists = this.stretches.map(({ segment }) => segment.postings(key));
    const total = lists.reduce((sum, { length }) => sum + length, 0);
    if (total === 0) return NOWHERE;
    // One more, as a posting is written down before it is known to count.
    const most = 1 + Math.min(this.count, total);
    const into = { seqs: new Int32Array(most), counts: new Uint8Array(most) };
    let found = 0;
    this.stretches.forEach(({ segment, start, end }, number) => {
      const postings = lists[number] as Uint16Array;
      found =
        (end - start) * STEPS_IN_A_SEARCH < postings.length
          ? searchPostings(segment, postings, this.list.subarray(start, end), into, found)
          : walkPostings(segment, postings, this.member, into, found);
    });
    return { seqs: into.seqs.subarray(0, found), counts: into.counts };
  }

  /** BM25's inverse document frequency, in the form that stays positive. */
  rarity(frequency: number): number {
    return Math.log(1 + (this.count - frequency + 0.5) / (frequency + 0.5));
  }
}
