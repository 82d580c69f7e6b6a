import { type AnalysedDocument, analyse, type IndexedDocument } from "./document.js";
import { COUNT_BITS, Segment } from "./segment.js";

const NONE: readonly number[] = [];

/** The documents after the last segment. */
export class Tail {
  /** The first `seq` not yet read. */
  end: number;
  characters = 0;
  private readonly documents: AnalysedDocument[] = [];
  private readonly lengths: number[] = [];
  /** The postings of lookup terms, without counts. */
  private readonly lookups = new Map<number, number[]>();
  private built: Segment | undefined;

  constructor(readonly first: number) {
    this.end = first;
  }

  get size(): number {
    return this.documents.length;
  }

  add(document: IndexedDocument): void {
    const { seq, text, lookups } = document;
    const analysed = analyse(document);
    const posting = this.size << COUNT_BITS;
    this.documents.push(analysed);
    this.lengths.push(text.length);
    this.characters += text.length;
    this.end = seq + 1;
    this.built = undefined;
    for (let place = 0; place < lookups.length; place++) {
      const key = analysed.keys[place] as number;
      const postings = this.lookups.get(key);
      if (!postings) this.lookups.set(key, [posting]);
      else if (postings[postings.length - 1] !== posting) postings.push(posting);
    }
  }

  /** Takes back the documents from `size` on. */
  truncate(size: number): void {
    this.end = Math.min(this.end, size);
    while ((this.documents.at(-1)?.seq ?? -1) >= size) {
      const { keys } = this.documents.pop() as AnalysedDocument;
      this.characters -= this.lengths.pop() as number;
      this.built = undefined;
      for (const key of keys) {
        const postings = this.lookups.get(key);
        if (postings?.at(-1) === this.size << COUNT_BITS) postings.pop();
        if (postings?.length === 0) this.lookups.delete(key);
      }
    }
  }

  /** Of a lookup term alone. */
  postings(key: number): readonly number[] {
    return this.lookups.get(key) ?? NONE;
  }

  seq(place: number): number {
    return (this.documents[place] as AnalysedDocument).seq;
  }

  segment(): Segment {
    this.built ??= Segment.build(this.documents);
    return this.built;
  }
}
