// SQLite opens no WAL database unless it can write beside it, and none that is shorter than its header says.
// Such a file is read into memory, and never into a temporary file, which would leave its keys on another disk.
import { readFileSync, realpathSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { MemsealError } from "../../../base/error.js";
import { Sql } from "./sql.js";

/** Just under the most that SQLite allocates at once. */
const MAX_SNAPSHOT_BYTES = 2_000_000_000;

// Offsets in the file's header: https://www.sqlite.org/fileformat.html#the_database_header
const [PAGE_SIZE, WRITE_VERSION, READ_VERSION, PAGE_COUNT] = [16, 18, 19, 28];
const NO_WAL = 1;

/** Undefined while the WAL holds anything, because the file alone would then lack the newest writes and erasures. */
function stampOf(path: string): string | undefined {
  const file = statSync(path, { throwIfNoEntry: false, bigint: true });
  if (!file || statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) return undefined;
  return `${file.ino} ${file.size} ${file.mtimeNs}`;
}

/** A copy of the whole pages of a file, which refuses every write with `refusal`. Undefined if there can be none. */
export function openSnapshot(link: string, refusal: MemsealError): Sql | undefined {
  const path = realpathSync(link);
  const stamp = stampOf(path);
  if (stamp === undefined || statSync(path).size > MAX_SNAPSHOT_BYTES) return undefined;
  const bytes = readFileSync(path);
  const pageSize = bytes.readUInt16BE(PAGE_SIZE);
  const pages = Math.floor(bytes.length / pageSize);
  bytes[WRITE_VERSION] = bytes[READ_VERSION] = NO_WAL;
  bytes.writeUInt32BE(pages, PAGE_COUNT);

  const sql = new Sql(new Database(bytes.subarray(0, pages * pageSize), { readonly: true }));
  sql.refusal = refusal;
  // Otherwise it would go on showing what another user has since forgotten.
  sql.requireCurrent = () => {
    if (stampOf(path) === stamp) return;
    throw new MemsealError("store_changed", "The store has changed since it was opened read-only. Open it again.");
  };
  return sql;
}
