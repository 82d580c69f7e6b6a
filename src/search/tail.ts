import { type AnalysedDocument, analyse, type IndexedDocument } from "./document.js";
import { Segment } from "./segment.js";

/** The documents after the last segment. Their text is analysed only once a search or a seal needs it. */
export class Tail {
  /** The first `seq` not yet read. */
  end: number;
  characters = 0;
  private readonly documents: IndexedDocument[] = [];
  private readonly analysed: AnalysedDocument[] = [];
  private readonly lookups = new Map<string, number[]>();
  private built: Segment | undefined;

  constructor(readonly first: number) {
    this.end = first;
  }

  get size(): number {
    return this.documents.length;
  }

  add(document: IndexedDocument): void {
    this.documents.push(document);
    this.characters += document.text.length;
    this.end = document.seq + 1;
    this.built = undefined;
    for (const term of document.lookups) {
      const seqs = this.lookups.get(term);
      if (!seqs) this.lookups.set(term, [document.seq]);
      else if (seqs.at(-1) !== document.seq) seqs.push(document.seq);
    }
  }

  lookup(term: string): readonly number[] {
    return this.lookups.get(term) ?? [];
  }

  segment(): Segment {
    for (const document of this.documents.slice(this.analysed.length)) this.analysed.push(analyse(document));
    this.built ??= Segment.build(this.analysed);
    return this.built;
  }
}
