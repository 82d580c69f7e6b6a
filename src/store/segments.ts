import { decrypt, encrypt, newKey } from "../../keys/seal.js";
import type { IndexRoll } from "./index-roll.js";
import { type Slots, stampOf } from "./keys/slots.js";
import type { Sql } from "./sqlite/sql.js";

export interface SegmentInfo {
  id: number;
  /** The range of `seq` that it covers. */
  first: number;
  last: number;
  /** It names the segment's key, and so is new with each rewrite. */
  stamp: string;
}

export interface SegmentRow {
  kind: string;
  first: number;
  last: number;
  owner: string;
  slot: number;
  data: Buffer;
}

export type SegmentsReader = Pick<Segments, "list" | "open">;

/** Pieces of the catalog or of the search index, of one kind, each sealed under a slot of its own. */
export class Segments {
  /** `historyAt` names the log up to an entry, so that a segment of a log that went another way does not open. */
  constructor(
    private readonly kind: "catalog" | "terms" | "vectors",
    private readonly sql: Sql,
    private readonly slots: Slots,
    private readonly historyAt: (seq: number) => string = () => "",
    private readonly roll?: IndexRoll,
  ) {}

  list(): SegmentInfo[] {
    const query = "SELECT id, first, last, owner AS stamp FROM segments WHERE kind = ? ORDER BY first, id";
    return this.sql.rows(query, this.kind);
  }

  /** Undefined unless it is the segment that was listed. The list comes from an index, which can be made to differ from its table. */
  open({ id, first, last, stamp }: SegmentInfo): Uint8Array | undefined {
    const row = this.sql.row<SegmentRow>("SELECT * FROM segments WHERE id = ?", id);
    const isListed = row?.owner === stamp && row.first === first && row.last === last;
    const key = isListed ? this.keyOf(row) : undefined;
    return row && key && decrypt(key, row.data, this.associatedData(row));
  }

  add(first: number, last: number, bytes: Uint8Array): void {
    this.roll?.check();
    const { key, owner, data } = this.seal(first, last, bytes);
    const query = "INSERT INTO segments (kind, first, last, owner, slot, data) VALUES (?, ?, ?, ?, ?, ?)";
    this.sql.run(query, this.kind, first, last, owner, this.slots.add(key, "segment"), data);
  }

  /** It gets a fresh key and the old one is destroyed, so stale copies of the old ciphertext stay shut. */
  replace(id: number, bytes: Uint8Array, newLast?: number): void {
    this.roll?.check();
    const row = this.sql.row<SegmentRow>("SELECT first, last, owner, slot FROM segments WHERE id = ?", id);
    if (!row) throw new RangeError(`There is no segment ${id}.`);
    const last = newLast ?? row.last;
    const { key, owner, data } = this.seal(row.first, last, bytes);
    this.destroyKeyOf(row);
    const slot = this.slots.add(key, "segment");
    this.sql.run(
      "UPDATE segments SET last = ?, owner = ?, slot = ?, data = ? WHERE id = ?",
      last,
      owner,
      slot,
      data,
      id,
    );
  }

  drop(id: number): void {
    this.roll?.check();
    this.destroyKeyOf(this.sql.row<SegmentRow>("DELETE FROM segments WHERE id = ? RETURNING slot, owner", id));
  }

  /** One that does not open may hold anything, whatever range its row gives. */
  dropDamaged(): void {
    for (const info of this.list()) if (!this.open(info)) this.drop(info.id);
  }

  /** A damaged row may name another's slot. */
  private destroyKeyOf(row: SegmentRow | undefined): void {
    if (row && this.keyOf(row)) this.slots.destroy(row.slot);
    else this.slots.loseTrack();
  }

  private keyOf({ slot, owner }: SegmentRow): Buffer | undefined {
    const key = this.slots.open(slot, "segment");
    return key && stampOf(key) === owner ? key : undefined;
  }

  private seal(first: number, last: number, bytes: Uint8Array) {
    const key = newKey();
    const owner = stampOf(key);
    return { key, owner, data: encrypt(key, bytes, this.associatedData({ owner, first, last })) };
  }

  /** Binds the ciphertext to its place, so that an edited range fails to open. */
  private associatedData({ owner, first, last }: Pick<SegmentRow, "owner" | "first" | "last">): string {
    return [owner, this.kind, first, last, this.historyAt(last)].join("\n");
  }
}
