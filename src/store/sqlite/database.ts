import { closeSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { makeFolder } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { randomId } from "../../../keys/random.js";
import { requireDriver } from "./driver.js";
import { APPLICATION_ID, FORMAT, SCHEMA } from "./schema.js";
import { openSnapshot } from "./snapshot.js";
import { Sql } from "./sql.js";

export const LOCK_WAIT_MS = 120_000;
const CACHE_KIB = 8 * 1024;
/** A long read or a large write makes the WAL grow. It is cut back to this when it next starts afresh. */
const KEPT_WAL_BYTES = 16 * 2 ** 20;

export const noStore = (path: string) =>
  badInput(`There is no store at ${path}. The first write creates one.`, "store_missing");
const notAStore = (path: string) => badInput(`${path} is not a memseal store.`, "not_a_store");

/** Opens the database, and gives an empty one its tables. A file that is not ours is never written to. */
export function connect(path: string, create: boolean): Sql {
  requireDriver();
  // The driver trims a file's name, and so would open another file than the one that was checked.
  if (path !== path.trimEnd()) throw badInput(`${JSON.stringify(path)} ends in white space. Remove that.`, "bad_path");
  const file = statSync(path, { throwIfNoEntry: false });
  // SQLite would take a file of one byte for an empty database, and overwrite it.
  if (file && (!file.isFile() || file.size === 1)) throw notAStore(path);
  if (!file && !create) throw noStore(path);
  if (!file) createPrivateFile(path);

  const sql = new Sql(new Database(path, { timeout: LOCK_WAIT_MS, fileMustExist: true }));
  try {
    const version = formatOf(sql, path);
    if (version === 0 && !create) throw noStore(path);
    enterWalMode(sql);
    sql.database.exec(`
      PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
      PRAGMA trusted_schema = OFF; PRAGMA cache_size = -${CACHE_KIB}; PRAGMA journal_size_limit = ${KEPT_WAL_BYTES}`);
    if (version === 0) sql.locked(() => formatOf(sql, path) === 0 && createTables(sql));
    return sql;
  } catch (error) {
    sql.database.close();
    throw sqliteCode(error) === "SQLITE_NOTADB" ? notAStore(path) : error;
  }
}

/**
 * An empty database that has no name. What outgrows SQLite's cache goes to a temporary file, which SQLite unlinks as it
 * opens it, so the system takes it back however the process ends.
 */
export function connectNameless(): Sql {
  requireDriver();
  const sql = new Sql(new Database(""));
  sql.database.exec(`PRAGMA cache_size = -${CACHE_KIB}`);
  createTables(sql);
  return sql;
}

/** As `connect`, but a store that cannot be opened for writing is opened for reading, if that can be done. */
export function connectOrSnapshot(path: string, create: boolean): Sql {
  try {
    return connect(path, create);
  } catch (error) {
    const failure = explain(error);
    if (!(failure instanceof MemsealError && sqliteCode(error) && failure.code in UNOPENED)) throw failure;
    let snapshot: Sql | undefined;
    try {
      snapshot = openSnapshot(path, failure);
      if (snapshot && formatOf(snapshot, path) > 0) {
        snapshot.database.exec("PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF");
        return snapshot;
      }
    } catch {
      // The first failure is the one that says what is wrong.
    }
    snapshot?.database.close();
    throw new MemsealError(failure.code, `${path} cannot be opened. ${UNOPENED[failure.code]}`, "refused", {
      cause: error,
    });
  }
}

const COPY_IT = "Copy the folder, with the -wal file and any .key file in it, to a disk that is writable and has room.";
const UNOPENED: Record<string, string> = {
  store_not_writable: `It or its folder cannot be written to. ${COPY_IT}`,
  disk_full: `The disk is full. Free some space and try again.`,
  disk_error: `The disk failed. ${COPY_IT}`,
  store_damaged: "Its file is damaged or cut short. `memseal recover` restores a backup.",
};

function createPrivateFile(path: string): void {
  try {
    makeFolder(dirname(path));
    // SQLite gives its WAL the mode of this file.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    const { code = "", syscall } = error as NodeJS.ErrnoException;
    if (["EACCES", "EPERM", "EROFS"].includes(code)) {
      throw new MemsealError("store_not_writable", `No store can be made at ${path}: its folder cannot be written to.`);
    }
    if (code !== "EEXIST" || syscall !== "open") throw error;
  }
}

/** 0 for an empty database. */
function formatOf(sql: Sql, path: string): number {
  const header = sql.row<{ application: number; version: number; tables: number }>(`
    SELECT application_id AS application, user_version AS version, (SELECT count(*) FROM sqlite_schema) AS tables
    FROM pragma_application_id, pragma_user_version`);
  if (header?.application === 0 && header.version === 0 && header.tables === 0) return 0;
  if (header?.application !== APPLICATION_ID || header.version < 1) throw notAStore(path);
  requireKnownFormat(sql, path);
  return header.version;
}

/** Asked in every transaction too, since a newer memseal may upgrade a store that this one has open. */
export function requireKnownFormat(sql: Sql, path: string): number {
  const version = sql.value<number>("PRAGMA user_version") ?? 0;
  if (version <= FORMAT) return version;
  throw new MemsealError(
    "format_too_new",
    `${path} has store format ${version}, and this memseal reads up to ${FORMAT}. Upgrade to open it.`,
  );
}

/** When two processes make this switch at once, SQLite fails one of them without waiting for the lock. */
function enterWalMode(sql: Sql): void {
  for (const deadline = performance.now() + LOCK_WAIT_MS; ; ) {
    try {
      sql.database.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

function createTables(sql: Sql): void {
  sql.database.exec(Object.values(SCHEMA).join(";"));
  sql.run("INSERT INTO head (one, store) VALUES (1, ?)", randomId());
  sql.database.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT}`);
}

const sqliteCode = (error: unknown) => (error instanceof Database.SqliteError ? error.code : undefined);

/** A statement of ours does not fit the tables. */
export const isMisfit = (error: unknown) => sqliteCode(error) === "SQLITE_ERROR";

export const isBusy = (error: unknown) => sqliteCode(error)?.startsWith("SQLITE_BUSY") === true;

/** Runs `work` with another limit on how long SQLite may wait for a lock, during which the thread stands still. */
export function waitingAtMost<Result>({ database }: Sql, waitMs: number, work: () => Result): Result {
  database.exec(`PRAGMA busy_timeout = ${waitMs}`);
  try {
    return work();
  } finally {
    database.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
  }
}

const FAILURES = [
  [
    /^SQLITE_(FULL|IOERR_SHMSIZE)/,
    "disk_full",
    "The disk is full, so the change was not made. Free some space and try again.",
  ],
  [/^SQLITE_(READONLY|CANTOPEN|PERM)/, "store_not_writable", "The store or its folder cannot be written to."],
  [/^SQLITE_(BUSY|LOCKED|PROTOCOL)/, "store_busy", "Another process is holding the store's write lock. Try again."],
  [/^SQLITE_(CORRUPT|NOTADB)/, "store_damaged", "The store's file is damaged. Run `memseal verify`."],
  // No write of ours breaks a constraint.
  [/^SQLITE_CONSTRAINT/, "store_damaged", "The database has a row that memseal did not write. Run `memseal verify`."],
  [/^SQLITE_IOERR/, "disk_error", "The disk failed while the store was being read or written."],
] as const;

/** Puts SQLite's failures in the user's terms, and leaves other errors alone. */
export function explain(error: unknown): unknown {
  const failure = FAILURES.find(([prefix]) => prefix.test(sqliteCode(error) ?? ""));
  return failure ? new MemsealError(failure[1], failure[2], "refused", { cause: error }) : error;
}

export const storeDamaged = (what: string, code = "store_damaged") =>
  new MemsealError(code, `${what} Run \`memseal verify\` to see what is wrong.`);

/** All that is wrong follows from the log, or can be done without. */
export const tablesDamaged = (what: string) =>
  new MemsealError(
    "tables_damaged",
    `${what} Someone or something has changed the database. \`memseal repair\` builds it again from the log.`,
  );

export const schemaDamaged = () => tablesDamaged("The store's tables, indexes or triggers are not memseal's.");

export const isDamage = (error: unknown): error is MemsealError =>
  error instanceof MemsealError && error.code.endsWith("_damaged");

export interface Head {
  store: string;
  master_key_id: string | null;
  checkpoint: string | null;
  purge_pending: string | null;
  steps_from?: number;
  seal?: Buffer | null;
  journal?: string | null;
}

export function readHead(sql: Sql): Head {
  const head = sql.row<Head>("SELECT * FROM head");
  if (!head) throw storeDamaged("The store's head row is missing.");
  return head;
}
