// A lease is a lock on an empty file beside the store. The system ends it with its process, however that dies, and
// keeps it for one that is only slow or suspended. So unlike a timeout it never takes a living worker for a dead one.
import { existsSync, realpathSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import { randomId } from "../../../keys/random.js";
import type { Sql } from "./sql.js";

const fileOf = (sql: Sql, id: string) => `${realpathSync(sql.database.name)}.lease-${id}`;

export function takeLease(sql: Sql): { id: string; end(): void } {
  const id = randomId();
  const file = fileOf(sql, id);
  const lock = new Database(file);
  lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  return {
    id,
    end() {
      lock.close();
      rmSync(file, { force: true });
    },
  };
}

/** Nobody learns an id before it is locked, and none is used twice, so the file of an ended lease is safe to remove. */
export function isLeaseHeld(sql: Sql, id: string): boolean {
  const file = fileOf(sql, id);
  let probe: Database.Database | undefined;
  try {
    probe = new Database(file, { readonly: true, timeout: 0 });
    probe.pragma("user_version");
  } catch (error) {
    if (error instanceof Database.SqliteError && error.code === "SQLITE_BUSY") return true;
    if (existsSync(file)) throw error;
  } finally {
    probe?.close();
  }
  rmSync(file, { force: true });
  return false;
}
