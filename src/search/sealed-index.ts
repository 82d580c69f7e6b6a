import { firstPlace } from "../../base/columns.js";
import type { StoreCache } from "../store/caches.js";
import type { Reader } from "../store/reader.js";
import type { Writer } from "../store/writer.js";
import { Corpus } from "./corpus.js";
import type { DocumentSource } from "./document.js";
import { FILTER_WIDTH, KeyFilter } from "./key-filter.js";
import { VectorIndex } from "./meaning/vector-index.js";
import { COUNT_BITS, type Segment } from "./segment.js";
import {
  checkUnboundTerms,
  DEFAULT_SIZES,
  type IndexProblem,
  SegmentChain,
  type SegmentSizes,
  type Stretch,
} from "./segment-chain.js";
import { type Selection, selectorOf } from "./selection.js";
import { clearKnownWords, lookupKey } from "./text-keys.js";

/** Filters cost about as much to fill as this many lookups without them, so a short-lived process goes without. */
const LOOKUPS_BEFORE_FILTERS = 1000;

const SHARE_OF_A_LARGE_ERASURE = 0.1;

const lowestBit = (bits: number) => 31 - Math.clz32(bits & -bits);

class KeptCorpus implements StoreCache {
  corpus = new Corpus();

  rewound(size: number): void {
    this.corpus.truncate(size);
  }

  /** A document may have gone from between its neighbours. */
  erased(): void {
    this.corpus = new Corpus();
  }
}

const keptCorpus = () => new KeptCorpus();

/** The search index, which is ciphertext at rest. Each method first catches up with the transaction that it is given. */
export class SealedIndex {
  readonly vectors: VectorIndex;
  private readonly keptChain: () => SegmentChain;
  private filters: KeyFilter[] = [];
  private filtered: readonly Stretch[] = [];
  private lookups = 0;

  constructor(documents: DocumentSource, sizes: Partial<SegmentSizes> = {}) {
    this.keptChain = () => new SegmentChain(documents, { ...DEFAULT_SIZES, ...sizes });
    this.vectors = new VectorIndex(sizes.segment);
  }

  /** The documents that have exact terms, in log order. It may name others too, so the caller confirms each. */
  lookup(store: Reader, selection: Selection): number[] {
    if (typeof selection === "string") return this.lookupFrom(store, selection, 0);
    const { stretches, tail } = this.chain(store);
    const select = selectorOf(selection);
    const segments = [...stretches.map(({ segment }) => segment), tail];
    return segments.flatMap((segment) => select(segment).map((place) => segment.seq(place)));
  }

  /** As `lookup`, of one term and from an entry on. Each write looks up single terms, so those go by the filters. */
  lookupFrom(store: Reader, term: string, from: number): number[] {
    const { stretches, tail } = this.chain(store);
    const key = lookupKey(term);
    const seqs: number[] = [];
    for (const documents of [...this.mayHold(stretches, key), tail]) {
      const postings = documents.postings(key);
      if (postings.length === 0) continue;
      const seqAt = (index: number) => documents.seq((postings[index] as number) >> COUNT_BITS);
      const first = firstPlace(postings.length, (index) => seqAt(index) >= from);
      for (let index = first; index < postings.length; index++) seqs.push(seqAt(index));
    }
    return seqs;
  }

  /**
   * As `lookup`, from an entry on or back, and only as far as is read. The holes are among them, since any of those may
   * have the terms, so it is the caller who meets the damage.
   */
  *candidates(store: Reader, selection: Selection, from = 0, backwards = false): Generator<number> {
    const { stretches, tail, holes } = this.caughtUp(store);
    const select = selectorOf(selection);
    const ranges = [...stretches, { first: tail.first, last: tail.end - 1, segment: tail }];
    const isAhead = (seq: number) => (backwards ? seq <= from : seq >= from);
    for (const { first, last, segment } of backwards ? ranges.reverse() : ranges) {
      if (!isAhead(backwards ? first : last)) continue;
      const seqs = select(segment).map((place) => segment.seq(place));
      const missing = holes.filter((seq) => seq >= first && seq <= last);
      const all = missing.length === 0 ? seqs : [...seqs, ...missing].sort((a, b) => a - b);
      yield* (backwards ? all.reverse() : all).filter(isAhead);
    }
  }

