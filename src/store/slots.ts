import { createSecretKey, type KeyObject } from "node:crypto";
import { decrypt, encrypt, WRAPPED_KEY_BYTES } from "../../keys/seal.js";
import type { Sql } from "./sqlite/sql.js";

const DESTROYED = Buffer.alloc(WRAPPED_KEY_BYTES);

/** No erasure or check reads a segment of another kind, so such a row must not keep a key alive. */
export const KNOWN_SEGMENT = "kind IN ('terms', 'vectors', 'catalog')";
const SEGMENT_SLOTS = `SELECT slot, owner FROM segments WHERE ${KNOWN_SEGMENT}`;
/** Every slot in use, with the owner whose id it is wrapped with. */
const SLOTS_IN_USE = `SELECT slot, owner FROM bodies UNION ALL ${SEGMENT_SLOTS}`;

/** The keys of bodies and segments, wrapped under the master key. A slot is never deleted: schema.ts says why. */
export class Slots {
  private master: KeyObject;
  /** The newest slot, if the open transaction added it. */
  last: number | undefined;

  constructor(
    private readonly sql: Sql,
    master: Uint8Array,
  ) {
    this.master = createSecretKey(master);
  }

  useMaster(master: Uint8Array): void {
    this.master = createSecretKey(master);
  }

  /** `associated` must be no owner's id, so that this can never pass for a wrapped key. */
  sealUnderMaster(plaintext: Uint8Array, associated: string): Buffer {
    return encrypt(this.master, plaintext, associated);
  }

  openUnderMaster(sealed: Uint8Array, associated: string): Buffer | undefined {
    return decrypt(this.master, sealed, associated);
  }

  add(key: Uint8Array, owner: string): number {
    this.last = (this.last ?? this.sql.value<number>("SELECT max(slot) FROM slots") ?? 0) + 1;
    this.sql.insertSoon("INSERT OR FAIL INTO slots VALUES (?, ?)", this.last, encrypt(this.master, key, owner));
    return this.last;
  }

  unwrap(wrapped: Uint8Array | null | undefined, owner: string): Buffer | undefined {
    return wrapped ? decrypt(this.master, wrapped, owner) : undefined;
  }

  open(slot: number, owner: string): Buffer | undefined {
    return this.unwrap(this.sql.value<Buffer>("SELECT wrapped FROM slots WHERE slot = ?", slot), owner);
  }

  replace(slot: number, key: Uint8Array, owner: string): void {
    this.overwrite(slot, encrypt(this.master, key, owner));
  }

  destroy(slot: number): void {
    this.overwrite(slot, DESTROYED);
  }

  destroyAll(): void {
    this.sql.run("UPDATE slots SET wrapped = ?", DESTROYED);
  }

  private overwrite(slot: number, wrapped: Uint8Array): void {
    this.sql.run("UPDATE slots SET wrapped = ? WHERE slot = ?", wrapped, slot);
  }

  /** Slots that hold a key although nothing is sealed under it: each should have been destroyed. */
  strays(): number[] {
    return this.sql.values(
      `SELECT slot FROM slots WHERE wrapped != ? AND slot NOT IN (SELECT slot FROM (${SLOTS_IN_USE}))`,
      DESTROYED,
    );
  }

  destroyStrays(): void {
    for (const slot of this.strays()) this.destroy(slot);
  }

  /** Destroys the keys of these owners that another's row leads to, and that so pass for being in use. */
  destroyMislabelled(owners: string[]): void {
    if (owners.length === 0) return;
    for (const { slot, owner } of this.uses()) {
      if (!this.open(slot, owner) && owners.some((other) => this.open(slot, other))) this.destroy(slot);
    }
  }

  private *uses(): Generator<{ seq?: number; slot: number; owner: string }> {
    type Use = { seq: number; slot: number; owner: string };
    yield* this.sql.paged<Use>(
      "SELECT seq, slot, owner FROM bodies WHERE seq >= ? ORDER BY seq",
      Number.MIN_SAFE_INTEGER,
    );
    yield* this.sql.rows<Use>(SEGMENT_SLOTS);
  }

  /** Moves every slot from the `previous` master key to the one in use. A damaged slot is left as it is. */
  rewrapFrom(previous: Uint8Array, onReach: (seq: number) => void): void {
    const old = new Slots(this.sql, previous);
    let moved = 0;
    for (const { seq, slot, owner } of this.uses()) {
      if (moved++ % 1024 === 0 && seq !== undefined) onReach(seq);
      const key = old.open(slot, owner);
      if (key) this.replace(slot, key, owner);
    }
    this.destroyStrays();
  }
}
