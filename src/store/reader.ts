import type { Bodies } from "./bodies.js";
import type { StoreCache } from "./caches.js";
import type { CatalogReader } from "./catalog/catalog.js";
import type { DamageListener } from "./damage.js";
import { NO_SEGMENTS, segmentsIn } from "./format-1/outside.js";
import type { Log } from "./log.js";
import type { OutsideReader } from "./outside/outside.js";
import { type Holder, PARTS, type Parts, type Progress } from "./parts.js";
import type { SegmentsReader } from "./segments.js";
import { isPurgePending } from "./sqlite/purge.js";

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

  get bodies(): Pick<Bodies, "open" | "sealed" | "stored"> {
    return this[PARTS].bodies;
  }

  get catalog(): CatalogReader {
    return this[PARTS].catalog;
  }

  /** The index of words. */
  get terms(): SegmentsReader {
    return this.isFormat1 ? NO_SEGMENTS : this[PARTS].terms;
  }

  /** The index of words that format 1 stored. It is bound to no log, so it is checked and never answered from. */
  get unboundTerms(): SegmentsReader {
    return this.isFormat1 ? segmentsIn("terms", this[PARTS]) : NO_SEGMENTS;
  }

  get outside(): OutsideReader {
    const { outside } = this[PARTS];
    return this.isFormat1 ? { ...outside, vectors: segmentsIn("vectors", this[PARTS]) } : outside;
  }

  get verifierKey(): string {
    return this.parts.custody.checkpoints.verifierKey;
  }

  get size(): number {
    return this.catalog.size;
  }

  /** How many tombstones the log has. */
  get erased(): number {
    return this.catalog.erased;
  }

  get purgePending(): boolean {
    return isPurgePending(this[PARTS].sql);
  }

  /** Whether the store's owner has asked for what is intact, and is told of the rest. */
  get passesOverDamage(): boolean {
    return this[PARTS].damage.isPassedOver;
  }

  /** Says that an answer depends on a body that does not open. It throws, unless damage is being passed over. */
  meetDamage(seq: number): void {
    this[PARTS].damage.meet(seq);
  }

  /** For work that deals with damage itself: in it, a body that does not open is undefined, and `onMet` is told. */
  despiteDamage<Result>(work: () => Result, onMet: DamageListener = () => {}): Result {
    return this[PARTS].damage.hearing(onMet, work);
  }

  /** As `despiteDamage`. Also gives the entries whose bodies `work` met, and that did not open. */
  notingDamage<Result>(work: () => Result): { result: Result; met: Set<number> } {
    const met = new Set<number>();
    return { result: this.despiteDamage(work, ({ seq }) => met.add(seq as number)), met };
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

  private get isFormat1(): boolean {
    return this[PARTS].condition?.format === 1;
  }

  protected times(): { clock: number; now: number } {
    if (!this.time) {
      const clock = this.clock();
      this.time = { clock, now: Math.max(clock, this.catalog.timeOf(this.size - 1)) };
    }
    return this.time;
  }
}
