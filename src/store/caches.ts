/**
 * What a process keeps between transactions. The log's size is the one version: a cache notes how far it has read, and
 * reads on from there. These two notices are all else that can make it stale.
 */
export interface StoreCache {
  /** A transaction was taken back, or another process wrote. Only what follows from the first `size` entries still holds. */
  rewound(size: number): void;
  /** Records or parties were erased, or an erasure that this cache saw was taken back. */
  erased(): void;
}

/** A cache that is cheap to fill again, and so is emptied at either notice. */
export class MapCache<Key, Value> extends Map<Key, Value> implements StoreCache {
  private asOf = 0;

  /** For what any new entry could change: empties it unless the log still has this size. */
  at(size: number): this {
    if (this.asOf !== size) this.clear();
    this.asOf = size;
    return this;
  }

  rewound(): void {
    this.clear();
  }

  erased(): void {
    this.clear();
  }
}

interface Kept {
  cache: StoreCache;
  /** How many tombstones it knows of. */
  erased: number | undefined;
  /** The marks after which it was last used, and last learnt of an erasure. */
  usedAfter: number;
  erasedAfter: number;
}

/** One store's caches. A cache that a rehearsal did not use hears nothing of it. */
export class Caches {
  private readonly kept = new Map<unknown, Kept>();
  private marks = 0;

  /** The cache that `create` makes, once it has been told of any erasure. `erased` counts the log's tombstones. */
  get<Kind extends StoreCache>(create: () => Kind, erased: number): Kind {
    let kept = this.kept.get(create);
    if (!kept) {
      kept = { cache: create(), erased, usedAfter: this.marks, erasedAfter: this.marks };
      this.kept.set(create, kept);
    }
    this.tellErased(kept, erased);
    kept.usedAfter = this.marks;
    return kept.cache as Kind;
  }

  /** As an erasure commits, so that no forgotten word waits in memory for its cache's next use. */
  erased(count: number): void {
    for (const kept of this.kept.values()) this.tellErased(kept, count);
  }

  rewound(size: number): void {
    for (const { cache } of this.kept.values()) cache.rewound(size);
  }

  /** Returns what to call if all that follows is taken back, to a log of `size` entries. */
  mark(size: number): () => void {
    const mark = ++this.marks;
    return () => {
      for (const kept of this.kept.values()) {
        if (kept.usedAfter >= mark) kept.cache.rewound(size);
        if (kept.erasedAfter >= mark) kept.erased = undefined;
      }
    };
  }

  private tellErased(kept: Kept, count: number): void {
    if (kept.erased === count) return;
    kept.cache.erased();
    kept.erased = count;
    kept.erasedAfter = this.marks;
  }
}
