import type { MemsealError } from "../../base/error.js";
import { type Keyring, masterKeyId, withNewMaster } from "../../keys/keyring.js";
import { writeKeyring } from "../../keys/keyring-file.js";
import { setIdOf } from "../../keys/legacy.js";
import { newLock } from "../../keys/passphrase.js";
import { randomId } from "../../keys/random.js";
import { ed25519Signer, type Signer } from "../../keys/signer.js";
import { NoteSigner, originOf } from "../ledger/checkpoint.js";
import {
  type BareFields,
  type Entry,
  type EventAction,
  isoTime,
  MAX_LINKS,
  type SealedFields,
} from "../ledger/entry.js";
import { Bodies, STORE_OWNER } from "./bodies.js";
import { checkErasable, erasedInLog, tablesMislead } from "./check/erasure.js";
import { clockBehind, isBehind } from "./clock.js";
import { withdrawTripsHolding } from "./journal.js";
import { type Adoption, notItsKeyring, otherDatabase } from "./keys/keyring-owner.js";
import { findKeyring } from "./keys/keyring-place.js";
import {
  checkCanCreate,
  createKeyring,
  dropPreviousKey,
  isUnborn,
  keyringForReading,
  lockoutBy,
  openKeyring,
  reopenKeyring,
  requireWritable,
  slotsAreUnder,
  staleKeyring,
} from "./keys/keyring-steps.js";
import { Log } from "./log.js";
import { Projections } from "./projections.js";
import { attempt, keyringDespiteHead } from "./salvage.js";
import { Segments } from "./segments.js";
import { Slots } from "./slots.js";
import { connect, connectOrSnapshot, explain, noStore, readHead, requireKnownFormat } from "./sqlite/database.js";
import { markPurgePending, purge, tryPurge } from "./sqlite/purge.js";
import type { Sql } from "./sqlite/sql.js";
import { Transactions } from "./transactions.js";

export interface StoreOptions {
  path: string;
  keyringPath: string;
  passphrase?: string;
  clock: () => number;
  allowClockBehind?: boolean;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface StoreRequest extends Omit<StoreOptions, "keyringPath"> {
  keyring?: string | undefined;
  create: boolean;
  adopt?: Adoption | undefined;
  /** Told of the keyring's file, if this call made it. */
  onNewKeyring(file: string): void;
}

/** How far one of the long passes over the whole log has come, in entries. */
export interface Progress {
  task: "verify" | "rotate" | "index";
  done: number;
  total: number;
}

/** One database and its keyring. Every use of its parts happens inside `read` or `write`. */
export class Store {
  readonly log: Log;
  readonly slots: Slots;
  readonly bodies: Bodies;
  readonly segments: Segments;
  readonly projections: Projections;
  readonly notes: NoteSigner;
  /** Signs memo transactions, and nothing else. */
  readonly anchorKey: Signer;
  private readonly logKey: Signer;
  private readonly transactions: Transactions;
  private masterId: string;
  private lockout: MemsealError | undefined;
  private time: number | undefined;
  /** What the clock said when `now` last asked it. */
  private clockTime = 0;
  /** What the log had erased when one erasure first met a body with no key. */
  private erasedBefore: { erasure: string; ids: Set<string> } | undefined;
  /** Changes with each rollback, so that caches drop what they read in the transaction. */
  epoch = 0;
  /** The ids of parties by scope and name, which spares each write opening them. Emptied if any may have been erased. */
  readonly partyIds = new Map<string, string>();

  static async open({ keyring: named, create, adopt, onNewKeyring, ...rest }: StoreRequest): Promise<Store> {
    const { path, passphrase } = rest;
    if (create) checkCanCreate({ path, keyring: named }, passphrase);
    const sql = connectOrSnapshot(path, create);
    const options = () => ({ ...rest, keyringPath: findKeyring(sql, { path, keyring: named }) });
    try {
      if (isUnborn(sql)) {
        if (!create) throw noStore(path);
        const lock = passphrase === undefined ? undefined : await newLock(passphrase);
        const made = createKeyring(sql, { path, keyring: named }, lock);
        if (made !== undefined) onNewKeyring(made);
      }
      return Store.over(sql, options(), adopt);
    } catch (error) {
      const failure = explain(error);
      const keyring = attempt(() => keyringDespiteHead(sql, failure, options()));
      if (keyring) return new Store(sql, keyring, options());
      sql.database.close();
      throw failure;
    }
  }

  private static over(sql: Sql, options: StoreOptions, adopt: Adoption | undefined): Store {
    const files = { path: options.path, keyring: options.keyringPath };
    const keyring = openKeyring(sql, files, options.passphrase, adopt);
    const owner = otherDatabase(files, keyring);
    if (owner !== undefined) {
      // Nor may it finish a rotation that its original has begun.
      sql.refusal ??= notItsKeyring(options.path, owner);
      tryPurge(sql);
      return new Store(sql, keyringForReading(sql, files.keyring, keyring), options);
    }
    const store = new Store(sql, keyring, options);
    if (isUnborn(sql)) store.appendGenesis();
    if (store.keyring.previous || !store.keysAreCurrent()) store.settleKeys();
    tryPurge(sql);
    return store;
  }

