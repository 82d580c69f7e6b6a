import { randomId } from "../../keys/random.js";
import { decrypt, encrypt, newKey } from "../../keys/seal.js";
import type { Slots } from "./slots.js";
import type { Sql } from "./sqlite/sql.js";

export interface SegmentInfo {
  id: number;
  /** The range of `seq` that it covers. */
  first: number;
  last: number;
  /** Random, and new with each rewrite. It is also the segment's id as the owner of its slot. */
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

/** No body's owner begins so. A body's key may have been disclosed, and must not be able to seal a segment. */
const STAMP_PREFIX = "segment ";
const isStamp = (owner: unknown) => typeof owner === "string" && owner.startsWith(STAMP_PREFIX);

export type SegmentsReader = Pick<Segments, "list" | "open">;

/** Pieces of the catalog or of the search index, of one kind, each sealed under a slot of its own. */
export class Segments {
  /** `historyAt` names the log up to an entry, so that a segment of a log that went another way does not open. */
  constructor(
    private readonly kind: "catalog" | "terms" | "vectors",
    private readonly sql: Sql,
    private readonly slots: Slots,
    private readonly historyAt: (seq: number) => string = () => "",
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
    const { key, owner, data } = this.seal(first, last, bytes);
    const query = "INSERT INTO segments (kind, first, last, owner, slot, data) VALUES (?, ?, ?, ?, ?, ?)";
    this.sql.run(query, this.kind, first, last, owner, this.slots.add(key, owner), data);
  }

  /** The fresh key overwrites the old one, so stale copies of the old ciphertext stay shut. */
  replace(id: number, bytes: Uint8Array, newLast?: number): void {
    const row = this.sql.row<SegmentRow>("SELECT first, last, owner, slot FROM segments WHERE id = ?", id);
    if (!row) throw new RangeError(`There is no segment ${id}.`);
    const last = newLast ?? row.last;
    const { key, owner, data } = this.seal(row.first, last, bytes);
    // A damaged row may name a record's slot. Its own key is then among those that nothing uses.
    const leadsToKey = this.keyOf(row) !== undefined;
    const slot = leadsToKey ? row.slot : this.slots.add(key, owner);
    if (leadsToKey) this.slots.replace(slot, key, owner);
    this.sql.run(
      "UPDATE segments SET last = ?, owner = ?, slot = ?, data = ? WHERE id = ?",
      last,
      owner,
      slot,
      data,
      id,
    );
    if (!leadsToKey) this.slots.destroyStrays();
  }

  drop(id: number): void {
    const row = this.sql.row<SegmentRow>("DELETE FROM segments WHERE id = ? RETURNING slot, owner", id);
    // If the row does not lead to its key, that is among those that nothing uses.
    if (row && this.keyOf(row)) this.slots.destroy(row.slot);
    else this.slots.destroyStrays();
  }

  private keyOf({ slot, owner }: SegmentRow): Buffer | undefined {
    return isStamp(owner) ? this.slots.open(slot, owner) : undefined;
  }

  private seal(first: number, last: number, bytes: Uint8Array) {
    const [key, owner] = [newKey(), STAMP_PREFIX + randomId()];
    return { key, owner, data: encrypt(key, bytes, this.associatedData({ owner, first, last })) };
  }

  /** Binds the ciphertext to its place, so that an edited range fails to open. */
  private associatedData({ owner, first, last }: Pick<SegmentRow, "owner" | "first" | "last">): string {
    return [owner, this.kind, first, last, this.historyAt(last)].join("\n");
  }
}
