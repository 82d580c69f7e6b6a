import type { CatalogReader } from "../catalog/catalog.js";
/** One thing that `verify` found wrong. */
export interface Problem {
  code: string;
  message: string;
  /** The entry concerned, where there is one. */
  seq?: number;
  id?: string;
}

export const aboutEntry = (catalog: CatalogReader, seq: number) => ({
  seq,
  id: catalog.kindOf(seq) && catalog.idOf(seq),
});

const MAX_OF_ONE_CODE = 20;

/** Collects problems, and keeps a wrecked store from yielding a million of one kind. */
export class Problems {
  private readonly found: Problem[] = [];
  private readonly counts = new Map<string, number>();

  add(code: string, message: string, about?: { seq: number; id?: string }): void {
    const count = (this.counts.get(code) ?? 0) + 1;
    this.counts.set(code, count);
    if (count <= MAX_OF_ONE_CODE) this.found.push({ code, message, ...(about && { seq: about.seq, id: about.id }) });
  }

  /** As if the other's had been added here. */
  addAll(other: Problems): void {
    for (const { code, message, seq, id } of other.found) {
      this.add(code, message, seq === undefined ? undefined : { seq, id });
    }
    for (const [code, count] of other.counts) {
      if (count > MAX_OF_ONE_CODE) this.counts.set(code, (this.counts.get(code) ?? 0) + count - MAX_OF_ONE_CODE);
    }
  }

  list(): Problem[] {
    const overflows = [...this.counts].filter(([, count]) => count > MAX_OF_ONE_CODE);
    const more = overflows.map(([code, count]) => ({ code, message: `${count - MAX_OF_ONE_CODE} more of the same.` }));
    return [...this.found, ...more];
  }
}
