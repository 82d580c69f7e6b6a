import { MemsealError } from "../../base/error.js";
import { explain } from "./sqlite/database.js";
import type { Sql } from "./sqlite/sql.js";

export type Mode = "read" | "write" | "rehearse";

export interface TransactionHooks {
  /** Called as a write begins. Returns what to do if it rolls back. */
  mark(): () => void;
  beforeCommit(): void;
  ended(): void;
}

/** Synchronous transactions that nest: an inner write that fails takes back only its own work. */
export class Transactions {
  private outermost: Mode | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly hooks: TransactionHooks,
  ) {}

  get open(): boolean {
    return this.outermost !== undefined;
  }

  run<Result>(mode: Mode, work: () => Result): Result {
    if (!this.sql.database.open) throw new MemsealError("memory_closed", "This memory has been closed.");
    if (this.open) return mode === "read" ? work() : this.nested(mode, work);
    if (mode !== "read" && this.sql.refusal) throw this.sql.refusal;
    this.sql.requireCurrent?.();
    const undo = mode === "read" ? undefined : this.hooks.mark();
    try {
      this.sql.run(mode === "read" ? "BEGIN" : "BEGIN IMMEDIATE");
      this.outermost = mode;
      this.sql.isWriting = mode !== "read";
      const result = work();
      if (mode === "write") this.hooks.beforeCommit();
      // SQLite fails the COMMIT of a read that has met a damaged page, and all that it did read would be lost.
      this.sql.run(mode === "write" ? "COMMIT" : "ROLLBACK");
      if (mode === "rehearse") undo?.();
      return result;
    } catch (error) {
      undo?.();
      this.sql.queued.drop();
      // SQLite rolls back by itself after some failures, such as a full disk.
      if (this.sql.database.inTransaction) this.sql.run("ROLLBACK");
      throw explain(error);
    } finally {
      this.outermost = undefined;
      this.sql.isWriting = false;
      this.hooks.ended();
    }
  }

  private nested<Result>(mode: Mode, work: () => Result): Result {
    if (this.outermost === "read") throw new RangeError("A write cannot begin inside a read.");
    const undo = this.hooks.mark();
    this.sql.run("SAVEPOINT nested");
    let keep = false;
    try {
      const result = work();
      this.sql.queued.flush();
      keep = mode === "write";
      return result;
    } finally {
      if (!keep) undo();
      this.sql.queued.drop();
      if (this.sql.database.inTransaction) {
        if (!keep) this.sql.run("ROLLBACK TO nested");
        this.sql.run("RELEASE nested");
      }
    }
  }
}

export const isInTransaction = (sql: Sql) => sql.database.inTransaction;
