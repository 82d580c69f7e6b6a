// A store as it can be known with no master key: its signed log, and its signed journal. It opens nothing, and appends nothing.
import { storeSucceeded } from "../../../anchor/succession.js";
import { attempt } from "../../../base/attempt.js";
import { MemsealError } from "../../../base/error.js";
import { ed25519Verifier, type Signer } from "../../../keys/signer.js";
import { parseNoteKey, type SigningSeeds } from "../../../keys/verifier-key.js";
import { CheckpointSigner } from "../../ledger/checkpoint.js";
import { schemaChanges } from "../check/schema.js";
import { Signers } from "../keys/custody.js";
import { findKeyring, isInKeyringFolder } from "../keys/keyring-place.js";
import { foreignKeyring } from "../keys/keyring-steps.js";
import { inDatabase, isInDatabase, keyringInDatabase, readStoredKeyring } from "../keys/stored-keyring.js";
import { Log } from "../log.js";
import { JobRow } from "../outside/job-row.js";
import { type SignedJournal, signedJournal } from "../outside/journal.js";
import { Leases } from "../outside/leases.js";
import { Pin, type Pinned } from "../pin.js";
import { connectOrSnapshot, explain, readHead, requireKnownFormat, schemaDamaged } from "../sqlite/database.js";
import { FORMAT } from "../sqlite/schema.js";
import type { Sql } from "../sqlite/sql.js";
import { type Mode, Transactions } from "../sqlite/transactions.js";
import { WriteQueue } from "../sqlite/write-queue.js";

export interface KeylessRequest {
  path: string;
  /** With none, the store is known by the verifier key that its keyring shows, and nothing can be signed. */
  credential?: SigningSeeds | undefined;
  keyring?: string | undefined;
  pin?: string | false | undefined;
}

export function credentialRequired(): never {
  throw new MemsealError("credential_required", (option) => `This signs as the store. Give ${option("credential")}.`);
}

const notUpgraded = (path: string) =>
  new MemsealError("secret_required", `${path} or its keyring is of format 1. Open it with its own secret.`);

/** What the store is checked against, and whether the database itself led to that. */
interface Identity {
  checkpoints: CheckpointSigner;
  logKey: Pick<Signer, "sign" | "signed">;
  isChosenByDatabase: boolean;
}

function shownByKeyring(sql: Sql, { path, keyring }: KeylessRequest): Identity {
  const hasItInside = keyring === undefined && keyringInDatabase(sql) !== undefined;
  const files = hasItInside ? inDatabase(path) : { path, keyring: findKeyring(sql, { path, keyring }) };
  const stored = readStoredKeyring(sql, files);
  if (stored.store !== readHead(sql).store) throw foreignKeyring(files.keyring);
  const shown = parseNoteKey(stored.verifier_key ?? "");
  if (!shown) throw notUpgraded(path);
  const logKey = { ...ed25519Verifier(shown.publicKey), sign: credentialRequired };
  const isChosenByDatabase = isInDatabase(files) || isInKeyringFolder(files.keyring);
  return { checkpoints: new CheckpointSigner(shown.origin, logKey), logKey, isChosenByDatabase };
}

function requireOwnCredential(sql: Sql, path: string, { origin }: CheckpointSigner): void {
  const [named = ""] = String(readHead(sql).checkpoint).split("\n", 1);
  // A checkpoint that is damaged is refused as such.
  if (named === origin || !named.startsWith("memseal/")) return;
  const continued = attempt(() => sql.value("SELECT json ->> '$.continues.origin' FROM entries WHERE seq = 0"));
  const whose = continued === origin ? `the log that ${path} has succeeded` : `another store than ${path}`;
  throw new MemsealError(
    "credential_mismatch",
    `The credential is for ${whose}. Make one for this store with \`memseal l3 credential --out FILE\`.`,
  );
}

