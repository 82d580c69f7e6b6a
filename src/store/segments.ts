import { randomId } from "../../keys/random.js";
import { decrypt, encrypt, newKey } from "../../keys/seal.js";
import type { Slots } from "./slots.js";
import { storeDamaged } from "./sqlite/database.js";
import type { Sql } from "./sqlite/sql.js";

export interface SegmentInfo {
  id: number;
  /** The range of `seq` that it covers. */
  first: number;
  last: number;
  /** Random, and new with each rewrite. It is also the segment's id as the owner of its slot. */
  stamp: string;
}

interface SegmentRow {
  kind: string;
  first: number;
  last: number;
  owner: string;
  slot: number;
}

/** Binds the ciphertext to its place, so that an edited range fails to open. */
const associatedData = ({ owner, kind, first, last }: Omit<SegmentRow, "slot">) =>
  `${owner}\n${kind}\n${first}\n${last}`;

export type SegmentsReader = Pick<Segments, "list" | "open">;

/** Pieces of the search index of one kind, each sealed under a slot of its own. */
export class Segments {
  constructor(
    private readonly kind: "terms" | "vectors",
    private readonly sql: Sql,
    private readonly slots: Slots,
  ) {}

  list(): SegmentInfo[] {
    return this.sql.rows(
      "SELECT id, first, last, owner AS stamp FROM segments WHERE kind = ? ORDER BY first, id",
      this.kind,
    );
  }

  /** Throws `index_damaged` if the segment does not open. */
  open(id: number): Uint8Array {
    const row = this.sql.row<SegmentRow & { data: Buffer }>("SELECT * FROM segments WHERE id = ?", id);
    const key = row && this.slots.open(row.slot, row.owner);
    const bytes = key && decrypt(key, row.data, associatedData(row));
    if (!bytes) throw storeDamaged(`Index segment ${id} does not open.`, "index_damaged");
    return bytes;
  }

  add(first: number, last: number, bytes: Uint8Array): void {
    const { kind } = this;
    const [key, owner] = [newKey(), randomId()];
    const data = encrypt(key, bytes, associatedData({ owner, kind, first, last }));
    this.sql.run(
      "INSERT INTO segments (kind, first, last, owner, slot, data) VALUES (?, ?, ?, ?, ?, ?)",
      ...[kind, first, last, owner, this.slots.add(key, owner), data],
    );
    this.touch();
  }

  /** The fresh key overwrites the old one, so stale copies of the old ciphertext stay shut. */
  replace(id: number, bytes: Uint8Array): void {
    const row = this.sql.row<SegmentRow>("SELECT kind, first, last, owner, slot FROM segments WHERE id = ?", id);
    if (!row) throw storeDamaged(`Index segment ${id} is missing.`, "index_damaged");
    const [key, owner] = [newKey(), randomId()];
    this.slots.replace(row.slot, key, owner);
    const data = encrypt(key, bytes, associatedData({ ...row, owner }));
    this.sql.run("UPDATE segments SET owner = ?, data = ? WHERE id = ?", owner, data, id);
    this.touch();
  }

  drop(id: number): void {
    const row = this.sql.row<SegmentRow>("DELETE FROM segments WHERE id = ? RETURNING slot, owner", id);
    // A damaged row may name a record's slot. Its own is then among those that nothing uses.
    if (row && this.slots.open(row.slot, row.owner)) this.slots.destroy(row.slot);
    else this.slots.destroyStrays();
    this.touch();
  }

  /** A process of release 1 that has the store open learns of the change by this. */
  private touch(): void {
    this.sql.run("UPDATE head SET segment_version = segment_version + 1");
  }
}
