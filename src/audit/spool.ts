import { constants, deflateRawSync, inflateRawSync } from "node:zlib";

const ITEMS_IN_PAGE = 128;
const PACKING = { level: constants.Z_BEST_SPEED };

/** A long list of JSON values, compressed outside the JavaScript heap. It outlasts the transaction that filled it. */
export class Spool<Item> implements Iterable<Item> {
  private readonly pages: Uint8Array[] = [];
  private last: Item[] = [];

  push(item: Item): void {
    if (this.last.push(item) < ITEMS_IN_PAGE) return;
    // What zlib gives may be a small part of a larger buffer.
    this.pages.push(new Uint8Array(deflateRawSync(JSON.stringify(this.last), PACKING)));
    this.last = [];
  }

  *[Symbol.iterator](): Generator<Item> {
    for (const page of this.pages) yield* JSON.parse(inflateRawSync(page).toString());
    yield* this.last;
  }
}
