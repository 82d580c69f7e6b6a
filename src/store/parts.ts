// All that an open store is made of. A store or a transaction hands out only its own narrow face; `partsOf` and
// `custodyOf` lead past it, and the import check says who may use them.
import { attempt } from "../../base/attempt.js";
import { Bodies } from "./bodies.js";
import { Caches } from "./caches.js";
import type { Custody } from "./keys/custody.js";
import { Log } from "./log.js";
import { Outside } from "./outside/outside.js";
import { Projections } from "./projections.js";
import { Segments } from "./segments.js";
import { Slots } from "./slots.js";
import type { Sql } from "./sqlite/sql.js";
import { Transactions } from "./sqlite/transactions.js";
import { WriteQueue } from "./sqlite/write-queue.js";

/** How far one of the long passes over the whole log has come, in entries. */
export interface Progress {
  task: "verify" | "rotate" | "index";
  done: number;
  total: number;
}

export interface StoreOptions {
  clock: () => number;
  allowClockBehind?: boolean;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export class Parts {
  readonly log: Log;
  readonly slots: Slots;
  readonly bodies: Bodies;
  readonly projections: Projections;
  readonly terms: Segments;
  readonly outside: Outside;
  readonly transactions: Transactions;
  readonly caches = new Caches();
  readonly queue = new WriteQueue();

  constructor(
    readonly sql: Sql,
    readonly custody: Custody,
    readonly options: StoreOptions,
  ) {
    this.log = new Log(sql, custody.checkpoints);
    this.slots = new Slots(sql, custody.keyring.master);
    this.bodies = new Bodies(sql, this.slots);
    this.projections = new Projections(sql, (id) => this.log.seqOf(id));
    this.terms = new Segments("terms", sql, this.slots);
    this.outside = new Outside(sql, this.slots, custody.files.path);
    this.transactions = new Transactions(sql, {
      changedElsewhere: () => {
        this.log.doubtTip();
        this.caches.rewound(this.standingSize());
      },
      mark: () => {
        const size = this.standingSize();
        const [rewindLog, rewindCaches] = [this.log.mark(), this.caches.mark(size)];
        return () => {
          rewindLog();
          this.dropUncommitted();
          rewindCaches();
        };
      },
      beforeCommit: () => {
        // A key that its row no longer leads to would still open published ciphertext.
        if (this.bodies.lostTrackOfKey) this.slots.destroyStrays();
        const { appended } = this.log;
        if (appended) this.caches.erased(appended.erased);
        this.log.sign();
      },
      ended: () => {
        this.log.appended = undefined;
        this.bodies.lostTrackOfKey = false;
        this.dropUncommitted();
      },
    });
  }

  /** A log too damaged to be measured vouches for nothing that was read of it. */
  private standingSize(): number {
    return attempt(() => this.log.size) ?? 0;
  }

  /** What the parts remember of the open transaction, to spare it queries. */
  private dropUncommitted(): void {
    this.bodies.fresh.clear();
    this.slots.last = undefined;
  }
}

export const PARTS = Symbol("parts");

/** A store, or one of its transactions. */
export interface Holder {
  readonly [PARTS]: Parts;
}

export const partsOf = (holder: Holder): Parts => holder[PARTS];
export const custodyOf = (holder: Holder): Custody => holder[PARTS].custody;
