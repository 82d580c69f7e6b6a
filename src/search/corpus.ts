import { grown } from "../../base/columns.js";
import type { Segment } from "./segment.js";
import { type Selection, selectorOf } from "./selection.js";

/**
 * The segments as one whole, with each document's facts in columns by `seq`. Entry 0 is the genesis and never a
 * document, so 0 stands for "none" in the columns that link documents.
 */
export class Corpus {
  size = 0;
  /** None is empty. */
  segments: readonly Segment[] = [];
  length = new Uint16Array(0);
  asks = new Uint8Array(0);
  traits = new Uint16Array(0);
  validDay = new Int32Array(0);
  marks = new Int32Array(0);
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
    this.segments = segments.filter((segment) => segment.size > 0);
    if (size === this.size) return;
    this.length = grown(this.length, size);
    this.asks = grown(this.asks, size);
    this.traits = grown(this.traits, size);
    this.validDay = grown(this.validDay, size);
    this.marks = grown(this.marks, size);
    this.session = grown(this.session, size);
    this.previous = grown(this.previous, size);
    this.next = grown(this.next, size);
    for (const segment of this.segments) if (segment.lastSeq >= this.size) this.takeIn(segment);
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
    const { length, asks, traits, validDay, marks, session, previous } = this;
    for (const column of [length, asks, traits, validDay, marks, session, previous]) {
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
      this.marks[seq] = segment.marks(place);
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

  /** Visits the selected documents from entry `from` up to, and not including, `to`, in log order. */
  each(selection: Selection, from: number, to: number, visit: (seq: number) => void): void {
    const select = selectorOf(selection);
    for (const segment of this.segments) {
      if (segment.lastSeq < from || segment.seq(0) >= to) continue;
      for (const place of select(segment)) {
        const seq = segment.seq(place);
        if (seq >= from && seq < to) visit(seq);
      }
    }
  }
}
