import { MemsealError } from "../../../base/error.js";
import { explain, isBusy, waitingAtMost } from "./database.js";
import type { Sql } from "./sql.js";
import { LockTaken } from "./write-queue.js";

export type Mode = "read" | "write" | "rehearse";

export interface TransactionHooks {
  /** Another connection has committed since the last transaction. */
  changedElsewhere(): void;
  /** Called as a write or a step begins. Returns what to do once it has been rolled back. */
  mark(): () => void;
  beforeCommit(): void;
  ended(): void;
}

export interface Beginning {
  /** Throw `LockTaken` rather than wait for another process. */
  atOnce?: boolean;
  /** Write although the store refuses to, for this reason. */
  overruling?: Error | undefined;
  /** Runs first, and is not taken back with the rest. */
  admit?: () => void;
}

/** Synchronous transactions, one at a time. */
export class Transactions {
  isOpen = false;
  /** How many have ended, and so a name for the open one. */
  count = 0;
  private dataVersion: number | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly hooks: TransactionHooks,
  ) {}

  run<Result>(mode: Mode, work: () => Result, { atOnce = false, overruling, admit }: Beginning = {}): Result {
    const { sql, hooks } = this;
    if (!sql.database.open) throw new MemsealError("memory_closed", "This memory has been closed.");
    if (this.isOpen) throw new RangeError("A transaction cannot begin inside another.");
    if (mode !== "read" && sql.refusal && sql.refusal !== overruling) throw sql.refusal;
    sql.requireCurrent?.();
    let undo: (() => void) | undefined;
    try {
      this.begin(mode, atOnce);
      this.noticeOthers();
      admit?.();
      if (mode !== "read") undo = hooks.mark();
      const result = work();
      if (mode === "write") hooks.beforeCommit();
      // SQLite fails the COMMIT of a read that has met a damaged page, and all that it did read would be lost.
      sql.run(mode === "write" ? "COMMIT" : "ROLLBACK");
      if (mode === "write") undo = undefined;
      return result;
    } catch (error) {
      sql.queued.drop();
      // SQLite rolls back by itself after some failures, such as a full disk.
      if (sql.database.inTransaction) sql.run("ROLLBACK");
      throw explain(error);
    } finally {
      this.isOpen = sql.isWriting = false;
      undo?.();
      this.count++;
      hooks.ended();
    }
  }

  /** Inside a write. A step that fails, or is not to be kept, takes back only its own work. */
  step<Result>(work: () => Result, keep: boolean): Result {
    const { sql } = this;
    const undo = this.hooks.mark();
    sql.run("SAVEPOINT step");
    let isKept = false;
    try {
      const result = work();
      sql.queued.flush();
      isKept = keep;
      return result;
    } finally {
      sql.queued.drop();
      if (sql.database.inTransaction) {
        if (!isKept) sql.run("ROLLBACK TO step");
        sql.run("RELEASE step");
      }
      if (!isKept) undo();
    }
  }

  private begin(mode: Mode, atOnce: boolean): void {
    const { sql } = this;
    const begin = () => sql.run(mode === "read" ? "BEGIN" : "BEGIN IMMEDIATE");
    try {
      if (atOnce) waitingAtMost(sql, 0, begin);
      else begin();
    } catch (error) {
      throw atOnce && isBusy(error) ? new LockTaken(explain(error)) : error;
    }
    this.isOpen = true;
    sql.isWriting = mode !== "read";
  }

  private noticeOthers(): void {
    const version = this.sql.value<number>("PRAGMA data_version");
    if (version !== this.dataVersion) this.hooks.changedElsewhere();
    this.dataVersion = version;
  }
}
