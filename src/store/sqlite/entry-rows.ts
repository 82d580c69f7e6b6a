// Most entries are active records with no links. Such a row keeps only what varies, in a third of the bytes, and SQLite
// gives the entry's text back as the column `json`.
import { format } from "node:util";
import type { Entry } from "../../ledger/entry.js";
import type { Sql } from "./sql.js";

/** Its day, count of tombstones, id, `prev`, the two hashes of its seal, and its `seq`. */
const PLAIN_RECORD =
  '{"day":"%s","erased":%d,"id":"%s","prev":"%s","seal":{"body":"%s","key":"%s"},"seq":%d,"status":"active","type":"record","v":1}';

const hexAt = (start: number, length: number) => `lower(hex(substr(hashes, ${start + 1}, ${length})))`;

export const ENTRIES_TABLE = `CREATE TABLE entries (
    seq INTEGER PRIMARY KEY,
    whole TEXT,
    day TEXT,
    erased INTEGER,
    hashes BLOB,
    json TEXT AS (coalesce(whole, format('${PLAIN_RECORD}',
      day, erased, ${hexAt(0, 16)}, ${hexAt(16, 32)}, ${hexAt(48, 32)}, ${hexAt(80, 32)}, seq)))
  ) STRICT`;

const [ID_HEX, HASH_HEX] = ["0".repeat(32), "0".repeat(64)];
/** Of all that it has but its two numbers. An entry with any other member is longer. */
const PLAIN_LENGTH = format(PLAIN_RECORD, "2000-01-01", 0, ID_HEX, HASH_HEX, HASH_HEX, HASH_HEX, 0).length - 2;

const INSERT = "INSERT OR FAIL INTO entries VALUES (?, ?, ?, ?, ?)";

/** `json` is the entry's canonical text. */
export function insertEntry(sql: Sql, entry: Entry, json: string): void {
  const { seq, day, erased, id, prev } = entry;
  const isActiveRecord = entry.type === "record" && entry.status === "active";
  if (isActiveRecord && json.length === PLAIN_LENGTH + `${erased}${seq}`.length) {
    sql.insertSoon(INSERT, seq, null, day, erased, Buffer.from(id + prev + entry.seal.body + entry.seal.key, "hex"));
  } else {
    sql.insertSoon(INSERT, seq, json, null, null, null);
  }
}
