import { entryOf } from "./maps.js";

/** Union-find: items start apart, and `join` merges their groups. */
export class Groups<T> {
  readonly #groupOf = new Map<T, T[]>();

  /** The same array for all items of one group. */
  of(item: T): T[] {
    return entryOf(this.#groupOf, item, () => [item]);
  }

  together(a: T, b: T): boolean {
    return this.#groupOf.has(a) && this.#groupOf.get(a) === this.#groupOf.get(b);
  }

  join(a: T, b: T): void {
    const [first, second] = [this.of(a), this.of(b)];
    if (first === second) return;
    const [larger, smaller] = first.length < second.length ? [second, first] : [first, second];
    for (const item of smaller) {
      larger.push(item);
      this.#groupOf.set(item, larger);
    }
  }

  /** The groups of two or more, largest first. */
  all(): T[][] {
    return [...new Set(this.#groupOf.values())].filter((group) => group.length > 1).sort((a, b) => b.length - a.length);
  }
}
