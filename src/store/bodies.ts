import { decrypt, encrypt, hashCiphertext, hashKey, newKey, type Seal, WRAPPED_KEY_BYTES } from "../../keys/seal.js";
import type { Catalog } from "./catalog/catalog.js";
import { sealOf } from "./catalog/row.js";
import type { Damage } from "./damage.js";
import type { Slots } from "./keys/slots.js";
import type { Log } from "./log.js";
import type { Sql } from "./sqlite/sql.js";

const PADDING_BLOCK = 64;
const MOST_FRESH = 512;
export const READ_AHEAD = 32;
const WITH_SLOTS = "SELECT seq, owner, slot, data, wrapped FROM bodies LEFT JOIN slots USING (slot)";
const OF_ONE = "SELECT owner, slot, data, wrapped FROM bodies LEFT JOIN slots USING (slot) WHERE seq = ?";
/** A body on its way to a thread and back is in memory several times over. */
const MOST_BYTES_FOR_A_THREAD = 8192;
/** In two values, because making a buffer for each blob takes four times as long. */
const WRAPPED_PAGE = `SELECT json_group_array(json_array(seq, owner, slot, length(data))) AS list,
    CAST(group_concat(wrapped || data, '') AS BLOB) AS bytes
  FROM bodies JOIN slots USING (slot)
  WHERE seq >= ? AND seq < ? AND length(wrapped) = ${WRAPPED_KEY_BYTES} AND length(data) <= ${MOST_BYTES_FOR_A_THREAD}
    AND (typeof(owner), typeof(slot), typeof(data), typeof(wrapped)) = ('text', 'integer', 'blob', 'blob')`;

