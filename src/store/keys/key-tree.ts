// The key tree of secure deletion (Boneh and Lipton; Reardon and others). Each bucket's key wraps the slots, or the
// buckets, below it, and the master key wraps the root. To renew a bucket is to give it and all above it fresh keys, so
// that what it no longer holds is left under keys that only an earlier root leads to.
import { attempt } from "../../../base/attempt.js";
import { decrypt, encrypt, newKey } from "../../../keys/seal.js";
import type { Sql } from "../sqlite/sql.js";

export const FAN_OUT = 32;
/** Level 0 holds slots. The root holds one bucket for each 1,048,576 of them. */
const ROOT = 4;
/** Much hangs on one of these rows, so each is kept twice, in pages apart. */
const TABLES = ["buckets", "spare_buckets"] as const;
const MOST_KEYS_KEPT = 4096;

const parentOf = (level: number, position: number) => (level + 1 === ROOT ? 0 : Math.floor(position / FAN_OUT));
const nameOf = (level: number, position: number) => `bucket ${level} ${position}`;

/** Moves a bucket's slots from its old key, if that opened, to its new one. */
export type Rewrap = (bucket: number, from: Uint8Array | undefined, to: Uint8Array) => void;

export class KeyTree {
  private readonly keys = new Map<string, Uint8Array>();
  /** The buckets that the open transaction must renew before it commits. */
  private readonly due = new Set<string>();
  private isAllDue = false;

  constructor(
    private readonly sql: Sql,
    private master: Uint8Array,
  ) {}

  get isDue(): boolean {
    return this.isAllDue || this.due.size > 0;
  }

  isUnder(master: Uint8Array): boolean {
    return master === this.master;
  }

  get root(): Uint8Array | undefined {
    return this.key(ROOT, 0);
  }

  /** The stored tree may have changed, and is under this master key. */
  reload(master = this.master): void {
    this.master = master;
    this.keys.clear();
  }

  /** Undefined if there is no such bucket, or if neither copy of its key opens. */
  key(level: number, position: number): Uint8Array | undefined {
    const name = nameOf(level, position);
    const known = this.keys.get(name);
    if (known) return known;
    const [usual, spare] = TABLES;
    const key = attempt(() => this.storedKey(usual, level, position)) ?? this.storedKey(spare, level, position);
    if (key) this.keep(name, key);
    return key;
  }

  /** As `key`, inside a write. A bucket that has none gets one. */
  keyToWrap(level: number, position: number): Uint8Array {
    return this.key(level, position) ?? this.begin(level, position);
  }

  /** Makes the key of a bucket that holds nothing yet. */
  begin(level: number, position: number): Uint8Array {
    const key = newKey();
    this.put(level, position, key, level === ROOT ? this.master : this.keyToWrap(level + 1, parentOf(level, position)));
    return key;
  }

  /** The root to seal a head under. */
  rootToSeal(): Uint8Array {
    return this.keyToWrap(ROOT, 0);
  }

  markDue(bucket: number): void {
    for (let level = 0, position = bucket; level <= ROOT; position = parentOf(level++, position)) {
      this.due.add(nameOf(level, position));
    }
  }

  markAllDue(): void {
    this.isAllDue = true;
  }

  dropMarks(): void {
    this.due.clear();
    this.isAllDue = false;
  }

  /** Renews what is due, and the root, which it puts under `master`. */
  renew(master: Uint8Array, rewrap: Rewrap): void {
    this.put(ROOT, 0, this.renewBelow(ROOT, 0, rewrap), master);
    this.master = master;
    this.dropMarks();
  }

  /** How many buckets lack one of their two copies, or have one that does not open. */
  countDamaged(): number {
    const count = (level: number, position: number): number => {
      const [usual, spare] = TABLES.map((table) => this.storedKey(table, level, position));
      const isSound = usual !== undefined && spare !== undefined && usual.equals(spare);
      return this.childrenOf(level, position).reduce((sum, child) => sum + count(level - 1, child), isSound ? 0 : 1);
    };
    return count(ROOT, 0);
  }

  /** Returns the bucket's new key. Its own row stays as it was, so its children's old keys open until they are moved. */
  private renewBelow(level: number, position: number, rewrap: Rewrap): Uint8Array {
    const fresh = newKey();
    if (level === 0) rewrap(position, this.key(level, position), fresh);
    for (const child of this.childrenOf(level, position)) {
      const isDue = this.isAllDue || this.due.has(nameOf(level - 1, child));
      const key = isDue ? this.renewBelow(level - 1, child, rewrap) : this.key(level - 1, child);
      if (key) this.put(level - 1, child, key, fresh);
    }
    return fresh;
  }

  private childrenOf(level: number, position: number): number[] {
    if (level === 0) return [];
    const [first, end] = level === ROOT ? [0, Number.MAX_SAFE_INTEGER] : [position * FAN_OUT, (position + 1) * FAN_OUT];
    const query = (table: string) => `SELECT position FROM ${table} WHERE level = ? AND position >= ? AND position < ?`;
    return [...new Set(TABLES.flatMap((table) => this.sql.values<number>(query(table), level - 1, first, end)))];
  }

  private storedKey(table: string, level: number, position: number): Buffer | undefined {
    const query = `SELECT wrapped FROM ${table} WHERE level = ? AND position = ?`;
    const wrapped = this.sql.value<Buffer>(query, level, position);
    const parent = wrapped && (level === ROOT ? this.master : this.key(level + 1, parentOf(level, position)));
    const key = parent && decrypt(parent, wrapped, nameOf(level, position));
    return key && (level < ROOT || this.opensTree(key)) ? key : undefined;
  }

  /** An earlier root may be under the same master key, and must not hide the spare one. */
  private opensTree(root: Uint8Array): boolean {
    type Row = { position: number; wrapped: Buffer };
    const rowsIn = (table: string) => this.sql.rows<Row>(`SELECT * FROM ${table} WHERE level = ?`, ROOT - 1);
    const below = TABLES.flatMap((table) => attempt(() => rowsIn(table)) ?? []);
    return below.length === 0 || below.some((row) => decrypt(root, row.wrapped, nameOf(ROOT - 1, row.position)));
  }

  private put(level: number, position: number, key: Uint8Array, parent: Uint8Array): void {
    const name = nameOf(level, position);
    const wrapped = encrypt(parent, key, name);
    for (const table of TABLES) this.sql.insertSoon(`REPLACE INTO ${table} VALUES (?, ?, ?)`, level, position, wrapped);
    this.keep(name, key);
  }

  private keep(name: string, key: Uint8Array): void {
    if (this.keys.size >= MOST_KEYS_KEPT) this.keys.clear();
    this.keys.set(name, key);
  }
}
