import { randomBytes } from "node:crypto";
import { grown } from "../../../base/columns.js";

export const ID_BYTES = 16;
const WORDS = 4;
const ID = /^[0-9a-f]{32}$/;
/** An imported file can choose its ids, and must not be able to pile them into one bucket. */
const SEED = randomBytes(4).readInt32LE();

const sought = new Int32Array(WORDS);
const soughtBytes = Buffer.from(sought.buffer);

function hashOf(words: Int32Array, start: number): number {
  let hash = SEED;
  for (let word = start; word < start + WORDS; word++) {
    hash = Math.imul(hash ^ (words[word] as number), 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca77);
    hash ^= hash >>> 13;
  }
  return hash;
}

/** Ids in order, each of which can be found again. A Map of a million strings would take five times the memory. */
export class IdList {
  length = 0;
  private words = new Int32Array(0);
  private bytes = Buffer.alloc(0);
  /** Open addressing: each place plus one, or 0. It is filled only once an id is looked for, which a recall never does. */
  private table = new Int32Array(0);
  private filed = 0;

  at(place: number): string {
    return this.bytes.toString("hex", place * ID_BYTES, (place + 1) * ID_BYTES);
  }

  slice(first: number, end: number): Buffer {
    return this.bytes.subarray(first * ID_BYTES, end * ID_BYTES);
  }

  reserve(length: number): void {
    if (this.words.length >= length * WORDS) return;
    this.words = grown(this.words, length * WORDS);
    this.bytes = Buffer.from(this.words.buffer);
  }

  push(id: string): void {
    if (!ID.test(id)) throw new RangeError("An id is 32 hex digits.");
    this.reserve(this.length + 1);
    this.bytes.write(id, this.length++ * ID_BYTES, "hex");
  }

  pushAll(ids: Uint8Array): void {
    this.reserve(this.length + ids.length / ID_BYTES);
    this.bytes.set(ids, this.length * ID_BYTES);
    this.length += ids.length / ID_BYTES;
  }

  placeOf(id: string): number | undefined {
    if (!ID.test(id)) return undefined;
    this.fileAll();
    soughtBytes.write(id, "hex");
    const { table, words } = this;
    const mask = table.length - 1;
    for (let bucket = hashOf(sought, 0) & mask; table[bucket] !== 0; bucket = (bucket + 1) & mask) {
      const place = (table[bucket] as number) - 1;
      let word = 0;
      while (word < WORDS && words[place * WORDS + word] === sought[word]) word++;
      if (word === WORDS) return place;
    }
    return undefined;
  }

  /** Newest first, so that each leaves the table as it found it. */
  truncate(length: number): void {
    for (; this.filed > length; this.filed--) this.table[this.bucketHolding(this.filed - 1, this.filed)] = 0;
    this.length = length;
  }

  private fileAll(): void {
    if (this.table.length * 0.7 <= this.length) {
      this.table = new Int32Array(2 ** Math.ceil(Math.log2(1.5 * this.length + 256)));
      this.filed = 0;
    }
    for (; this.filed < this.length; this.filed++) this.table[this.bucketHolding(this.filed, 0)] = this.filed + 1;
  }

  /** The first bucket with this content, on the way from the home of the id at `place`. */
  private bucketHolding(place: number, content: number): number {
    const mask = this.table.length - 1;
    let bucket = hashOf(this.words, place * WORDS) & mask;
    while (this.table[bucket] !== content) bucket = (bucket + 1) & mask;
    return bucket;
  }
}
