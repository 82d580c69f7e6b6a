import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { explain, isBusy } from "./database.js";
import { requireDriver } from "./driver.js";

const POLL_MS = 100;

/** Locks an empty database at `path`, because the system frees SQLite's lock when its holder dies. */
export async function withFileLock<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  requireDriver();
  let lock: Database.Database | undefined;
  try {
    lock = new Database(path, { timeout: 0 });
    while (!tryToLock(lock)) await sleep(POLL_MS * (1 + Math.random()));
    return await work();
  } catch (error) {
    throw explain(error);
  } finally {
    lock?.close();
  }
}

function tryToLock(lock: Database.Database): boolean {
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return true;
  } catch (error) {
    if (isBusy(error)) return false;
    throw error;
  }
}
