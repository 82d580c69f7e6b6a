import { decrypt, encrypt, hashCiphertext, hashKey, newKey, type Seal } from "../../keys/seal.js";
import type { Slots } from "./slots.js";
import type { Sql } from "./sqlite/sql.js";

/** The owner of bodies that are never erased. */
export const STORE_OWNER = "store";
const PADDING_BLOCK = 64;
const MOST_FRESH = 512;
const READ_AHEAD = 32;
const WITH_SLOTS = "SELECT seq, owner, data, wrapped FROM bodies LEFT JOIN slots USING (slot)";

interface BodyRow {
  seq: number;
  owner: string;
  data: Buffer;
  wrapped: Buffer | null;
}

export interface Body {
  /** The exact time of recording. */
  at: string;
}

export interface OpenedBody<Content> {
  owner: string;
  body: Content;
}

export interface SealedBody {
  owner: string;
  data: Buffer;
  /** Undefined if the slot was destroyed or is damaged. */
  key: Buffer | undefined;
}

/** A body with its key, as it enters a store. */
export interface KeyedBody extends OpenedBody<Body> {
  data: Buffer;
  key: Buffer;
}

function pad(body: Body): Buffer {
  const json = JSON.stringify(body);
  const spaces = -Buffer.byteLength(json) & (PADDING_BLOCK - 1);
  return Buffer.from(json + " ".repeat(spaces));
}

/** Seals a body under a fresh key. Its entry commits to both by `seal`. */
export function sealBody(owner: string, body: Body): { sealed: KeyedBody; seal: Seal } {
  const key = newKey();
  const data = encrypt(key, pad(body), owner);
  return { sealed: { owner, body, data, key }, seal: { body: hashCiphertext(data), key: hashKey(key) } };
}

export function openBody<Content>({ owner, data, key }: SealedBody): Content | undefined {
  const plaintext = key && decrypt(key, data, owner);
  return plaintext && JSON.parse(plaintext.toString());
}

/** The sealed half of each entry, by its `seq`. */
export class Bodies {
  /** The last bodies written in the open transaction, which the index reads straight back. */
  readonly fresh = new Map<number, OpenedBody<Body>>();
  /** Whether the open transaction has destroyed a body whose key it did not find. */
  lostTrackOfKey = false;

  constructor(
    private readonly sql: Sql,
    private readonly slots: Slots,
  ) {}

  add(seq: number, { owner, body, data, key }: KeyedBody): void {
    this.sql.insertSoon("INSERT OR FAIL INTO bodies VALUES (?, ?, ?, ?)", seq, owner, this.slots.add(key, owner), data);
    if (this.fresh.size === MOST_FRESH) this.fresh.clear();
    this.fresh.set(seq, { owner, body });
  }

  sealed(seq: number): SealedBody | undefined {
    const row = this.sql.row<BodyRow>(`${WITH_SLOTS} WHERE seq = ?`, seq);
    return row && this.unwrapped(row);
  }

  /** As `sealed`, for a pass over the log in order, during which nothing is written. It reads ahead. */
  reader(): (seq: number) => SealedBody | undefined {
    let page = { end: -Infinity, rows: new Map<number, BodyRow>() };
    return (seq) => {
      if (seq >= page.end) {
        const rows = this.sql.rows<BodyRow>(`${WITH_SLOTS} WHERE seq >= ? AND seq < ?`, seq, seq + READ_AHEAD);
        page = { end: seq + READ_AHEAD, rows: new Map(rows.map((row) => [row.seq, row])) };
      }
      const row = page.rows.get(seq);
      return row && this.unwrapped(row);
    };
  }

  private unwrapped({ owner, data, wrapped }: BodyRow): SealedBody {
    return { owner, data, key: this.slots.unwrap(wrapped, owner) };
  }

  ciphertext(seq: number): Buffer | undefined {
    return this.sql.value("SELECT data FROM bodies WHERE seq = ?", seq);
  }

  /** Undefined if the body was erased or does not open. */
  open<Content extends Body>(seq: number): OpenedBody<Content> | undefined {
    const fresh = this.fresh.get(seq);
    if (fresh) return fresh as OpenedBody<Content>;
    const sealed = this.sealed(seq);
    const body = sealed && openBody<Content>(sealed);
    return body && { owner: sealed.owner, body };
  }

  /** False if the row is gone, or names a slot that is not its owner's. Its key may then be among the strays. */
  destroy(seq: number): boolean {
    const row = this.sql.row<{ slot: number; owner: string }>(
      "DELETE FROM bodies WHERE seq = ? RETURNING slot, owner",
      seq,
    );
    this.fresh.delete(seq);
    const isFound = row !== undefined && this.slots.open(row.slot, row.owner) !== undefined;
    if (isFound) this.slots.destroy(row.slot);
    else this.lostTrackOfKey = true;
    return isFound;
  }

  /** Reads the whole table. */
  anyOwnedBy(owners: string[]): boolean {
    const query = "SELECT 1 FROM bodies WHERE owner IN (SELECT value FROM json_each(?)) LIMIT 1";
    return this.sql.value(query, JSON.stringify(owners)) !== undefined;
  }
}
