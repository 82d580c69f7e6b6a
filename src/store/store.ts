import { keysAreCurrent, settleKeys } from "./keys/rotation.js";
import type { Leases } from "./outside/leases.js";
import { type Holder, PARTS, type Parts } from "./parts.js";
import { Reader } from "./reader.js";
import { purge, tryPurge } from "./sqlite/purge.js";
import type { Beginning, Mode } from "./sqlite/transactions.js";
import { Writer } from "./writer.js";

export interface WriteOptions extends Pick<Beginning, "despite"> {
  /** Run the work, and then take it all back. */
  dryRun?: boolean | undefined;
  /** Gives up a write that has not begun. */
  signal?: AbortSignal | undefined;
}

/** One open database. Its log and bodies are reached only through the `Reader` or `Writer` of a transaction. */
export class Store implements Holder {
  readonly [PARTS]: Parts;

  constructor(parts: Parts) {
    this[PARTS] = parts;
  }

  get verifierKey(): string {
    return this[PARTS].custody.checkpoints.verifierKey;
  }

  get leases(): Leases {
    return this[PARTS].outside.leases;
  }

  /** True only for code that a transaction's own work has called. */
  get isInTransaction(): boolean {
    return this[PARTS].transactions.isOpen;
  }

  clock(): number {
    return this[PARTS].options.clock();
  }

  /** Runs `work` on one snapshot. Keep it short: an open reader holds up other processes' purges. */
  read<Result>(work: (store: Reader) => Result): Result {
    return this.transact("read", () => work(new Reader(this[PARTS])));
  }

  /** Waits its turn for the write lock, runs `work`, and commits it whole with one signed checkpoint, or not at all. */
  write<Result>(work: (store: Writer) => Result, { dryRun, signal, despite }: WriteOptions = {}): Promise<Result> {
    const parts = this[PARTS];
    return parts.queue.run(() => {
      const mode = dryRun ? "rehearse" : "write";
      const result = this.transact(mode, () => work(new Writer(parts)), { atOnce: true, despite });
      if (!dryRun) tryPurge(parts.sql);
      return result;
    }, signal);
  }

  /** Resolves to true once no destroyed key is left in the database or its WAL. */
  purge(): Promise<boolean> {
    return purge(this[PARTS].sql);
  }

  /** Lets the writes that wait run first. */
  async close(): Promise<void> {
    const { queue, sql } = this[PARTS];
    await queue.drained();
    sql.database.close();
  }

  private transact<Result>(mode: Mode, work: () => Result, beginning?: Beginning): Result {
    const parts = this[PARTS];
    if (parts.custody.lockout) throw parts.custody.lockout;
    for (;;) {
      const done = parts.transactions.run(
        mode,
        () => (keysAreCurrent(parts) ? { result: work() } : undefined),
        beginning,
      );
      if (done) return done.result;
      settleKeys(parts);
    }
  }
}