  /** The records and parties that no lookup can find, because they did not open when they were to be indexed. */
  holes(store: Reader): number[] {
    return this.chain(store).holes;
  }

  /** What ranking reads. It holds until the next call. */
  corpus(store: Reader): Corpus {
    const { stretches, tail } = this.chain(store);
    const { corpus } = store.cached(keptCorpus);
    corpus.extend([...stretches.map(({ segment }) => segment), tail.segment()], store.size);
    return corpus;
  }

  /** Near the end of every write: seals the tail if it is long enough, and stores what had to be rebuilt. */
  seal(store: Writer): void {
    store.cached(this.keptChain).seal(store);
  }

  /**
   * Before the tombstones of an erasure. One that takes much of the store rewrites most segments anyway, and its
   * tombstones need their memory, so they are opened again afterwards.
   */
  makeRoomToErase(store: Reader, documents: number): void {
    if (documents < store.size * SHARE_OF_A_LARGE_ERASURE) return;
    store.cached(this.keptChain).release();
    store.cached(keptCorpus).erased();
    this.filters = [];
    this.filtered = [];
  }

  /** In the transaction that forgets, after its tombstones: rewrites the segments that hold these documents. */
  remove(store: Writer, seqs: readonly number[]): void {
    store.cached(this.keptChain).remove(store);
    this.vectors.remove(store, seqs);
    clearKnownWords();
  }

  /** Compares every stored segment with one built afresh. `documents` is asked for its ranges in log order. */
  check(store: Reader, documents?: DocumentSource): IndexProblem[] {
    const ofTerms = store.cached(this.keptChain).check(store, documents);
    return [...ofTerms, ...checkUnboundTerms(store), ...this.vectors.check(store)];
  }

  /** Builds the terms again from the documents. Vectors need their model, so faulty ones are only dropped. */
  rebuild(store: Writer): void {
    store.cached(this.keptChain).rebuild(store);
    this.vectors.repair(store);
    store.cached(keptCorpus).erased();
  }

  private caughtUp(store: Reader): SegmentChain {
    const chain = store.cached(this.keptChain);
    chain.catchUp(store);
    return chain;
  }

  private chain(store: Reader): SegmentChain {
    const chain = this.caughtUp(store);
    // Any answer could be changed by a document that is missing.
    for (const seq of chain.holes) store.meetDamage(seq);
    return chain;
  }

  private mayHold(stretches: readonly Stretch[], key: number): Segment[] {
    if (++this.lookups <= LOOKUPS_BEFORE_FILTERS) return stretches.map((stretch) => stretch.segment);
    // The last segment is still growing, and to file its keys again each time would cost more than to search it.
    const last = stretches.length - 1;
    if (this.filtered !== stretches) {
      stretches.slice(0, last).forEach(({ segment }, index) => {
        if (index === this.filters.length * FILTER_WIDTH) this.filters.push(new KeyFilter());
        this.filters[Math.floor(index / FILTER_WIDTH)]?.assign(index % FILTER_WIDTH, segment);
      });
      this.filtered = stretches;
    }
    const segments: Segment[] = [];
    this.filters.forEach((filter, group) => {
      for (let columns = filter.columns(key); columns !== 0; columns &= columns - 1) {
        const index = group * FILTER_WIDTH + lowestBit(columns);
        if (index < last) segments.push((stretches[index] as Stretch).segment);
      }
    });
    if (last >= 0) segments.push((stretches[last] as Stretch).segment);
    return segments;
  }
}
