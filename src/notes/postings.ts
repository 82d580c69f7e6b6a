/** The places from `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
}

/** The first place in a span of ascending numbers that holds `value` or more. */
function seek(sorted: ArrayLike<number>, value: number, start: number, end: number): number {
  let [low, high] = [start, end];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Which of many lists hold each key. It lies off the heap, where a Map of a large folder's words would not fit. */
export class Postings {
  /** The numbers of lists. Those of one key lie in a span, ascending. */
  readonly lists: Uint32Array;
  readonly #keys: Float64Array;
  readonly #starts: Uint32Array;

  /** `onPlace` hears of the place that each key of each list gets, so that more can be kept beside it. */
  constructor(lists: ArrayLike<number>[], onPlace?: (place: number, list: number, at: number) => void) {
    const all = new Float64Array(lists.reduce((sum, keys) => sum + keys.length, 0));
    let filled = 0;
    for (const keys of lists) {
      all.set(keys, filled);
      filled += keys.length;
    }
    all.sort();
    const starts = new Uint32Array(all.length + 1);
    let distinct = 0;
    for (let place = 0; place < all.length; place++) {
      if (distinct > 0 && all[place] === all[distinct - 1]) continue;
      starts[distinct] = place;
      all[distinct++] = all[place] ?? 0;
    }
    starts[distinct] = all.length;
    this.#keys = all.slice(0, distinct);
    this.#starts = starts.slice(0, distinct + 1);

    this.lists = new Uint32Array(all.length);
    for (const [list, keys] of lists.entries()) {
      for (let at = 0; at < keys.length; at++) {
        const index = seek(this.#keys, keys[at] ?? 0, 0, distinct);
        const place = starts[index] ?? 0;
        starts[index] = place + 1;
        this.lists[place] = list;
        onPlace?.(place, list, at);
      }
    }
  }

  spanOf(key: number): Span {
    const index = seek(this.#keys, key, 0, this.#keys.length);
    if (this.#keys[index] !== key) return { start: 0, end: 0 };
    return { start: this.#starts[index] ?? 0, end: this.#starts[index + 1] ?? 0 };
  }

  /** Undefined if the list does not hold the span's key. */
  placeOf(list: number, { start, end }: Span): number | undefined {
    const place = seek(this.lists, list, start, end);
    return place < end && this.lists[place] === list ? place : undefined;
  }

  holds(list: number, key: number): boolean {
    return this.placeOf(list, this.spanOf(key)) !== undefined;
  }
}
