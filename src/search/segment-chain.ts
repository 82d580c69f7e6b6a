import { MemsealError } from "../../base/error.js";
import type { StoreCache } from "../store/caches.js";
import type { Reader } from "../store/reader.js";
import type { SegmentInfo } from "../store/segments.js";
import type { Writer } from "../store/writer.js";
import { analyse, type DocumentSource } from "./document.js";
import { MAX_DOCUMENTS, Segment } from "./segment.js";
import { Tail } from "./tail.js";
import { clearKnownWords } from "./text-keys.js";

export interface SegmentSizes {
  /** The most documents in a segment. It bounds what one forget rewrites. */
  segment: number;
  /** How many entries may follow the last segment. It bounds what a fresh process must open and analyse. */
  tail: number;
}

export const DEFAULT_SIZES: SegmentSizes = { segment: MAX_DOCUMENTS, tail: 256 };

// Long texts reach these before the counts above.
const SEGMENT_CHARACTERS = 4_000_000;
const SEGMENT_POSTINGS = 400_000;
const TAIL_CHARACTERS = 200_000;

/** A range of `seq`, and the segment of its documents. */
export interface Stretch {
  first: number;
  last: number;
  segment: Segment;
  /** Absent while it is only in memory. */
  stored?: SegmentInfo | undefined;
}

export interface IndexProblem {
  code: string;
  message: string;
}

/** What `open` gives, or undefined if the segment does not open or parse. Other failures are not the index's. */
export function unlessSegmentDamaged<T>(open: () => T): T | undefined {
  try {
    return open();
  } catch (error) {
    if (error instanceof RangeError || (error instanceof MemsealError && error.code === "index_damaged")) return;
    throw error;
  }
}

/**
 * Keeps a gapless chain of term segments, and the tail after it, in step with the store. Whatever is missing or damaged
 * is built in memory from the documents, and stored by the next write. So nothing built is stored unless its documents
 * were read since the last erasure.
 */
export class SegmentChain implements StoreCache {
  stretches: readonly Stretch[] = [];
  tail = new Tail(0);
  private unusable: number[] = [];
  private state: "unopened" | "stale" | "current" = "unopened";

  constructor(
    private readonly documents: DocumentSource,
    private readonly sizes: SegmentSizes,
  ) {}

  rewound(size: number): void {
    if (this.state === "current") this.state = "stale";
    if (size < this.tail.first) this.tail = new Tail(0);
    else this.tail.truncate(size);
  }

  erased(): void {
    clearKnownWords();
    this.rewound(0);
  }

  catchUp(store: Reader): void {
    const { size } = store;
    if (this.state === "current" && this.tail.end >= size) return;
    const [kept, mustReload] = [this.tail, this.state !== "current"];
    // Given up meanwhile, so that a failure half way leads to a reload.
    this.tail = new Tail(0);
    this.state = "stale";
    const first = mustReload ? this.reload(store) : kept.first;
    const { stretches, tail } = this.extend(store, kept.first === first ? kept : new Tail(first), size);
    if (stretches.length > 0) this.stretches = [...this.stretches, ...stretches];
    this.tail = tail;
    this.state = "current";
  }

  seal(store: Writer): void {
    if (this.state === "unopened") {
      // A process that has not searched need not open the index to learn that nothing is due.
      const end = (store.terms.list().at(-1)?.last ?? -1) + 1;
      if (store.size - end < this.sizes.tail) return;
    }
    this.catchUp(store);
    const { first, end, characters } = this.tail;
    if (end - first >= this.sizes.tail || characters >= TAIL_CHARACTERS) this.absorbTail();
    this.save(store);
  }

  remove(store: Writer, seqs: readonly number[]): void {
    this.catchUp(store);
    this.save(store);
    const gone = new Set(seqs);
    const sorted = Float64Array.from(gone).sort();
    let next = 0;
    // In place, so that the old segments need not all stay in memory beside the new.
    const stretches = [...this.stretches];
    this.stretches = stretches;
    for (const [index, stretch] of stretches.entries()) {
      while ((sorted[next] ?? Infinity) < stretch.first) next++;
      if (!stretch.stored || (sorted[next] ?? Infinity) > stretch.last) continue;
      const segment = stretch.segment.without(gone);
      if (segment.size === stretch.segment.size) continue;
      store.terms.replace(stretch.stored.id, segment.bytes);
      // Without its old stamp, or after a rollback it would pass for the stored segment.
      stretches[index] = { first: stretch.first, last: stretch.last, segment };
    }
    this.adoptStored(store);
  }

