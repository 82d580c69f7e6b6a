// Lists and a map that hold millions of hashes, numbers and ids in little memory. No rule of the log is here.
import { equalBytes } from "@noble/ciphers/utils.js";
import { createView, hexToBytes } from "@noble/hashes/utils.js";

const PAGE = 4096;
const ID_BYTES = 16;

/** Gives the next so many bytes of a monitor's state. Each `unpack` takes just what its `pack` gave. */
export type Take = (length: number) => Uint8Array;

/** Values of one width, packed into pages: a million separate arrays would take several times the memory. */
export class PackedList {
  length = 0;
  readonly #pages: Uint8Array[] = [];

  constructor(readonly width: number) {}

  push(value: Uint8Array): void {
    if (this.length % PAGE === 0) this.#pages.push(new Uint8Array(this.width * PAGE));
    this.at(this.length++).set(value);
  }

  at(index: number): Uint8Array {
    const page = index < this.length ? this.#pages[Math.floor(index / PAGE)] : undefined;
    if (!page) throw new RangeError(`Nothing at ${index}.`);
    const start = this.width * (index % PAGE);
    return page.subarray(start, start + this.width);
  }

  pack(): Uint8Array[] {
    return this.#pages.map((page, index) => page.subarray(0, this.width * (this.length - index * PAGE)));
  }

  /** Fills an empty list. */
  unpack(length: number, take: Take): void {
    for (; this.length < length; this.length = Math.min(length, this.length + PAGE)) {
      const page = new Uint8Array(this.width * PAGE);
      page.set(take(this.width * Math.min(PAGE, length - this.length)));
      this.#pages.push(page);
    }
  }
}

/** Whole numbers below 2^32, which are 0 until they are set. The garbage collector would keep room beside an array. */
export class Column {
  readonly #pages: Uint32Array[] = [];

  set(index: number, value: number): void {
    const page = this.#pages[Math.floor(index / PAGE)] ?? new Uint32Array(PAGE);
    this.#pages[Math.floor(index / PAGE)] = page;
    page[index % PAGE] = value;
  }

  at(index: number): number {
    return this.#pages[Math.floor(index / PAGE)]?.[index % PAGE] ?? 0;
  }

  pack(length: number): Uint8Array {
    const view = new DataView(new ArrayBuffer(4 * length));
    for (let index = 0; index < length; index++) view.setUint32(4 * index, this.at(index));
    return new Uint8Array(view.buffer);
  }

  unpack(length: number, take: Take): void {
    const view = createView(take(4 * length));
    for (let index = 0; index < length; index++) this.set(index, view.getUint32(4 * index));
  }
}

/** The index of the first item that passes, or the length. All that fail must come before all that pass. */
export function firstPassing<Item>(items: Item[], passes: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (passes(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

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

  at(position: number): Uint8Array {
    return this.#ids.at(position);
  }

  /** Gives a new id the next position. */
  add(id: string): void {
    this.#ids.push(hexToBytes(id));
    const count = this.#ids.length;
    if (2 * count <= this.#slots.length) this.#place(count - 1);
    else this.#placeAll();
  }

  pack(): Uint8Array[] {
    return this.#ids.pack();
  }

  unpack(length: number, take: Take): void {
    this.#ids.unpack(length, take);
    this.#placeAll();
  }

  #placeAll(): void {
    let room = this.#slots.length;
    while (room < 2 * this.#ids.length) room *= 4;
    this.#slots = new Uint32Array(room);
    for (let position = 0; position < this.#ids.length; position++) this.#place(position);
  }

  #place(position: number): void {
    this.#slots[this.#slotOf(this.#ids.at(position))] = position + 1;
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
