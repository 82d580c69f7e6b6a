import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import { EpochNeeded, withEpochs } from "../../keys/providers/given-provider.js";
import type { Despite } from "./admit.js";
import { admit, logUnproven, movePin, PinMoved } from "./admit.js";
import { schemaChanges } from "./check/schema.js";
import { Epochs } from "./keys/epochs.js";
import type { Unlogged } from "./keys/key-part-notes.js";
import { logLate } from "./keys/key-parts.js";
import { followKeys, isKeyringBehind, replaceKeyring, settleKeys } from "./keys/rotation.js";
import { formerKeyring, type PurgeWait } from "./keys/shut.js";
import { trySyncKeyring } from "./keys/stored-keyring.js";
import type { Leases } from "./outside/leases.js";
import { type Holder, PARTS, type Parts } from "./parts.js";
import { Reader } from "./reader.js";
import { isMisfit, schemaDamaged } from "./sqlite/database.js";
import { purge, tryPurge } from "./sqlite/purge.js";
import { FORMAT } from "./sqlite/schema.js";
import type { Beginning, Mode } from "./sqlite/transactions.js";
import { type Outcome, type Work, Writer } from "./writer.js";

export interface ReadOptions {
  despite?: Despite | undefined;
}

export interface WriteOptions extends ReadOptions, Pick<Beginning, "overruling"> {
  /** Run the work, and then take it all back. */
  dryRun?: boolean | undefined;
  /** Gives up a write that has not begun. */
  signal?: AbortSignal | undefined;
}

class KeysRotated extends Error {}

const isAltered = ({ sql, condition }: Parts) => schemaChanges(sql, condition?.format ?? FORMAT).canMislead;

/** Whether an entry can be appended with nothing mended first. */
const isSound = ({ condition }: Parts) => condition?.format === FORMAT && !condition.tables && !condition.rollback;

/** One open database. Its log and bodies are reached only through the `Reader` or `Writer` of a transaction. */
export class Store implements Holder {
  readonly [PARTS]: Parts;
  private writesKept = 0;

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
  read<Result>(work: (store: Reader) => Result, { despite }: ReadOptions = {}): Result {
    const parts = this[PARTS];
    const { onDamage } = parts.options;
    if (despite || !onDamage) return this.transact("read", () => work(new Reader(parts)), despite);
    const readIntact = () => {
      const tables = parts.condition?.tables;
      if (tables) onDamage({ code: tables.code, message: tables.message });
      for (const seq of parts.catalog.unreadEntries()) parts.damage.meet(seq);
      return work(new Reader(parts));
    };
    return this.transact("read", () => parts.damage.passingOver(onDamage, readIntact), "tables");
  }

  /** As `read`, for a call that may have written, and so is not begun again: it waits for the key of a new epoch. */
  readLater<Result>(work: (store: Reader) => Result, options?: ReadOptions): Promise<Result> {
    return withEpochs(() => this.read(work, options));
  }

  /** Waits its turn for the write lock, runs `work`, and commits it whole with one signed checkpoint, or not at all. */
  write<Result>(work: (store: Writer) => Result, options: WriteOptions = {}): Promise<Result> {
    return withEpochs(() => this[PARTS].queue.run(() => this.commit(work, options), options.signal));
  }

  /**
   * As `write`, for short work that only appends. Calls that come together share one commit and its checkpoint, and one
   * that throws takes back only its own work.
   */
  writeInGroup<Result>(work: (store: Writer) => Result): Promise<Result> {
    const commitAll = (group: Work[]) => this.commit((store) => store.eachApart(group), {}, true);
    return withEpochs(async () => {
      const outcome = await this[PARTS].queue.runInGroup<Work, Outcome>(work, commitAll);
      if (outcome.status === "rejected") throw outcome.reason;
      return outcome.value as Result;
    });
  }

  /** Takes the store as it is for the newest, although the pin has seen more. */
  acceptOlder(): { entries: number; wasBehind: boolean } {
    const parts = this[PARTS];
    const accept = ({ size }: Reader) => {
      const { condition, pin } = parts;
      if (!condition || condition.isProven === false) throw logUnproven();
      const wasBehind = Boolean(condition.rollback);
      if (wasBehind) {
        movePin(parts, true);
        if (pin.isStuck) throw new MemsealError("store_not_writable", `The pin ${pin.files[0]} cannot be written.`);
        condition.rollback = undefined;
      }
      return { entries: size, wasBehind };
    };
    return this.read(accept, { despite: "anything" });
  }

