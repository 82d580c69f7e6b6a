import { type AnalysedDocument, MAX_LENGTH } from "./document.js";
import { KeyNumbers } from "./key-numbers.js";

/** Raised whenever the layout or the terms change. A segment of another format is rebuilt like a damaged one. */
const FORMAT = 3;
const HEADER_BYTES = 16;
const ROW = 5;
const ASKS = MAX_LENGTH + 1;

/** A posting is sixteen bits: a document's place in its segment, then how often the term occurs in it. */
export const COUNT_BITS = 4;
export const MAX_COUNT = 2 ** COUNT_BITS - 1;
export const MAX_DOCUMENTS = 2 ** (16 - COUNT_BITS);

const NO_POSTINGS = new Uint16Array(0);

/**
 * An immutable inverted index of a few thousand documents, read in place from its bytes: a header, the sorted term
 * keys, where each term's postings start, a row for each document, and the postings. The same documents always give
 * the same bytes, however they were merged or removed, so a segment is checked by building it again.
 */
export class Segment {
  readonly size: number;
  readonly keys: Float64Array;
  private readonly starts: Uint32Array;
  private readonly rows: Int32Array;
  private readonly all: Uint16Array;

  private constructor(
    readonly bytes: Uint8Array,
    expected = FORMAT,
  ) {
    const { buffer, byteOffset } = bytes;
    const [format, size = 0, terms = 0, postings = 0] = new Uint32Array(buffer, byteOffset, 4);
    if (format !== expected || bytes.length !== byteLength(size, terms, postings)) {
      throw new RangeError("not a segment of this format");
    }
    this.size = size;
    this.keys = new Float64Array(buffer, byteOffset + HEADER_BYTES, terms);
    this.starts = new Uint32Array(buffer, this.keys.byteOffset + this.keys.byteLength, terms + 1);
    this.rows = new Int32Array(buffer, this.starts.byteOffset + this.starts.byteLength, size * ROW);
    this.all = new Uint16Array(buffer, this.rows.byteOffset + this.rows.byteLength, postings);
  }

  /** Of a segment of an earlier `format`, only the size and each `seq` mean what they do now. */
  static read(bytes: Uint8Array, format = FORMAT): Segment {
    // A resizable buffer has pages of its own, which go back to the system with it. What malloc gave stays in the process.
    const own = new Uint8Array(new ArrayBuffer(bytes.length, { maxByteLength: bytes.length }), 0, bytes.length);
    own.set(bytes);
    return new Segment(own, format);
  }

  private static blank(size: number, terms: number, postings: number): Segment {
    const bytes = new Uint8Array(byteLength(size, terms, postings));
    new Uint32Array(bytes.buffer, 0, 4).set([FORMAT, size, terms, postings]);
    return new Segment(bytes);
  }

  static build(documents: readonly AnalysedDocument[]): Segment {
    const most = documents.reduce((sum, { keys }) => sum + keys.length, 0);
    const numbers = new KeyNumbers(most);
    const occurrences = new Int32Array(most);
    // By a term's number: the place after that of the last document to have it, and how many have.
    const [seenUntil, counts] = [new Int32Array(most), new Int32Array(most)];
    let total = 0;
    for (let place = 0, at = 0; place < documents.length; place++) {
      for (const key of (documents[place] as AnalysedDocument).keys) {
        const term = numbers.of(key);
        occurrences[at++] = term;
        if (seenUntil[term] === place + 1) continue;
        seenUntil[term] = place + 1;
        (counts[term] as number)++;
        total++;
      }
    }
    const segment = Segment.blank(documents.length, numbers.count, total);
    const { keys, starts, all, rows } = segment;
    keys.set(numbers.keys.subarray(0, numbers.count));
    keys.sort();
    const ends = new Int32Array(numbers.count);
    for (let index = 0; index < keys.length; index++) {
      const term = numbers.of(keys[index] as number);
      ends[term] = starts[index] as number;
      starts[index + 1] = (starts[index] as number) + (counts[term] as number);
    }
    seenUntil.fill(0);
    for (let place = 0, at = 0; place < documents.length; place++) {
      const document = documents[place] as AnalysedDocument;
      for (const end = at + document.keys.length; at < end; at++) {
        const term = occurrences[at] as number;
        if (seenUntil[term] !== place + 1) all[(ends[term] as number)++] = place << COUNT_BITS;
        seenUntil[term] = place + 1;
        const posting = (ends[term] as number) - 1;
        if (((all[posting] as number) & MAX_COUNT) < MAX_COUNT) (all[posting] as number)++;
      }
      const { seq, session, validDay, marks, length, asks, traits } = document;
      rows.set([seq, session, validDay, marks, (traits << 16) | (asks ? ASKS : 0) | length], place * ROW);
    }
    return segment;
  }

