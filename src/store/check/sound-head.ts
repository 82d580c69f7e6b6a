// The check of the file as a thread makes it. It is apart from file.ts so that the thread need not load the store.

import { hash } from "node:crypto";
import Database from "better-sqlite3";

/** Names a snapshot: each commit that changes the log, a key or the index seals the head afresh. */
export const hashOfHead = (database: Database.Database) =>
  hash("sha256", JSON.stringify(database.prepare("SELECT * FROM head").all()));

/** Names the snapshot that a connection of its own sees, if SQLite finds nothing wrong with it. */
export function headIfSound(path: string): string | null {
  // Not opened read-only, because SQLite then leaves CHECK constraints out.
  const database = new Database(path, { fileMustExist: true });
  try {
    database.exec("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF; BEGIN");
    return database.pragma("integrity_check(1)", { simple: true }) === "ok" ? hashOfHead(database) : null;
  } finally {
    database.close();
  }
}
