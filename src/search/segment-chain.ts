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
  /** The stored segment that it is to overwrite, which still holds documents that were erased. */
  replaces?: number;
}

export interface IndexProblem {
  code: string;
  message: string;
}

/** Undefined if the segment does not open or parse. */
export function parsed<Parsed>(
  bytes: Uint8Array | undefined,
  parse: (bytes: Uint8Array) => Parsed,
): Parsed | undefined {
  try {
    return bytes && parse(bytes);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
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
  /** Records and parties that it should hold and does not, because their bodies did not open. */
  holes: number[] = [];
  private unusable: number[] = [];
  /** Whether the stored segments in memory are known to hold exactly what the catalog lists. */
  private isChecked = false;
  private state: "unopened" | "stale" | "current" = "unopened";

  constructor(
    private readonly documents: DocumentSource,
    private readonly sizes: SegmentSizes,
  ) {}

  rewound(size: number): void {
    if (this.state === "current") this.state = "stale";
    if (size >= this.tail.first && size > 0 && this.holes.length === 0) this.tail.truncate(size);
    else this.doubt();
  }

  erased(): void {
    clearKnownWords();
    this.rewound(0);
  }

  /** Lets go of the segments in memory. */
  release(): void {
    this.stretches = [];
    this.rewound(0);
  }

  catchUp(store: Reader): void {
    const { size } = store;
    if (this.state === "current" && this.tail.end >= size) return;
    // A failure half way may have left holes unaccounted for.
    if (this.state === "stale" && this.holes.length > 0) this.doubt();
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
    if (this.isDue(this.tail)) this.absorbTail();
    this.save(store);
  }

  /** After tombstones: rewrites the segments that hold what they erased. */
  remove(store: Writer): void {
    this.catchUp(store);
    this.save(store);
  }

  /** Stores each segment as soon as it is full, so that memory does not grow with the store. */
  rebuild(store: Writer): void {
    const { size, terms } = store;
    for (const { id } of terms.list()) terms.drop(id);
    this.release();
    let tail = new Tail(0);
    for (const document of this.documents(store, 0, size)) {
      tail.add(document);
      if (!this.fillsSegment(tail)) continue;
      terms.add(tail.first, tail.end - 1, tail.segment().bytes);
      if (size - tail.end > this.sizes.segment) store.reportProgress("index", tail.end);
      tail = new Tail(tail.end);
    }
    tail.end = size;
    if (this.isDue(tail)) terms.add(tail.first, size - 1, tail.segment().bytes);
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

  private fillsSegment({ size, characters }: Tail): boolean {
    return size >= this.sizes.segment || characters >= SEGMENT_CHARACTERS;
  }

  private isDue({ first, end, characters }: Tail): boolean {
    return end - first >= this.sizes.tail || characters >= TAIL_CHARACTERS;
  }

  private doubt(): void {
    this.tail = new Tail(0);
    this.isChecked = false;
  }

  /** Takes in the stored segments, and fills their gaps. Returns where they end. */
  private reload(store: Reader): number {
    const opened = new Map(this.stretches.map(({ stored, segment }) => [stored && nameOf(stored), segment]));
    const stretches: Stretch[] = [];
    [this.stretches, this.unusable, this.holes] = [[], [], []];
    let end = 0;
    for (const stored of store.terms.list()) {
      const known = opened.get(nameOf(stored));
      // So that the old segments need not all stay in memory beside the new.
      opened.delete(nameOf(stored));
      const segment = fits(store, stored, end) ? (known ?? open(store, stored)) : undefined;
      const stretch =
        segment &&
        (known && this.isChecked
          ? { first: stored.first, last: stored.last, segment, stored }
          : checked(store, stored, segment));
      if (!stretch) {
        this.unusable.push(stored.id);
        continue;
      }
      if (stored.first > end) {
        const gap = this.extend(store, new Tail(end), stored.first);
        stretches.push(...gap.stretches);
        if (gap.tail.end > gap.tail.first) stretches.push(stretchOf(gap.tail));
      }
      stretches.push(stretch);
      end = stored.last + 1;
    }
    this.stretches = stretches;
    this.isChecked = true;
    return end;
  }

  /** Reads documents into a tail, cutting a stretch from it each time that it is full. */
  private extend(store: Reader, start: Tail, toSeq: number): { stretches: Stretch[]; tail: Tail } {
    const stretches: Stretch[] = [];
    let tail = start;
    const noteHoles = (before: number) => {
      for (let seq = tail.end; seq < before; seq++) if (store.catalog.isOwner(seq)) this.holes.push(seq);
    };
    for (const document of this.documents(store, start.end, toSeq)) {
      noteHoles(document.seq);
      tail.add(document);
      if (!this.fillsSegment(tail)) continue;
      stretches.push(stretchOf(tail));
      if (toSeq - tail.end > this.sizes.segment) store.reportProgress("index", tail.end);
      tail = new Tail(tail.end);
    }
    noteHoles(toSeq);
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
    const superseded = last.stored?.id ?? last.replaces;
    if (superseded !== undefined) this.unusable.push(superseded);
    const segment = last.segment.concat(added.segment);
    this.stretches = this.stretches.with(-1, { first: last.first, last: added.last, segment });
  }

  private save(store: Writer): void {
    if (this.unusable.length === 0 && this.stretches.every((stretch) => stretch.stored)) return;
    for (const id of this.unusable.splice(0)) store.terms.drop(id);
    for (const { first, last, segment, stored, replaces } of this.stretches) {
      if (replaces !== undefined) store.terms.replace(replaces, segment.bytes);
      else if (!stored) store.terms.add(first, last, segment.bytes);
    }
    this.adoptStored(store);
  }

  /** After a write of our own the store holds exactly our stretches, so their stamps are taken without opening them. */
  private adoptStored(store: Reader): void {
    const stored = store.terms.list();
    this.stretches = this.stretches.map(({ first, last, segment }, index) => ({
      first,
      last,
      segment,
      stored: stored[index],
    }));
  }
}

/** Release 1 may have analysed a text otherwise, so its segments are held only against the catalog. */
export function checkUnboundTerms(store: Reader): IndexProblem[] {
  const { unboundTerms } = store;
  return unboundTerms.list().flatMap((info) => {
    const name = `The index segment of entries ${info.first} to ${info.last}`;
    const segment = fits(store, info, 0) && parsed(unboundTerms.open(info), (bytes) => Segment.read(bytes, 1));
    if (!segment) return { code: "index_damaged", message: `${name} does not open.` };
    const seqs = Array.from({ length: segment.size }, (_, place) => segment.seq(place));
    const holdsErased = seqs.some((seq) => !store.catalog.isOwner(seq));
    return holdsErased ? { code: "index_mismatch", message: `${name} holds a forgotten record.` } : [];
  });
}

const stretchOf = (tail: Tail): Stretch => ({ first: tail.first, last: tail.end - 1, segment: tail.segment() });

/** Only opening a segment proves its range, so one whose range has changed is not the one in memory. */
const nameOf = ({ stamp, first, last }: SegmentInfo) => `${first} ${last} ${stamp}`;

const fits = ({ size }: Reader, { first, last }: SegmentInfo, end: number) =>
  first >= end && last >= first && last < size;

const open = ({ terms }: Reader, info: SegmentInfo) => parsed(terms.open(info), (bytes) => Segment.read(bytes));

/**
 * A stored segment against the catalog. One that lacks a document is of no use, since it would hide that. One from before
 * an erasure is used without what was erased.
 */
function checked({ catalog }: Reader, stored: SegmentInfo, segment: Segment): Stretch | undefined {
  const { first, last } = stored;
  const erased = new Set<number>();
  for (let seq = first, place = 0; seq <= last; seq++) {
    const isHeld = place < segment.size && segment.seq(place) === seq;
    if (isHeld) place++;
    if (isHeld === catalog.isOwner(seq)) continue;
    if (!isHeld) return undefined;
    erased.add(seq);
  }
  if (erased.size === 0) return { first, last, segment, stored };
  return { first, last, segment: segment.without(erased), replaces: stored.id };
}
