import type Database from "better-sqlite3";
import { MemsealError } from "../../../base/error.js";
import { InsertQueue, type Parameter } from "./insert-queue.js";

/** A connection that prepares each statement once. */
export class Sql {
  private readonly statements = new Map<string, Database.Statement<Parameter[]>>();
  readonly queued = new InsertQueue((source, parameters) => this.statement(source).run(parameters as never));
  /** Set from the start of a write to its end. */
  isWriting = false;

  /** Set if the store can only be read: what each write fails with. */
  refusal: (Error & { code: string }) | undefined;
  /** Set for a snapshot. Throws once the file has moved on. */
  requireCurrent: (() => void) | undefined;

  constructor(readonly database: Database.Database) {}

  private prepare(source: string) {
    this.queued.flush();
    return this.statement(source);
  }

  private statement(source: string) {
    // SQLite rolls back by itself after some failures. If a caller caught that, each later statement would commit alone.
    if (this.isWriting && !this.database.inTransaction) {
      throw new MemsealError("disk_error", "The transaction has already failed, so none of it was kept.");
    }
    let statement = this.statements.get(source);
    if (!statement) {
      statement = this.database.prepare<Parameter[]>(source);
      this.statements.set(source, statement);
    }
    return statement;
  }

  run(source: string, ...parameters: Parameter[]): Database.RunResult {
    return this.prepare(source).run(...parameters);
  }

  /**
   * Inside a transaction: inserts one row, no later than the next other statement. `source` has one `(?, …)`, and says
   * OR FAIL, which spares SQLite a journal for the statement. An error takes the transaction back all the same.
   */
  insertSoon(source: string, ...row: Parameter[]): void {
    this.queued.add(source, row);
  }

  row<Row>(source: string, ...parameters: Parameter[]): Row | undefined {
    return this.prepare(source).get(...parameters) as Row | undefined;
  }

  rows<Row>(source: string, ...parameters: Parameter[]): Row[] {
    return this.prepare(source).all(...parameters) as Row[];
  }

  /** The first column of the first row. */
  value<Value>(source: string, ...parameters: Parameter[]): Value | undefined {
    const value = this.prepare(source)
      .pluck()
      .get(...parameters);
    return (value ?? undefined) as Value | undefined;
  }

  values<Value>(source: string, ...parameters: Parameter[]): Value[] {
    return this.prepare(source)
      .pluck()
      .all(...parameters) as Value[];
  }

  /**
   * Walks a query whose last parameter is the `seq` to start from, a page at a time, so that the caller may write
   * between rows. The query must order by `seq` and have no limit.
   */
  *paged<Row extends { seq: number }>(source: string, from: number, ...parameters: Parameter[]): Generator<Row> {
    for (let next = from; ; ) {
      const page = this.rows<Row>(`${source} LIMIT 256`, ...parameters, next);
      const last = page.at(-1);
      if (!last) return;
      yield* page;
      next = last.seq + (source.endsWith("DESC") ? -1 : 1);
    }
  }

  /** Runs `work` under the write lock, outside any other transaction. */
  locked<Result>(work: () => Result): Result {
    return this.database.transaction(work).immediate();
  }
}