  rebuild(store: Writer): void {
    for (const { id } of store.terms.list()) store.terms.drop(id);
    this.rewound(0);
    this.seal(store);
  }

  /** Reads every segment from the store again, whatever is in memory. */
  check(store: Reader, documents?: DocumentSource): IndexProblem[] {
    const problems: IndexProblem[] = [];
    let end = 0;
    for (const info of store.terms.list()) {
      const name = `The index segment of entries ${info.first} to ${info.last}`;
      const segment = fits(store, info, end) ? open(store, info) : undefined;
      if (!segment) {
        problems.push({ code: "index_damaged", message: `${name} does not open. The next write rebuilds it.` });
        continue;
      }
      end = info.last + 1;
      if (!documents) store.reportProgress("index", info.first);
      const rebuilt = Segment.build(Array.from((documents ?? this.documents)(store, info.first, end), analyse));
      if (Buffer.compare(rebuilt.bytes, segment.bytes) !== 0) {
        problems.push({ code: "index_mismatch", message: `${name} differs from its records. Run "memseal reindex".` });
      }
    }
    return problems;
  }

  /** Takes in the stored segments, and fills their gaps. Returns where they end. */
  private reload(store: Reader): number {
    const opened = new Map(this.stretches.map(({ stored, segment }) => [stored?.stamp, segment]));
    const stretches: Stretch[] = [];
    this.unusable = [];
    let end = 0;
    for (const stored of store.terms.list()) {
      const segment = fits(store, stored, end) ? (opened.get(stored.stamp) ?? open(store, stored)) : undefined;
      if (!segment) {
        this.unusable.push(stored.id);
        continue;
      }
      if (stored.first > end) {
        const gap = this.extend(store, new Tail(end), stored.first);
        stretches.push(...gap.stretches);
        if (gap.tail.end > gap.tail.first) stretches.push(stretchOf(gap.tail));
      }
      stretches.push({ first: stored.first, last: stored.last, segment, stored });
      end = stored.last + 1;
    }
    this.stretches = stretches;
    return end;
  }

  /** Reads documents into a tail, cutting a stretch from it each time that it is full. */
  private extend(store: Reader, start: Tail, toSeq: number): { stretches: Stretch[]; tail: Tail } {
    const stretches: Stretch[] = [];
    let tail = start;
    for (const document of this.documents(store, start.end, toSeq)) {
      tail.add(document);
      if (tail.size < this.sizes.segment && tail.characters < SEGMENT_CHARACTERS) continue;
      stretches.push(stretchOf(tail));
      if (toSeq - tail.end > this.sizes.segment) store.reportProgress("index", tail.end);
      tail = new Tail(tail.end);
    }
    tail.end = toSeq;
    return { stretches, tail };
  }

  /** The last segment grows until it is full, so short tails do not make many small segments. */
  private absorbTail(): void {
    const added = stretchOf(this.tail);
    const last = this.stretches.at(-1);
    this.tail = new Tail(this.tail.end);
    if (
      !last ||
      last.segment.size + added.segment.size > this.sizes.segment ||
      last.segment.postingCount + added.segment.postingCount > SEGMENT_POSTINGS
    ) {
      this.stretches = [...this.stretches, added];
      return;
    }
    if (last.stored) this.unusable.push(last.stored.id);
    const segment = last.segment.concat(added.segment);
    this.stretches = this.stretches.with(-1, { first: last.first, last: added.last, segment });
  }

  private save(store: Writer): void {
    if (this.unusable.length === 0 && this.stretches.every((stretch) => stretch.stored)) return;
    for (const id of this.unusable.splice(0)) store.terms.drop(id);
    for (const { first, last, segment, stored } of this.stretches) {
      if (!stored) store.terms.add(first, last, segment.bytes);
    }
    this.adoptStored(store);
  }

  /** After a write of our own the store holds exactly our stretches, so their stamps are taken without opening them. */
  private adoptStored(store: Reader): void {
    const stored = store.terms.list();
    this.stretches = this.stretches.map((stretch, index) => ({ ...stretch, stored: stored[index] }));
  }
}

const stretchOf = (tail: Tail): Stretch => ({ first: tail.first, last: tail.end - 1, segment: tail.segment() });

const fits = ({ size }: Reader, { first, last }: SegmentInfo, end: number) =>
  first >= end && last >= first && last < size;

const open = ({ terms }: Reader, { id }: SegmentInfo) => unlessSegmentDamaged(() => Segment.read(terms.open(id)));