  /** The database that the keyring belongs to, if that is another. This one can then only be read. */
  get original(): string | undefined {
    return otherDatabase({ path: this.options.path, keyring: this.options.keyringPath }, this.keyring);
  }

  /** A store that is being built, and whose keyring is in no file yet. */
  static staged(keyring: Keyring, options: StoreOptions): Store {
    return new Store(connect(options.path, false), keyring, options);
  }

  private constructor(
    /** For the files of src/store alone. */
    readonly sql: Sql,
    public keyring: Keyring,
    readonly options: StoreOptions,
  ) {
    this.masterId = masterKeyId(keyring.master);
    this.logKey = ed25519Signer(keyring.logSeed);
    this.anchorKey = ed25519Signer(keyring.anchorSeed);
    this.notes = new NoteSigner(originOf(this.anchorKey.publicKey), this.logKey);
    this.log = new Log(sql, this.notes);
    this.slots = new Slots(sql, keyring.master);
    this.bodies = new Bodies(sql, this.slots);
    this.segments = new Segments(sql, this.slots);
    this.projections = new Projections(sql, (id) => this.log.seqOf(id));
    this.transactions = new Transactions(sql, {
      mark: () => {
        const rewindLog = this.log.mark();
        return () => {
          rewindLog();
          this.bodies.dropCache();
          this.partyIds.clear();
          this.epoch++;
        };
      },
      beforeCommit: () => this.log.sign(),
      ended: () => {
        this.bodies.dropCache();
        this.log.appended = undefined;
        this.time = undefined;
        this.erasedBefore = undefined;
      },
    });
  }

  get size(): number {
    return this.log.size;
  }

  get erased(): number {
    return this.log.appended?.erased ?? this.projections.erased();
  }

  get purgePending(): boolean {
    return readHead(this.sql).purge_pending !== null;
  }

  /** The `seq` of each record and party erased after the first `count` tombstones. */
  erasedSince(count: number): number[] {
    return this.projections.tombstones(count).map(({ owner }) => owner);
  }

  /** The time of the open transaction, in milliseconds. It never falls behind the log, whatever the clock does. */
  now(): number {
    if (this.time !== undefined) return this.time;
    this.clockTime = this.options.clock();
    const time = Math.max(this.clockTime, this.log.lastTime());
    if (this.transactions.open) this.time = time;
    return time;
  }

  /** Call inside the pass's transaction. The listener must not use the store. */
  reportProgress(task: Progress["task"], done: number): void {
    this.options.onProgress?.({ task, done, total: this.size });
  }

  /** Runs `work` on one snapshot. Keep it short: an open reader holds up other processes' purges. */
  read<Result>(work: () => Result): Result {
    return this.transact("read", work);
  }

  /** Runs `work` under the write lock, and commits it whole with one signed checkpoint, or not at all. */
  write<Result>(work: () => Result): Result {
    const result = this.transact("write", work);
    if (!this.transactions.open) tryPurge(this.sql);
    return result;
  }

  /** Runs `work` as `write` does, and then takes it all back. */
  rehearse<Result>(work: () => Result): Result {
    return this.transact("rehearse", work);
  }

  private transact<Result>(mode: "read" | "write" | "rehearse", work: () => Result): Result {
    if (this.transactions.open) return this.transactions.run(mode, work);
    if (this.lockout) throw this.lockout;
    for (;;) {
      const done = this.transactions.run(mode, () => (this.keysAreCurrent() ? { result: work() } : undefined));
      if (done) return done.result;
      this.settleKeys();
    }
  }

  private keysAreCurrent(): boolean {
    requireKnownFormat(this.sql, this.options.path);
    const head = readHead(this.sql);
    this.noticeWrites(head.checkpoint);
    return head.master_key_id === this.masterId;
  }

  private noticeWrites(checkpoint: string | null): void {
    if (this.log.notice(checkpoint)) this.partyIds.clear();
  }

  /** Appends an entry whose body is sealed under a fresh key. A record owns its own body, and so passes its `id`. */
  appendSealed(fields: SealedFields, owner: string, content: object, id = randomId()): Entry {
    // First, so that a damaged time in the log is not blamed on the clock.
    const seq = this.log.nextSeq();
    const now = this.now();
    // A record's time decides its versions and its decay. No erasure, hold, rotation or backup may wait for a clock.
    if (fields.type === "record" && isBehind(this.clockTime, now) && !this.options.allowClockBehind) {
      throw clockBehind(this.clockTime, now);
    }
    const body = { at: isoTime(now), ...content };
    const seal = this.bodies.add(seq, owner, body);
    const entry = this.log.append({ id, seal, ...fields }, now);
    this.projections.apply(entry, { owner, body });
    return entry;
  }

  /** The body is never erased, so it must hold no text and no name. */
  appendEvent(action: EventAction, content: object = {}): Entry {
    return this.appendSealed({ type: "event", action }, STORE_OWNER, content);
  }

