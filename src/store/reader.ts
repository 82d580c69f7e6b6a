import type { Bodies } from "./bodies.js";
import type { StoreCache } from "./caches.js";
import type { Log } from "./log.js";
import type { OutsideReader } from "./outside/outside.js";
import { type Holder, PARTS, type Parts, type Progress } from "./parts.js";
import type { Projections } from "./projections.js";
import type { SegmentsReader } from "./segments.js";
import { readHead } from "./sqlite/database.js";

type Appending = "append" | "following" | "sign" | "mark" | "doubtTip";

/** The store as one transaction sees it. It is of no use once that has ended. */
export class Reader implements Holder {
  private readonly transaction: number;
  private time: { clock: number; now: number } | undefined;

  constructor(private readonly parts: Parts) {
    this.transaction = parts.transactions.count;
  }

  get [PARTS](): Parts {
    if (this.parts.transactions.count !== this.transaction) throw new RangeError("This transaction has ended.");
    return this.parts;
  }

  get log(): Readonly<Omit<Log, Appending>> {
    return this[PARTS].log;
  }

  get bodies(): Pick<Bodies, "open" | "sealed" | "ciphertext" | "anyOwnedBy"> {
    return this[PARTS].bodies;
  }

  get projections(): Omit<Projections, "apply"> {
    return this[PARTS].projections;
  }

  /** The index of words. */
  get terms(): SegmentsReader {
    return this[PARTS].terms;
  }

  get outside(): OutsideReader {
    return this[PARTS].outside;
  }

  get verifierKey(): string {
    return this.parts.custody.checkpoints.verifierKey;
  }

  get size(): number {
    return this.log.size;
  }

  /** How many tombstones the log has. */
  get erased(): number {
    return this.log.appended?.erased ?? this.projections.erased();
  }

  get purgePending(): boolean {
    return readHead(this[PARTS].sql).purge_pending !== null;
  }

  /** This process's cache of a kind. `create` names the kind, and is called only the first time. */
  cached<Kind extends StoreCache>(create: () => Kind): Kind {
    return this[PARTS].caches.get(create, this.erased);
  }

  /** The time of this transaction, in milliseconds. It never falls behind the log, whatever the clock does. */
  now(): number {
    return this.times().now;
  }

  /** What the clock says, which may be behind the log. */
  clock(): number {
    return this.parts.options.clock();
  }

  /** The listener must not use the store. */
  reportProgress(task: Progress["task"], done: number): void {
    this.parts.options.onProgress?.({ task, done, total: this.size });
  }

  protected times(): { clock: number; now: number } {
    if (!this.time) {
      const clock = this.clock();
      this.time = { clock, now: Math.max(clock, this.log.lastTime()) };
    }
    return this.time;
  }
}
