import { nodeHash, rootOf } from "../core/merkle.js";
import { PackedList, type Take } from "./packed.js";

/** A growing RFC 6962 tree that can give its root at any earlier size. */
export class Tree {
  /** Level h holds the roots of the complete subtrees of 2^h leaves. */
  readonly #levels: PackedList[] = [];

  get size(): number {
    return this.#level(0).length;
  }

  leafAt(index: number): Uint8Array {
    return this.#level(0).at(index);
  }

  append(leaf: Uint8Array): void {
    for (let height = 0, hash = leaf; ; height++) {
      const level = this.#level(height);
      level.push(hash);
      if (level.length % 2 === 1) return;
      hash = nodeHash(level.at(level.length - 2), hash);
    }
  }

  /** The root over the first `size` leaves followed by `more`. The tree does not change. */
  rootAt(size: number, more: Uint8Array[] = []): Uint8Array {
    const peaks: (Uint8Array | undefined)[] = [];
    for (let count = size; count > 0; count = Math.floor(count / 2)) {
      peaks.push(count % 2 === 1 ? this.#level(peaks.length).at(count - 1) : undefined);
    }
    return rootOf(more, peaks);
  }

  pack(): Uint8Array[] {
    return this.#levels.flatMap((level) => level.pack());
  }

  unpack(size: number, take: Take): void {
    for (let height = 0; 2 ** height <= size; height++)
      this.#level(height).unpack(Math.floor(size / 2 ** height), take);
  }

  #level(height: number): PackedList {
    this.#levels[height] ??= new PackedList(32);
    return this.#levels[height];
  }
}