  private appendBare(fields: BareFields, id = randomId()): void {
    this.projections.apply(this.log.append({ ...fields, id }, this.now()));
  }

  private appendGenesis(): void {
    this.transactions.run("write", () => {
      if (!isUnborn(this.sql)) return;
      this.sql.run("UPDATE head SET master_key_id = ?", this.masterId);
      this.appendBare({ type: "genesis" }, this.keyring.store);
    });
  }

  /** Destroys the keys and ciphertext of a record or party, and appends its tombstone. False if a key was not found. */
  erase(owner: number, erasure: string): boolean {
    const owned = [owner, ...this.projections.changes(owner)];
    const party = this.projections.partyId(owner);
    checkErasable(this, owner, owned, party !== undefined);
    let keysFound = true;
    for (const seq of owned) {
      if (!this.bodies.destroy(seq)) {
        this.refuseErased(seq, erasure);
        keysFound = false;
      }
      withdrawTripsHolding(this.sql, seq);
    }
    markPurgePending(this.sql);
    this.partyIds.clear();
    if (party === undefined) {
      this.appendBare({ type: "tombstone", erasure, record: this.log.row(owner).id });
      return keysFound;
    }
    for (let start = 0; start < owned.length; start += MAX_LINKS) {
      const entries = owned.slice(start, start + MAX_LINKS).map((seq) => this.log.row(seq).id);
      this.appendBare({ type: "tombstone", erasure, party, entries });
    }
    return keysFound;
  }

  /** A body with no key may have a tombstone that the tables hide. Asking the log is slow, so it is done only then. */
  private refuseErased(seq: number, erasure: string): void {
    if (this.erasedBefore?.erasure !== erasure) this.erasedBefore = { erasure, ids: erasedInLog(this) };
    if (this.erasedBefore.ids.has(this.log.row(seq).id)) throw tablesMislead();
  }

  /** Resolves to true once no destroyed key is left in the database or its WAL. */
  purge(): Promise<boolean> {
    return purge(this.sql);
  }

  signReport(report: Uint8Array): Uint8Array {
    return this.logKey.sign(Buffer.concat([Buffer.from("memseal-report/1\n"), report]));
  }

  signBundle(statement: string): Uint8Array {
    return this.logKey.sign(Buffer.from(`memseal-bundle/1\n${statement}`));
  }

  /** Moves the store to a fresh master key. `change` may also alter the keyring, as a new passphrase does. */
  rotate(change: (keyring: Keyring) => Keyring, passphrase = this.options.passphrase): void {
    // Under the lock the file decides: it may hold a rotation that another process began.
    this.settleKeys((current) => {
      const next = change(withNewMaster(current));
      writeKeyring(this.options.keyringPath, next);
      this.options.passphrase = passphrase;
      return next;
    });
  }

  /** Reloads the keyring, and finishes the rotation that it holds or that `begin` starts. */
  private settleKeys(begin?: (current: Keyring) => Keyring): void {
    const { keyringPath } = this.options;
    for (let begun = !begin; ; ) {
      this.transactions.run("write", () => {
        const head = readHead(this.sql);
        this.noticeWrites(head.checkpoint);
        let keyring = this.reloadKeyring();
        if (begin && slotsAreUnder(keyring, head.master_key_id) === "master") {
          // Refuses a damaged log while the keyring is still untouched.
          this.log.nextSeq();
          requireWritable(this.sql);
          keyring = begin(keyring);
          begun = true;
        }
        this.adopt(keyring, head.master_key_id);
      });
      tryPurge(this.sql);
      if (this.keyring.previous) this.keyring = dropPreviousKey(this.sql, keyringPath, this.keyring);
      if (begun) return;
    }
  }

  private reloadKeyring(): Keyring {
    try {
      const { path, keyringPath, passphrase } = this.options;
      return reopenKeyring(this.sql, { path, keyring: keyringPath }, passphrase, this.keyring);
    } catch (error) {
      // Each further try would run scrypt under the write lock.
      this.lockout = lockoutBy(error);
      throw this.lockout ?? error;
    }
  }

  private adopt(keyring: Keyring, masterId: string | null): void {
    const under = slotsAreUnder(keyring, masterId);
    if (under === "neither") throw staleKeyring(this.options.keyringPath);
    this.keyring = keyring;
    this.masterId = masterKeyId(keyring.master);
    this.slots.useMaster(keyring.master);
    if (under === "master" || !keyring.previous) return;
    this.slots.rewrapFrom(keyring.previous, (seq) => this.reportProgress("rotate", seq));
    this.sql.run("UPDATE head SET master_key_id = ?", this.masterId);
    markPurgePending(this.sql);
    this.appendEvent("rotation", {
      protected: keyring.lock !== undefined,
      legacy_set: keyring.legacy && setIdOf(keyring.legacy),
    });
  }

  close(): void {
    this.sql.database.close();
  }
}

export type Reader = Store;
export type Writer = Store;
