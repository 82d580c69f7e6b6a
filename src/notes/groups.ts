/** Union-find: items start apart, and `join` merges their groups. */
export class Groups<T> {
  readonly #groupOf = new Map<T, T[]>();

  together(a: T, b: T): boolean {
    return this.#groupOf.has(a) && this.#groupOf.get(a) === this.#groupOf.get(b);
  }

  join(a: T, b: T): void {
    if (this.together(a, b)) return;
    const [first, second] = [this.#group(a), this.#group(b)];
    const [larger, smaller] = first.length < second.length ? [second, first] : [first, second];
    for (const item of smaller) {
      larger.push(item);
      this.#groupOf.set(item, larger);
    }
  }

  /** The groups of two or more, largest first. */
  all(): T[][] {
    return [...new Set(this.#groupOf.values())].sort((a, b) => b.length - a.length);
  }

  #group(item: T): T[] {
    const group = this.#groupOf.get(item) ?? [item];
    this.#groupOf.set(item, group);
    return group;
  }
}
