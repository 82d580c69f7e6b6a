// All that an open store is made of. A store or a transaction hands out only its own narrow face; `partsOf` and
// `custodyOf` lead past it, and the import check says who may use them.

import type { MemsealError } from "../../base/error.js";
import { type Keyring, masterKeyId } from "../../keys/keyring.js";
import { Bodies } from "./bodies.js";
import { Caches } from "./caches.js";
import { Catalog } from "./catalog/catalog.js";
import type { BlockSizes } from "./catalog/stored.js";
import { StoredCatalog } from "./catalog/stored.js";
import type { DamageListener } from "./damage.js";
import { Damage } from "./damage.js";
import { IndexRoll } from "./index-roll.js";
import type { Custody } from "./keys/custody.js";
import { KeyTree } from "./keys/key-tree.js";
import { isInKeyringFolder } from "./keys/keyring-place.js";
import { afterErasures } from "./keys/renewal.js";
import { Slots } from "./keys/slots.js";
import { isInDatabase, writeStoredKeyring } from "./keys/stored-keyring.js";
import { Log } from "./log.js";
import { Outside } from "./outside/outside.js";
import { Pin } from "./pin.js";
import { Segments } from "./segments.js";
import type { Sql } from "./sqlite/sql.js";
import { Transactions } from "./sqlite/transactions.js";
import { WriteQueue } from "./sqlite/write-queue.js";

/** How far one of the long passes over the whole log has come, in entries. */
export interface Progress {
  task: "verify" | "rotate" | "index" | "upgrade";
  done: number;
  total: number;
}

/** What was found when the store was last examined. */
export interface Condition {
  format: number;
  /** Why the schema, or the stored catalog, cannot be trusted. */
  tables?: MemsealError | undefined;
  /** Whether a replay proved every entry. Undefined if there has been none. */
  isProven?: boolean;
  /** Why the pin refuses it. Null if it does not, and undefined if it has yet to be asked. */
  rollback?: MemsealError | null | undefined;
}

export interface StoreOptions {
  pin?: string | false | undefined;
  onDamage?: DamageListener | undefined;
  /** Tests shrink the catalog's blocks, so that small stores cross their boundaries. */
  segmentSizes?: Partial<BlockSizes> | undefined;
  clock: () => number;
  allowClockBehind?: boolean;
  onNotice?: ((message: string) => void) | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export const noticeOnStandardError = (message: string) => console.warn(`memseal: ${message}`);

export class Parts {
  readonly catalog = new Catalog();
  readonly damage = new Damage(this.catalog);
  readonly caches = new Caches();
  readonly queue = new WriteQueue();
  readonly log: Log;
  readonly tree: KeyTree;
  readonly slots: Slots;
  readonly bodies: Bodies;
  readonly stored: StoredCatalog;
  readonly roll: IndexRoll;
  readonly terms: Segments;
  readonly outside: Outside;
  readonly pin: Pin;
  readonly transactions: Transactions;
  /** Undefined until a transaction has examined the store, and again once another process may have changed it. */
  condition: Condition | undefined;
  /** What the head was last seen to seal. */
  sealed: { checkpoint: string | null; outside: string; revision?: number | undefined };
  /** Whether the catalog in memory came from a replay, and not from the head's seal. */
  isRebuilt = false;
  /** Why a store of format 1 was left so, and takes no write. */
  notUpgraded: Error | undefined;
  /** The open transaction's first erasure for which the master key has not yet moved on. */
  firstErasure: number | undefined;