  /** For what goes ahead on an older copy, and has no other way to say so. */
  noticeRollback(): void {
    const { condition, options } = this[PARTS];
    if (condition?.rollback) options.onNotice?.(condition.rollback.message);
  }

  /**
   * A read cannot wait for a key provider. If another process has begun an epoch, this fetches its key, and resolves once
   * reads can go on.
   */
  followKeys(): Promise<void> | undefined {
    const parts = this[PARTS];
    if (!parts.custody.provider) return undefined;
    const follow = () => {
      if (!followKeys(parts)) settleKeys(parts);
    };
    try {
      follow();
    } catch (error) {
      // Any other failure is for the caller's own transaction to meet.
      if (error instanceof EpochNeeded) return withEpochs(follow);
    }
    return undefined;
  }

  /** Runs a whole call. If one of its reads meets a new epoch, it is begun again, unless it may have written by then. */
  acrossEpochs<Result>(call: () => Result, onlyReads: boolean): Result | Promise<Awaited<Result>> {
    if (!this[PARTS].custody.provider) return call();
    let writesBefore: number;
    const begin = () => {
      writesBefore = this.writesKept;
      return call();
    };
    const mayRepeat = () => onlyReads || this.writesKept === writesBefore;
    return withEpochs(() => this.followKeys()?.then(begin) ?? begin(), mayRepeat) as Promise<Awaited<Result>>;
  }

  /** Call after an erasure. Resolves to what keeps it from being purged, if anything does. */
  async purge(): Promise<PurgeWait | undefined> {
    const parts = this[PARTS];
    await replaceKeyring(parts);
    const isKeyringLeft = isKeyringBehind(parts) || !trySyncKeyring(parts.custody.files);
    if (!(await purge(parts.sql))) return "reader";
    if (isKeyringLeft) return "keyring";
    if (parts.custody.provider) return "shred";
    const isSuccessor = parts.catalog.lastEvent("succession") !== undefined;
    if (isSuccessor && attempt(() => this.transact("read", () => formerKeyring(new Reader(parts))))) return "removal";
    const last = (kind: "erasure" | "rotation") => parts.catalog.lastEvent(kind) ?? 0;
    if (parts.custody.keyring.since === 0 && last("erasure") > last("rotation")) return "rotation";
    if (parts.catalog.lastEvent("epoch") === undefined) return undefined;
    const countLiving = () => Epochs.of(new Reader(parts)).living.length;
    return attempt(() => this.transact("read", countLiving)) === 0 ? undefined : "shred";
  }

  /** Lets the writes that wait run first. */
  async close(): Promise<void> {
    const { queue, sql } = this[PARTS];
    await queue.drained();
    sql.database.close();
  }

  private commit<Result>(work: (store: Writer) => Result, options: WriteOptions, onlyAppends = false): Result {
    const parts = this[PARTS];
    const { dryRun, despite, overruling } = options;
    // A late key part must be logged before any erasure. A stream of new records need not look for one each time.
    const seeksKeyParts = !onlyAppends || this.writesKept === 0;
    try {
      const mode = dryRun ? "rehearse" : "write";
      let noted: Unlogged[] = [];
      const run = () => {
        const store = new Writer(parts);
        noted = seeksKeyParts && isSound(parts) ? parts.pin.keyPartNotes.list() : [];
        for (const part of noted) logLate(store, part);
        return work(store);
      };
      const result = this.transact(mode, run, despite, { atOnce: true, overruling });
      if (dryRun) return result;
      parts.pin.keyPartNotes.remove(noted);
      this.writesKept++;
      if (parts.condition?.rollback === null) movePin(parts);
      tryPurge(parts.sql);
      return result;
    } finally {
      // It may have mended the store, or failed to.
      if (despite) parts.condition = undefined;
    }
  }

  private transact<Result>(mode: Mode, work: () => Result, despite?: Despite, beginning?: Beginning): Result {
    const parts = this[PARTS];
    if (parts.custody.lockout) throw parts.custody.lockout;
    const admitting = () => {
      if (!parts.condition && !followKeys(parts)) throw new KeysRotated();
      admit(parts, mode !== "read", despite);
    };
    for (;;) {
      try {
        return parts.transactions.run(mode, work, { ...beginning, admit: admitting });
      } catch (error) {
        if (error instanceof KeysRotated) settleKeys(parts);
        else if (isMisfit(error) && isAltered(parts)) throw schemaDamaged();
        else if (!(error instanceof PinMoved)) throw error;
      }
    }
  }
}
