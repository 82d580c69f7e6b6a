import { type AnalysedDocument, analyse, type IndexedDocument } from "./document.js";
import { Segment } from "./segment.js";

const NONE: readonly number[] = [];

/** The documents after the last segment. */
export class Tail {
  /** The first `seq` not yet read. */
  end: number;
  characters = 0;
  private readonly documents: AnalysedDocument[] = [];
  private readonly lengths: number[] = [];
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
    this.documents.push(analysed);
    this.lengths.push(text.length);
    this.characters += text.length;
    this.end = seq + 1;
    this.built = undefined;
    for (let place = 0; place < lookups.length; place++) {
      const key = analysed.keys[place] as number;
      const seqs = this.lookups.get(key);
      if (!seqs) this.lookups.set(key, [seq]);
      else if (seqs[seqs.length - 1] !== seq) seqs.push(seq);
    }
  }

  /** Takes back the documents from `size` on. */
  truncate(size: number): void {
    this.end = Math.min(this.end, size);
    while ((this.documents.at(-1)?.seq ?? -1) >= size) {
      const { seq, keys } = this.documents.pop() as AnalysedDocument;
      this.characters -= this.lengths.pop() as number;
      this.built = undefined;
      for (const key of keys) {
        const seqs = this.lookups.get(key);
        if (seqs?.at(-1) === seq) seqs.pop();
        if (seqs?.length === 0) this.lookups.delete(key);
      }
    }
  }

  lookup(key: number): readonly number[] {
    return this.lookups.get(key) ?? NONE;
  }

  segment(): Segment {
    this.built ??= Segment.build(this.documents);
    return this.built;
  }
}
