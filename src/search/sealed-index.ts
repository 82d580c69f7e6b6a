import type { Store } from "../store/store.js";
import { Corpus } from "./corpus.js";
import type { DocumentSource } from "./document.js";
import { FILTER_WIDTH, KeyFilter } from "./key-filter.js";
import { VectorIndex } from "./meaning/vector-index.js";
import { COUNT_BITS, type Segment } from "./segment.js";
import { DEFAULT_SIZES, type IndexProblem, type Link, SegmentChain, type SegmentSizes } from "./segment-chain.js";
import { clearKnownWords, lookupKey } from "./text-keys.js";

export type { IndexedDocument } from "./document.js";
export type { SegmentSizes } from "./segment-chain.js";

/** Filters cost about as much to fill as this many lookups without them, so a short-lived process goes without. */
const LOOKUPS_BEFORE_FILTERS = 1000;

/**
 * The search index, which is ciphertext at rest. Every method runs inside the caller's transaction, and first catches
 * up with what that transaction and other processes have appended or forgotten.
 */
export class SealedIndex {
  readonly vectors: VectorIndex;
  private readonly chain: SegmentChain;
  private readonly filters: KeyFilter[] = [];
  private filtered: readonly Link[] = [];
  private lookups = 0;
  private ranked: { state: string; corpus: Corpus } | undefined;

  constructor(
    private readonly store: Store,
    documents: DocumentSource,
    sizes: Partial<SegmentSizes> = {},
  ) {
    this.chain = new SegmentChain(store, documents, { ...DEFAULT_SIZES, ...sizes });
    this.vectors = new VectorIndex(store, sizes.segment);
  }

  /** The documents that have an exact term, in log order. It may name others too, so the caller confirms each. */
  lookup(term: string): number[] {
    this.chain.catchUp();
    const key = lookupKey(term);
    const seqs: number[] = [];
    for (const segment of this.mayHold(key)) {
      for (const posting of segment.postings(key)) seqs.push(segment.seq(posting >> COUNT_BITS));
    }
    for (const seq of this.chain.tail.lookup(key)) seqs.push(seq);
    return seqs;
  }

  /** The first `seq` that no segment covers. From there on, a lookup knows only the records that open today. */
  unsealedFrom(): number {
    this.chain.catchUp();
    return this.chain.tail.first;
  }

  /** What ranking reads. It holds until the next call. */
  corpus(): Corpus {
    this.chain.catchUp();
    const { epoch, erased, size } = this.store;
    const segments = [...this.chain.links.map((link) => link.segment), this.chain.tail.segment()];
    // Appending extends it. Anything else may have taken a document out from between its neighbours.
    const state = `${epoch} ${erased}`;
    if (this.ranked?.state !== state) this.ranked = { state, corpus: new Corpus() };
    this.ranked.corpus.extend(segments, size);
    return this.ranked.corpus;
  }

  /** Near the end of every write: seals the tail if it is long enough, and stores what had to be rebuilt. */
  seal(): void {
    this.chain.seal();
  }

  /** In the transaction that forgets, after its tombstones: rewrites the segments that hold these documents. */
  remove(seqs: readonly number[]): void {
    this.chain.remove(seqs);
    this.vectors.remove(seqs);
    clearKnownWords();
  }

  /** Compares every stored segment with one built afresh. `documents` is asked for its ranges in log order. */
  check(documents?: DocumentSource): IndexProblem[] {
    return [...this.chain.check(documents), ...this.vectors.check()];
  }

  /** Builds the terms again from the documents. Vectors need their model, so faulty ones are only dropped. */
  rebuild(): void {
    this.chain.rebuild();
    this.vectors.repair();
    this.ranked = undefined;
  }

  private mayHold(key: number): Segment[] {
    const { links } = this.chain;
    if (++this.lookups <= LOOKUPS_BEFORE_FILTERS) return links.map((link) => link.segment);
    if (this.filtered !== links) {
      links.forEach(({ segment }, index) => {
        if (index === this.filters.length * FILTER_WIDTH) this.filters.push(new KeyFilter());
        this.filters[Math.floor(index / FILTER_WIDTH)]?.assign(index % FILTER_WIDTH, segment);
      });
      this.filtered = links;
    }
    const segments: Segment[] = [];
    this.filters.forEach((filter, group) => {
      for (let columns = filter.columns(key); columns !== 0; columns &= columns - 1) {
        const link = links[group * FILTER_WIDTH + 31 - Math.clz32(columns & -columns)];
        if (link) segments.push(link.segment);
      }
    });
    return segments;
  }
}