  constructor(
    readonly sql: Sql,
    readonly custody: Custody,
    readonly options: StoreOptions,
  ) {
    const { catalog } = this;
    this.log = new Log(sql, custody.checkpoints);
    this.tree = new KeyTree(sql, custody.keyring.master);
    this.slots = new Slots(sql, this.tree);
    const flatMaster = () => (this.condition?.format === 1 ? custody.keyring.master : undefined);
    this.bodies = new Bodies(sql, this.slots, catalog, this.damage, this.log, flatMaster);
    this.stored = new StoredCatalog(catalog, new Segments("catalog", sql, this.slots), this.tree, options.segmentSizes);
    this.roll = new IndexRoll(sql);
    this.terms = new Segments("terms", sql, this.slots, (seq) => catalog.fingerprint(seq), this.roll);
    this.outside = new Outside(sql, this.slots, catalog, custody, this.roll, this.log);
    this.sealed = { checkpoint: null, outside: this.outside.digest };
    const choosesKeyring = isInDatabase(custody.files) || isInKeyringFolder(custody.files.keyring);
    this.pin = new Pin(custody.keyring.store, custody.files.path, options.pin, choosesKeyring);
    this.transactions = new Transactions(sql, {
      changedElsewhere: () => {
        this.log.doubtTip();
        this.tree.reload();
        this.condition = undefined;
      },
      mark: () => this.mark(),
      beforeCommit: () => this.seal(),
      ended: () => {
        if (this.damage.wasPassed) this.caches.rewound(0);
        this.damage.wasPassed = false;
        this.bodies.fresh.clear();
        this.bodies.astray.clear();
        this.slots.settled();
        this.firstErasure = undefined;
      },
    });
  }

  /** The last step of a write: signs what it appended, and binds all else to that checkpoint. */
  seal(): void {
    const { log, outside, catalog } = this;
    this.bodies.destroyAstray();
    this.caches.erased(catalog.erased);
    const hasChanged = this.sealed.outside !== outside.digest || this.slots.isRenewalDue || this.roll.found;
    const signed = log.sign();
    if (signed || hasChanged) this.sealHead(signed);
  }

  sealHead(checkpoint = this.log.storedCheckpoint()): void {
    const { sql, outside } = this;
    if (this.roll.found === "altered") {
      outside.vectors.dropDamaged();
      this.slots.loseTrack();
    }
    const saved = this.stored.save(this.roll.toSeal(), outside.keyPartMark);
    this.renewKeys();
    const seal = this.stored.seal(saved, checkpoint);
    const journal = outside.journal.sealFor(checkpoint);
    sql.run("UPDATE head SET checkpoint = ?, seal = ?, journal = ?", checkpoint, seal, journal);
    this.sealed = { checkpoint, outside: outside.digest, revision: outside.journal.revision };
  }

  /** Takes the keyring whose master key the stored tree is under. */
  hold(keyring: Keyring): void {
    this.custody.keyring = keyring;
    this.tree.reload(keyring.master);
  }

  /** Names the master key in the head. A keyring that lies in the database changes with the same commit. */
  noteMaster(): void {
    const { sql, custody } = this;
    sql.run("UPDATE head SET master_key_id = ?", masterKeyId(custody.keyring.master));
    if (isInDatabase(custody.files)) writeStoredKeyring(sql, custody.files, custody.keyring);
  }

  /** Erasures that commit together share one renewal of the tree. */
  private renewKeys(): void {
    const { sql, custody, firstErasure } = this;
    if (firstErasure !== undefined) {
      // Nothing vouches for what stood there, and a wrong one would leave the stored keyring unable to follow.
      if (custody.keyring.since === 0) sql.run("UPDATE head SET steps_from = ?", firstErasure);
      custody.keyring = afterErasures(sql, custody.keyring, firstErasure);
    }
    this.firstErasure = undefined;
    if (!this.tree.isUnder(custody.keyring.master)) this.noteMaster();
    this.slots.renew(custody.keyring.master);
  }

  private mark(): () => void {
    const { sealed, catalog, custody, firstErasure } = this;
    const { keyring, files } = custody;
    const { size } = catalog;
    const rewinds = [
      this.log.mark(),
      this.stored.mark(),
      this.roll.mark(),
      this.outside.mark(),
      this.caches.mark(size),
    ];
    return () => {
      catalog.truncate(size);
      this.sealed = sealed;
      this.firstErasure = firstErasure;
      custody.files = files;
      this.hold(keyring);
      this.bodies.fresh.clear();
      this.slots.rewound();
      for (const rewind of rewinds) rewind();
    };
  }
}

export const PARTS = Symbol("parts");

/** A store, or one of its transactions. */
export interface Holder {
  readonly [PARTS]: Parts;
}

export const partsOf = (holder: Holder): Parts => holder[PARTS];
export const custodyOf = (holder: Holder): Custody => holder[PARTS].custody;