  /** This segment's documents and then those of a later one. */
  concat(later: Segment): Segment {
    const keys = new Float64Array(this.keys.length + later.keys.length);
    const starts = new Uint32Array(keys.length + 1);
    const all = new Uint16Array(this.all.length + later.all.length);
    let terms = 0;
    for (let mine = 0, theirs = 0, end = 0; end < all.length; terms++) {
      const key = Math.min(this.keys[mine] ?? Infinity, later.keys[theirs] ?? Infinity);
      if (this.keys[mine] === key) {
        for (let from = this.starts[mine++] as number; from < (this.starts[mine] as number); from++)
          all[end++] = this.all[from] as number;
      }
      if (later.keys[theirs] === key) {
        for (let from = later.starts[theirs++] as number; from < (later.starts[theirs] as number); from++) {
          all[end++] = (later.all[from] as number) + (this.size << COUNT_BITS);
        }
      }
      keys[terms] = key;
      starts[terms + 1] = end;
    }
    const joined = Segment.trimmed(this.size + later.size, terms, keys, starts, all);
    joined.rows.set(this.rows);
    joined.rows.set(later.rows, this.rows.length);
    return joined;
  }

  /** This segment with no trace of the given documents. */
  without(seqs: ReadonlySet<number>): Segment {
    let size = 0;
    const places = Int32Array.from({ length: this.size }, (_, place) => (seqs.has(this.seq(place)) ? -1 : size++));
    const keys = new Float64Array(this.keys.length);
    const starts = new Uint32Array(keys.length + 1);
    const all = new Uint16Array(this.all.length);
    let terms = 0;
    for (let index = 0, end = 0; index < this.keys.length; index++) {
      for (let from = this.starts[index] as number; from < (this.starts[index + 1] as number); from++) {
        const place = places[(this.all[from] as number) >> COUNT_BITS] as number;
        if (place >= 0) all[end++] = (place << COUNT_BITS) | ((this.all[from] as number) & MAX_COUNT);
      }
      if (end === starts[terms]) continue;
      keys[terms++] = this.keys[index] as number;
      starts[terms] = end;
    }
    const rest = Segment.trimmed(size, terms, keys, starts, all);
    places.forEach((place, old) => {
      if (place >= 0) rest.rows.set(this.rows.subarray(old * ROW, (old + 1) * ROW), place * ROW);
    });
    return rest;
  }

  private static trimmed(size: number, terms: number, keys: Float64Array, starts: Uint32Array, all: Uint16Array) {
    const segment = Segment.blank(size, terms, starts[terms] as number);
    segment.keys.set(keys.subarray(0, terms));
    segment.starts.set(starts.subarray(0, terms + 1));
    segment.all.set(all.subarray(0, segment.all.length));
    return segment;
  }

  get lastSeq(): number {
    return this.seq(this.size - 1);
  }

  get postingCount(): number {
    return this.all.length;
  }

  postings(key: number): Uint16Array {
    let low = 0;
    let high = this.keys.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.keys[middle] as number) < key) low = middle + 1;
      else high = middle;
    }
    return this.keys[low] === key ? this.all.subarray(this.starts[low], this.starts[low + 1]) : NO_POSTINGS;
  }

  seq(place: number): number {
    return this.rows[place * ROW] as number;
  }

  session(place: number): number {
    return this.rows[place * ROW + 1] as number;
  }

  validDay(place: number): number {
    return this.rows[place * ROW + 2] as number;
  }

  marks(place: number): number {
    return this.rows[place * ROW + 3] as number;
  }

  length(place: number): number {
    return (this.rows[place * ROW + 4] as number) & MAX_LENGTH;
  }

  asks(place: number): boolean {
    return ((this.rows[place * ROW + 4] as number) & ASKS) !== 0;
  }

  traits(place: number): number {
    return (this.rows[place * ROW + 4] as number) >>> 16;
  }
}

const byteLength = (size: number, terms: number, postings: number) =>
  HEADER_BYTES + terms * 8 + (terms + 1) * 4 + size * ROW * 4 + postings * 2;
