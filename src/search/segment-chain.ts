import { MemsealError } from "../../base/error.js";
import type { SegmentInfo } from "../store/segments.js";
import type { Store } from "../store/store.js";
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

export interface Link {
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
export function unlessDamaged<T>(open: () => T): T | undefined {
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
export class SegmentChain {
  links: readonly Link[] = [];
  tail = new Tail(0);
  private unusable: number[] = [];
  private seen: { epoch: number; erased: number; version: number } | undefined;

  constructor(
    private readonly store: Store,
    private readonly documents: DocumentSource,
    private readonly sizes: SegmentSizes,
  ) {}

  catchUp(): void {
    const { epoch, erased, segments, size } = this.store;
    const version = segments.version();
    const { seen } = this;
    // Unset meanwhile, so that a failure half way leads to a reload.
    this.seen = undefined;
    // The erasure may be another process's.
    if (seen && seen.erased !== erased) clearKnownWords();
    if (seen?.epoch !== epoch || seen.erased !== erased || seen.version !== version) this.reload();
    if (this.tail.end < size) {
      const { links, tail } = this.extend(this.tail, size);
      if (links.length > 0) this.links = [...this.links, ...links];
      this.tail = tail;
    }
    this.seen = { epoch, erased, version };
  }

  seal(): void {
    if (!this.seen) {
      // A process that has not searched need not open the index to learn that nothing is due.
      const end = (this.store.segments.list("terms").at(-1)?.last ?? -1) + 1;
      if (this.store.size - end < this.sizes.tail) return;
    }
    this.catchUp();
    const { first, end, characters } = this.tail;
    if (end - first >= this.sizes.tail || characters >= TAIL_CHARACTERS) this.absorbTail();
    this.save();
  }

  remove(seqs: readonly number[]): void {
    this.catchUp();
    this.save();
    const gone = new Set(seqs);
    const sorted = Float64Array.from(gone).sort();
    let next = 0;
    // In place, so that the old segments need not all stay in memory beside the new.
    const links = [...this.links];
    this.links = links;
    for (const [index, link] of links.entries()) {
      while ((sorted[next] ?? Infinity) < link.first) next++;
      if (!link.stored || (sorted[next] ?? Infinity) > link.last) continue;
      const segment = link.segment.without(gone);
      if (segment.size === link.segment.size) continue;
      this.store.segments.replace(link.stored.id, segment.bytes);
      // Without its old stamp, or after a rollback it would pass for the stored segment.
      links[index] = { first: link.first, last: link.last, segment };
    }
    this.adoptStored();
  }

  rebuild(): void {
    for (const { id } of this.store.segments.list("terms")) this.store.segments.drop(id);
    this.seen = undefined;
    this.seal();
  }

  /** Reads every segment from the store again, whatever is in memory. */
  check(documents?: DocumentSource): IndexProblem[] {
    const problems: IndexProblem[] = [];
    let end = 0;
    for (const info of this.store.segments.list("terms")) {
      const name = `The index segment of entries ${info.first} to ${info.last}`;
      const segment = this.fits(info, end) ? this.open(info) : undefined;
      if (!segment) {
        problems.push({ code: "index_damaged", message: `${name} does not open. The next write rebuilds it.` });
        continue;
      }
      end = info.last + 1;
      if (!documents) this.store.reportProgress("index", info.first);
      const rebuilt = Segment.build(Array.from((documents ?? this.documents)(info.first, end), analyse));
      if (Buffer.compare(rebuilt.bytes, segment.bytes) !== 0) {
        problems.push({ code: "index_mismatch", message: `${name} differs from its records. Run "memseal reindex".` });
      }
    }
    return problems;
  }

  private fits({ first, last }: SegmentInfo, end: number): boolean {
    return first >= end && last >= first && last < this.store.size;
  }

  private open({ id }: SegmentInfo): Segment | undefined {
    return unlessDamaged(() => Segment.read(this.store.segments.open(id)));
  }

  private reload(): void {
    const opened = new Map(this.links.map(({ stored, segment }) => [stored?.stamp, segment]));
    const links: Link[] = [];
    this.unusable = [];
    let end = 0;
    for (const stored of this.store.segments.list("terms")) {
      const segment = this.fits(stored, end) ? (opened.get(stored.stamp) ?? this.open(stored)) : undefined;
      if (!segment) {
        this.unusable.push(stored.id);
        continue;
      }
      if (stored.first > end) {
        const gap = this.extend(new Tail(end), stored.first);
        links.push(...gap.links);
        if (gap.tail.end > gap.tail.first) links.push(linkOf(gap.tail));
      }
      links.push({ first: stored.first, last: stored.last, segment, stored });
      end = stored.last + 1;
    }
    this.links = links;
    this.tail = new Tail(end);
  }

  /** Reads documents into a tail, cutting a link from it each time that it is full. */
  private extend(start: Tail, toSeq: number): { links: Link[]; tail: Tail } {
    const links: Link[] = [];
    let tail = start;
    for (const document of this.documents(start.end, toSeq)) {
      tail.add(document);
      if (tail.size < this.sizes.segment && tail.characters < SEGMENT_CHARACTERS) continue;
      links.push(linkOf(tail));
      if (toSeq - tail.end > this.sizes.segment) this.store.reportProgress("index", tail.end);
      tail = new Tail(tail.end);
    }
    tail.end = toSeq;
    return { links, tail };
  }

  /** The last segment grows until it is full, so short tails do not make many small segments. */
  private absorbTail(): void {
    const added = linkOf(this.tail);
    const last = this.links.at(-1);
    this.tail = new Tail(this.tail.end);
    if (
      !last ||
      last.segment.size + added.segment.size > this.sizes.segment ||
      last.segment.postingCount + added.segment.postingCount > SEGMENT_POSTINGS
    ) {
      this.links = [...this.links, added];
      return;
    }
    if (last.stored) this.unusable.push(last.stored.id);
    const segment = last.segment.concat(added.segment);
    this.links = this.links.with(-1, { first: last.first, last: added.last, segment });
  }

  private save(): void {
    if (this.unusable.length === 0 && this.links.every((link) => link.stored)) return;
    for (const id of this.unusable.splice(0)) this.store.segments.drop(id);
    for (const { first, last, segment, stored } of this.links) {
      if (!stored) this.store.segments.add("terms", first, last, segment.bytes);
    }
    this.adoptStored();
  }

  /** After a write of our own the store holds exactly our links, so their stamps are taken without opening them. */
  private adoptStored(): void {
    const stored = this.store.segments.list("terms");
    this.links = this.links.map((link, index) => ({ ...link, stored: stored[index] }));
    if (this.seen) this.seen.version = this.store.segments.version();
  }
}

const linkOf = (tail: Tail): Link => ({ first: tail.first, last: tail.end - 1, segment: tail.segment() });
