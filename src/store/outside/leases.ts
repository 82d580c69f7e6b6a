// A lease is a lock on an empty file beside the store. The system ends it with its process, however that dies, and
// keeps it for one that is only slow or suspended. So unlike a timeout it never takes a living worker for a dead one.

import { existsSync, realpathSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import { randomId } from "../../../keys/random.js";
import { isBusy } from "../sqlite/database.js";
import { withFileLock } from "../sqlite/file-lock.js";

export class Leases {
  constructor(private readonly databasePath: string) {}

  /** Runs `work` once no other process, nor this one, is at the same task. */
  exclusively<Result>(task: "l3" | "backup", work: () => Promise<Result>): Promise<Result> {
    return withFileLock(this.fileOf(`${task}lock`), work);
  }

  /** Runs `work` with the id of a lease, which ends when `work` settles or this process dies. */
  async during<Result>(work: (lease: string) => Promise<Result>): Promise<Result> {
    const id = randomId();
    const file = this.fileOf(`lease-${id}`);
    const lock = new Database(file);
    try {
      lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      return await work(id);
    } finally {
      lock.close();
      rmSync(file, { force: true });
    }
  }

  /** Nobody learns an id before it is locked, and none is used twice, so the file of an ended lease is safe to remove. */
  isHeld(id: string): boolean {
    const file = this.fileOf(`lease-${id}`);
    let probe: Database.Database | undefined;
    try {
      probe = new Database(file, { readonly: true, timeout: 0 });
      probe.pragma("user_version");
    } catch (error) {
      if (isBusy(error)) return true;
      if (existsSync(file)) throw error;
    } finally {
      probe?.close();
    }
    rmSync(file, { force: true });
    return false;
  }

  private fileOf(ending: string): string {
    return `${realpathSync(this.databasePath)}.${ending}`;
  }
}