interface BodyRow {
  seq: number;
  owner: string;
  slot: number;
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

/** Some bodies as they are stored, with the keys that their slots are wrapped under. */
export interface WrappedPage {
  rows: [seq: number, owner: string, slot: number, dataBytes: number][];
  /** The wrapped key and then the data of each row. */
  bytes: Uint8Array;
  bucketKeys: Map<number, Uint8Array>;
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
export function sealBody(owner: string, body: Body, key = newKey()): { sealed: KeyedBody; seal: Seal } {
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
  /** The owner of each entry whose body the open transaction has destroyed, and whose key it has not found. */
  readonly astray = new Map<number, string>();

  constructor(
    private readonly sql: Sql,
    private readonly slots: Slots,
    private readonly catalog: Catalog,
    private readonly damage: Damage,
    private readonly log: Log,
    /** In format 1 a slot lies under the master key itself, which this then gives. */
    private readonly flatMaster: () => Uint8Array | undefined,
  ) {}

  add(seq: number, { owner, body, data, key }: KeyedBody): void {
    this.sql.insertSoon(
      "INSERT OR FAIL INTO bodies VALUES (?, ?, ?, ?)",
      seq,
      owner,
      this.slots.add(key, "body"),
      data,
    );
    if (this.fresh.size === MOST_FRESH) this.fresh.clear();
    this.fresh.set(seq, { owner, body });
  }

  /** What the tables hold for an entry, which nothing vouches for. */
  stored(seq: number): SealedBody | undefined {
    const row = this.sql.row<BodyRow>(`${WITH_SLOTS} WHERE seq = ?`, seq);
    return row && this.unwrapped(row);
  }

  /** As `stored`, for a pass over the log in order, during which nothing is written. It reads ahead. */
  reader(): (seq: number) => SealedBody | undefined {
    let page = { end: -Infinity, rows: new Map<number, BodyRow>() };
    return (seq) => {
      if (seq >= page.end) {
        const first = seq - (seq % READ_AHEAD);
        const rows = this.sql.rows<BodyRow>(`${WITH_SLOTS} WHERE seq >= ? AND seq < ?`, first, first + READ_AHEAD);
        page = { end: first + READ_AHEAD, rows: new Map(rows.map((row) => [row.seq, row])) };
      }
      const row = page.rows.get(seq);
      return row && this.unwrapped(row);
    };
  }

  /** One of `reader`'s pages, for another thread to unwrap. It leaves out each row that is large or misshapen. */
  wrappedPage(first: number): WrappedPage | undefined {
    if (this.flatMaster()) return undefined;
    const page = this.sql.row<{ list: string; bytes: Buffer | null }>(WRAPPED_PAGE, first, first + READ_AHEAD);
    if (!page?.bytes) return undefined;
    const rows: WrappedPage["rows"] = JSON.parse(page.list);
    return { rows, bytes: page.bytes, bucketKeys: this.slots.bucketKeys(rows.map(([, , slot]) => slot)) };
  }

  private unwrapped(row: BodyRow): SealedBody {
    return { owner: row.owner, data: row.data, key: this.keyOf(row, row.owner) };
  }

  private keyOf({ slot, wrapped }: Pick<BodyRow, "slot" | "wrapped">, owner: string): Buffer | undefined {
    const master = this.flatMaster();
    if (!master) return this.slots.open(slot, "body", wrapped);
    return wrapped ? decrypt(master, wrapped, owner) : undefined;
  }

  /** The body that an entry seals, with its key. Undefined if it has none, or that is erased or lost. */
  sealed(seq: number): KeyedBody | undefined {
    const expected = this.catalog.bodyOf(seq);
    if (!expected) return undefined;
    const { owner } = expected;
    const row = this.sql.row<Omit<BodyRow, "seq">>(OF_ONE, seq);
    // The hash comes first: a key that a disclosure gave away could seal any other text.
    const isSealed = ArrayBuffer.isView(row?.data) && sealOf(hashCiphertext(row.data)) === expected.seal;
    // A backup and a rebuild go by the row's own label, so a wrong one is damage too.
    const key = isSealed && row.owner === owner ? this.keyOf(row, owner) : undefined;
    const body = row && openBody<Body>({ owner, data: row.data, key });
    if (body && key) return { owner, body, data: row.data, key };
    this.damage.meet(seq);
    return undefined;
  }

  /** Undefined if the entry has no body, or that is erased or lost. Damage is not absence, and goes to `Damage`. */
  open<Content extends Body>(seq: number): OpenedBody<Content> | undefined {
    return (this.fresh.get(seq) ?? this.sealed(seq)) as OpenedBody<Content> | undefined;
  }

  /** Destroys a body and its key. If its row does not lead to the key, every bucket is searched for that. */
  destroy(seq: number, owner: string): void {
    const row = this.sql.row<BodyRow>("DELETE FROM bodies WHERE seq = ? RETURNING slot, data", seq);
    this.fresh.delete(seq);
    const key = ArrayBuffer.isView(row?.data) ? this.slots.open(row.slot, "body") : undefined;
    const isAsSealed = row && key && sealOf(hashCiphertext(row.data)) === this.catalog.row(seq).seal;
    if (isAsSealed && decrypt(key, row.data, owner)) this.slots.destroy(row.slot);
    else this.astray.set(seq, owner);
  }

  /** A key that its row no longer leads to, or a row that was moved, would still open published ciphertext. */
  destroyAstray(): void {
    if (this.astray.size === 0) return;
    const { catalog } = this;
    // A step that erased one may have been taken back.
    const isGone = (id: string) => catalog.partySeq(id) === undefined && !catalog.hasBody(catalog.seqOf(id) ?? -1);
    const owners = JSON.stringify([...new Set(this.astray.values())].filter(isGone));
    this.sql.run("DELETE FROM bodies WHERE owner IN (SELECT value FROM json_each(?))", owners);
    const dead = [...this.astray.keys()].filter((seq) => seq < catalog.size && !catalog.hasBody(seq));
    this.slots.loseTrack(
      dead.map((seq) => this.log.entry(seq)).flatMap((entry) => ("seal" in entry ? entry.seal.key : [])),
    );
  }
}
