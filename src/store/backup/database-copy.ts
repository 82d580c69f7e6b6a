// A copy of the database, such as a snapshot, read as a backup's data part: its entries and ciphertext, and no key.
import { readStart } from "../../../base/small-file.js";
import { connectOrSnapshot, explain } from "../sqlite/database.js";

const SQLITE_START = Buffer.from("SQLite format 3\0");
const WITH_BODIES = "SELECT seq, json, data FROM entries LEFT JOIN bodies USING (seq) WHERE seq >= ? ORDER BY seq";

export const isDatabase = (path: string) => readStart(path, SQLITE_START.length).equals(SQLITE_START);

/** Without its keys nothing says why an entry has no body, so any that has no tombstone counts as lost. */
export function* linesOfDatabase(path: string) {
  const sql = connectOrSnapshot(path, false);
  try {
    sql.run("BEGIN");
    for (const { json, data } of sql.paged<{ seq: number; json: string; data: Buffer | null }>(WITH_BODIES, 0)) {
      yield { entry: json, data: data?.toString("base64"), lost: true as const };
    }
  } catch (error) {
    throw explain(error);
  } finally {
    sql.database.close();
  }
}