export class KeylessStore {
  readonly signers: Signers | undefined;
  readonly verifierKey: string;
  readonly log: Log;
  readonly job: JobRow;
  readonly leases: Leases;
  private readonly identity: Identity;
  private readonly pin: Pin;
  private readonly queue = new WriteQueue();
  private readonly transactions: Transactions;
  /** Undefined once another process may have changed the store. */
  private examined: SignedJournal | undefined;
  /** The last that was read, which is read again only if its digest changes. */
  private lastJournal: SignedJournal | undefined;

  private constructor(
    readonly sql: Sql,
    private readonly request: KeylessRequest,
  ) {
    const { path, credential } = request;
    const signers = credential && new Signers(credential);
    if (signers) requireOwnCredential(sql, path, signers.checkpoints);
    this.signers = signers;
    this.identity = signers ? { ...signers, isChosenByDatabase: false } : shownByKeyring(sql, request);
    const { checkpoints, logKey, isChosenByDatabase } = this.identity;
    this.verifierKey = checkpoints.verifierKey;
    this.log = new Log(sql, checkpoints);
    this.job = new JobRow(sql, logKey);
    this.leases = new Leases(path);
    // Only the first entry's id is signed. It is proven, with the rest, before the pin is asked.
    const store = JSON.parse(this.log.text(0)).id;
    this.pin = new Pin(store, path, request.pin, isChosenByDatabase);
    const nothing = () => {};
    this.transactions = new Transactions(sql, {
      changedElsewhere: () => {
        this.log.doubtTip();
        this.examined = undefined;
      },
      mark: () => nothing,
      beforeCommit: nothing,
      ended: nothing,
    });
  }

  static open(request: KeylessRequest): KeylessStore {
    const sql = connectOrSnapshot(request.path, false);
    try {
      const store = sql.database.transaction(() => {
        requireFormat(sql, request.path);
        return new KeylessStore(sql, request);
      })();
      store.read(() => {});
      return store;
    } catch (error) {
      sql.database.close();
      throw explain(error);
    }
  }

  /** `work` is given the owner's journal. */
  read<Result>(work: (journal: SignedJournal) => Result): Result {
    return this.transact("read", work);
  }

  /** For the job's row and parcels alone. */
  write<Result>(work: (journal: SignedJournal) => Result): Promise<Result> {
    return this.queue.run(() => this.transact("write", work));
  }

  async close(): Promise<void> {
    await this.queue.drained();
    this.sql.database.close();
  }

  private transact<Result>(mode: Mode, work: (journal: SignedJournal) => Result): Result {
    // Before the snapshot is taken, which then cannot be behind the pin by chance.
    if (this.pin.reload()) this.examined = undefined;
    const run = () => {
      this.examined ??= this.examine();
      return work(this.examined);
    };
    return this.transactions.run(mode, run, { atOnce: mode === "write" });
  }

  /** It never moves the pin, which must not rest on a signature alone. */
  private examine(): SignedJournal {
    const { sql, log, identity } = this;
    requireFormat(sql, this.request.path);
    const size = log.nextSeq();
    const journal = signedJournal(sql, identity.logKey, this.lastJournal);
    this.lastJournal = journal;
    const isExtended = (pin: Pinned) => {
      const head = identity.checkpoints.openCheckpoint(pin.checkpoint);
      return head !== undefined && head.size <= size && log.root(head.size) === head.root;
    };
    const { erased } = log.entry(size - 1);
    const rollback = this.pin.rollback({ size, erased, extends: isExtended }, undefined, journal.revision);
    if (rollback) throw rollback;
    if (journal.retirement && this.signers) throw storeSucceeded(journal.retirement);
    return journal;
  }
}

function requireFormat(sql: Sql, path: string): void {
  if (requireKnownFormat(sql, path) !== FORMAT) throw notUpgraded(path);
  if (schemaChanges(sql, FORMAT).canMislead) throw schemaDamaged();
}
