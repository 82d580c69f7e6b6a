import { decrypt, encrypt, hashKey, WRAPPED_KEY_BYTES } from "../../../keys/seal.js";
import type { Sql } from "../sqlite/sql.js";
import { FAN_OUT, type KeyTree } from "./key-tree.js";

const DESTROYED = Buffer.alloc(WRAPPED_KEY_BYTES);

/** No erasure or check reads a segment of another kind, so such a row must not keep a key alive. */
export const KNOWN_SEGMENT = "kind IN ('terms', 'vectors', 'catalog')";
const SLOTS_IN_USE = `SELECT slot FROM bodies UNION ALL SELECT slot FROM segments WHERE ${KNOWN_SEGMENT}`;

/** A body's key may have been disclosed, so it must never pass for a segment's. */
const USES = ["body", "segment"] as const;
type Use = (typeof USES)[number];

/** What a segment's row calls its key. */
export const stampOf = (key: Uint8Array) => hashKey(key).slice(0, 32);

export const bucketOf = (slot: number) => Math.floor(slot / FAN_OUT);

export const unwrap = (bucketKey: Uint8Array, wrapped: Uint8Array, use: Use, slot: number) =>
  decrypt(bucketKey, wrapped, `${use} ${slot}`);

/**
 * The keys of bodies and segments, each wrapped under its bucket's key. A slot is never deleted (schema.ts says why), and
 * never used again.
 *
 * A bucket is renewed when it loses a key, when it has filled up, and, if it is the newest, by each erasure. So after an
 * erasure no living bucket key has ever wrapped anything but what it wraps now, not even in a write that was cut short.
 */
export class Slots {
  /** The newest slot, and the bucket that was the newest before, once the open transaction has added one. */
  private added: { last: number; after: number } | undefined;
  private hasLostTrack = false;
  private readonly sought = new Set<string>();
  private onReach: ((slot: number) => void) | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly tree: KeyTree,
  ) {}

  get isRenewalDue(): boolean {
    return this.hasLostTrack || this.tree.isDue;
  }

  add(key: Uint8Array, use: Use): number {
    if (!this.added) {
      const last = this.newest();
      this.added = { last, after: bucketOf(last) };
    }
    const slot = ++this.added.last;
    const opensBucket = slot % FAN_OUT === 0;
    if (opensBucket && bucketOf(slot - 1) === this.added.after) this.tree.markDue(this.added.after);
    const bucketKey = opensBucket ? this.tree.begin(0, bucketOf(slot)) : this.tree.keyToWrap(0, bucketOf(slot));
    this.sql.insertSoon("INSERT OR FAIL INTO slots VALUES (?, ?)", slot, encrypt(bucketKey, key, `${use} ${slot}`));
    return slot;
  }

  /** For an upgrade: puts the key of a body into the slot that it had. */
  takeIn(slot: number, key: Uint8Array): void {
    this.overwrite(slot, encrypt(this.tree.keyToWrap(0, bucketOf(slot)), key, `body ${slot}`));
  }

  wrapped(slot: number): Buffer | undefined {
    return this.sql.value<Buffer>("SELECT wrapped FROM slots WHERE slot = ?", slot);
  }

  open(slot: number, use: Use, wrapped: Uint8Array | null = this.wrapped(slot) ?? null): Buffer | undefined {
    const bucketKey = wrapped && this.tree.key(0, bucketOf(slot));
    return bucketKey ? unwrap(bucketKey, wrapped, use, slot) : undefined;
  }

  /** Copies, since a key may be a view of a larger buffer, all of which would go with it to another thread. */
  bucketKeys(slots: number[]): Map<number, Uint8Array> {
    const keys = new Map<number, Uint8Array>();
    for (const bucket of new Set(slots.map(bucketOf))) {
      const key = this.tree.key(0, bucket);
      if (key) keys.set(bucket, new Uint8Array(key));
    }
    return keys;
  }

  destroy(slot: number): void {
    this.overwrite(slot, DESTROYED);
    this.tree.markDue(bucketOf(slot));
  }

  destroyAll(): void {
    this.sql.run("UPDATE slots SET wrapped = ?", DESTROYED);
  }

  /**
   * A key is to be destroyed, and no row leads to it. It may lie in any bucket, or in an earlier copy of any. Another
   * row may even claim its slot, so a body's key is sought by the hash that its entry has.
   */
  loseTrack(hashes: string[] = []): void {
    this.hasLostTrack = true;
    for (const hash of hashes) this.sought.add(hash);
  }

  /** Slots that hold a key although nothing is sealed under it: each should have been destroyed. */
  strays(): number[] {
    const query = `SELECT slot FROM slots WHERE wrapped != ? AND slot NOT IN (SELECT slot FROM (${SLOTS_IN_USE}))`;
    return this.sql.values(query, DESTROYED);
  }

  /** Destroys the strays now, and has every bucket renewed before the commit. */
  renewAll(onReach?: (slot: number) => void): void {
    for (const slot of this.strays()) this.destroy(slot);
    this.tree.markAllDue();
    this.onReach ??= onReach;
    this.hasLostTrack = false;
  }

  /** The last thing that a write does to the slots. The root is then under `master`. */
  renew(master: Uint8Array): void {
    if (this.hasLostTrack) this.renewAll();
    if (!this.tree.isUnder(master)) this.tree.markDue(bucketOf(this.newest()));
    if (this.tree.isDue) this.tree.renew(master, (bucket, from, to) => from && this.rewrap(bucket, from, to));
  }

  /** What was added may have been taken back. */
  rewound(): void {
    this.added = undefined;
  }

  /** Nothing is owed any longer, since the transaction has ended. */
  settled(): void {
    this.added = this.onReach = undefined;
    this.hasLostTrack = false;
    this.sought.clear();
    this.tree.dropMarks();
  }

  /** A damaged slot is left as it is. */
  private rewrap(bucket: number, from: Uint8Array, to: Uint8Array): void {
    if (bucket % FAN_OUT === 0) this.onReach?.(bucket * FAN_OUT);
    const query = "SELECT slot, wrapped FROM slots WHERE slot >= ? AND slot < ? AND wrapped != ?";
    type Row = { slot: number; wrapped: Buffer };
    for (const { slot, wrapped } of this.sql.rows<Row>(query, bucket * FAN_OUT, (bucket + 1) * FAN_OUT, DESTROYED)) {
      for (const use of USES) {
        const key = unwrap(from, wrapped, use, slot);
        if (!key) continue;
        this.overwrite(slot, this.lives(key, use) ? encrypt(to, key, `${use} ${slot}`) : DESTROYED);
        break;
      }
    }
  }

  private lives(key: Uint8Array, use: Use): boolean {
    if (use === "body") return this.sought.size === 0 || !this.sought.has(hashKey(key));
    return this.sql.value(`SELECT 1 FROM segments WHERE ${KNOWN_SEGMENT} AND owner = ?`, stampOf(key)) !== undefined;
  }

  private newest(): number {
    return this.sql.value<number>("SELECT max(slot) FROM slots") ?? 0;
  }

  private overwrite(slot: number, wrapped: Uint8Array): void {
    this.sql.run("UPDATE slots SET wrapped = ? WHERE slot = ?", wrapped, slot);
  }
}
