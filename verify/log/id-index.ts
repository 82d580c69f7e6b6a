import { equalBytes } from "@noble/ciphers/utils.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import { PackedList } from "./tree.js";

const ID_BYTES = 16;

/** The position of each id, in a hash table outside the JavaScript heap. With a Map, a million entries pass 500 MB. */
export class IdIndex {
  readonly #ids = new PackedList(ID_BYTES);
  /** Tabulation hashing. The signer chooses the ids, but cannot know which of them would collide. */
  readonly #salts = crypto.getRandomValues(new Int32Array(ID_BYTES * 256));
  /** Positions plus one, so that 0 is an empty slot. At least half are empty. */
  #slots = new Uint32Array(16);

  positionOf(id: string): number | undefined {
    const found = this.#slots[this.#slotOf(hexToBytes(id))];
    return found ? found - 1 : undefined;
  }

  /** Gives a new id the next position. */
  add(id: string): void {
    this.#ids.push(hexToBytes(id));
    const isFull = 2 * this.#ids.length > this.#slots.length;
    if (isFull) this.#slots = new Uint32Array(4 * this.#slots.length);
    for (let position = isFull ? 0 : this.#ids.length - 1; position < this.#ids.length; position++) {
      this.#slots[this.#slotOf(this.#ids.at(position))] = position + 1;
    }
  }

  /** The slot that holds this id, or else the empty one where it belongs. */
  #slotOf(id: Uint8Array): number {
    let hash = 0;
    for (let i = 0; i < ID_BYTES; i++) hash ^= this.#salts[256 * i + (id[i] ?? 0)] ?? 0;
    for (; ; hash++) {
      const slot = hash & (this.#slots.length - 1);
      const found = this.#slots[slot];
      if (!found || equalBytes(this.#ids.at(found - 1), id)) return slot;
    }
  }
}
