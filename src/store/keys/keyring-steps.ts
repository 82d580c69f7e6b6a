// Keeps the keyring file and the database in step: at creation, and through a rotation that may be cut short.

import { timingSafeEqual } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { attempt } from "../../../base/attempt.js";
import { makeFolder, writeDurably } from "../../../base/durable-file.js";
import { MemsealError } from "../../../base/error.js";
import { atOpening, keyringOption } from "../../../base/wording.js";
import { GivenPassphrase } from "../../../keys/given-passphrase.js";
import { encodeKeyring, type Keyring, newKeyring, type StoredKeyring, unlockKeyring } from "../../../keys/keyring.js";
import type { Lock } from "../../../keys/lock.js";
import { providerRequired, type Secret } from "../../../keys/secret.js";
import { carryPin } from "../pin.js";
import { connect, explain, readHead } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import { type Adoption, afterMove, otherDatabase, pathToRecord, requireOwnKeyring } from "./keyring-owner.js";
import {
  canMakeFile,
  findKeyring,
  lookForKeyring,
  type NamedFiles,
  newKeyringFile,
  noteKeyringPlace,
  realPath,
  refuseIfEmptied,
  requireKeyringFolder,
} from "./keyring-place.js";
import { fittedEither } from "./renewal.js";
import {
  isInDatabase,
  keyringInDatabase,
  readStoredKeyring,
  type StoreFiles,
  writeStoredKeyring,
} from "./stored-keyring.js";

export const foreignKeyring = (path: string) =>
  new MemsealError(
    "keyring_mismatch",
    (option) =>
      `The keyring ${path} belongs to another store. Name the right one with ${keyringOption(option)}, or move this one away to start afresh.`,
  );

export function isUnborn(sql: Sql): boolean {
  const head = readHead(sql);
  return head.checkpoint === null && head.master_key_id === null && !sql.row("SELECT 1 AS found FROM entries LIMIT 1");
}

/** Refuses, before any file is made, a store whose keyring could not be. */
export function checkCanCreate({ path, keyring, secret }: NamedFiles): void {
  const named = keyring ?? `${path}.key`;
  // A store's database is made before its keyring, so this order of checks cannot race with another creator.
  const isTaken = existsSync(named);
  if (existsSync(path)) return;
  if (isTaken) throw foreignKeyring(named);
  if (secret instanceof GivenPassphrase) secret.checkAsNew();
  // No passphrase is a cure for a folder that cannot be written to.
  else if (!secret && keyring === undefined && canMakeFile(path)) requireKeyringFolder(path);
}

export function needsKeyring(sql: Sql, named: NamedFiles): boolean {
  if (!isUnborn(sql) || keyringInDatabase(sql) !== undefined) return false;
  const found = lookForKeyring(sql, named);
  return found === undefined || !existsSync(found);
}

/**
 * Makes the keyring of a store that has no entries, and returns its file, unless another process, or one that
 * crashed, already has.
 */
export function createKeyring(sql: Sql, named: NamedFiles, lock: Lock | undefined): string | undefined {
  return sql.locked(() => {
    if (!needsKeyring(sql, named)) return undefined;
    refuseIfEmptied(named.path);
    const { store } = readHead(sql);
    const files = { path: named.path, keyring: newKeyringFile(named, store, lock) };
    makeFolder(dirname(files.keyring));
    noteKeyringPlace(files);
    writeStoredKeyring(sql, files, { ...newKeyring(store, lock), database: pathToRecord(files) });
    return files.keyring;
  });
}

/** Writes a keyring to a file that must not exist. */
export const placeKeyring = ({ keyring: file }: StoreFiles, keyring: Keyring) =>
  writeDurably(file, encodeKeyring(keyring), { replace: false });

function readKeyringOf(sql: Sql, files: StoreFiles): StoredKeyring {
  const stored = readStoredKeyring(sql, files);
  if (stored.store !== readHead(sql).store) throw foreignKeyring(files.keyring);
  return stored;
}

/** Writes a keyring with the same keys in the place of `stored`. */
function rewriteKeyring(sql: Sql, files: StoreFiles, stored: StoredKeyring, keyring: Keyring): void {
  sql.locked(() => {
    requireWritable(sql);
    if (!isDeepStrictEqual(readStoredKeyring(sql, files), stored)) {
      throw new MemsealError("keys_changed", "Another process changed the keyring meanwhile. Try again.");
    }
    if (!fittedEither(sql, keyring)) throw staleKeyring(files.keyring);
    writeStoredKeyring(sql, files, keyring);
  });
}

const passphraseUnused = (path: string) =>
  new MemsealError(
    "keys_unprotected",
    (option) =>
      `The keyring ${path} is in the clear, so the passphrase would protect nothing. Open the store without it, or protect the keyring first with ${atOpening(option, "memory.keys.protect(passphrase)", "`memseal protect-keys`")}.`,
  );

/** Replacing another user's file, as under sudo, would take it from them. */
const isOurFile = (path: string) => statSync(path).uid === (process.getuid?.() ?? 0);

/** Opens a keyring for the first time in this process, and records in it whose it is. */
export function openKeyring(sql: Sql, files: StoreFiles, secret: Secret | undefined, adopt?: Adoption): Keyring {
  const stored = readKeyringOf(sql, files);
  if (secret instanceof GivenPassphrase && !stored.scrypt && !stored.epoch) throw passphraseUnused(files.keyring);
  const keyring = unlockKeyring(stored, secret);
  const owner = otherDatabase(files, keyring);
  if (owner !== undefined) {
    if (adopt !== "moved") return keyring;
    const moved = afterMove(files, keyring);
    rewriteKeyring(sql, files, stored, moved);
    noteKeyringPlace(files);
    carryPin(keyring.store, owner, realPath(files.path));
    return moved;
  }
  // One of format 1 names no database, and goes to the first that opens it. If it cannot be replaced, no copy harms it.
  // One that has been put beside its database stops naming it, and travels with it from then on.
  const database = pathToRecord(files);
  if ((keyring.database === undefined) !== (database === undefined) && isOurFile(files.keyring)) {
    attempt(() => rewriteKeyring(sql, files, stored, { ...keyring, database }));
  }
  return keyring;
}

/** Opens the keyring again, for a store that may go on to replace it. */
export function reopenKeyring(sql: Sql, files: StoreFiles, secret: Secret | undefined, held: Keyring): Keyring {
  if (!isInDatabase(files) && keyringInDatabase(sql) !== undefined) throw providerRequired();
  const keyring = unlockKeyring(readKeyringOf(sql, files), secret);
  requireOwnKeyring(files, keyring);
  return requireSuccessor(held, keyring, files.keyring);
}

/**
 * A rotation keeps the signing keys, and never takes a passphrase away. Whoever can write the files could otherwise
 * hand an open store a master key of their own, and read all that it then seals.
 */
function requireSuccessor(held: Keyring, next: Keyring, path: string): Keyring {
  if (timingSafeEqual(held.logSeed, next.logSeed) && (next.lock || !held.lock)) return next;
  throw new MemsealError(
    "keyring_mismatch",
    `The keyring ${path} was replaced, while the store was open, by one that no rotation wrote. Put the right one back.`,
  );
}

export const staleKeyring = (path: string) =>
  new MemsealError(
    "keyring_stale",
    `The keyring ${path} and the store are from different sides of an erasure or a key rotation. An earlier copy of the database needs the keyring of its time. Without that, \`memseal recover COPY --keys FILE\` takes it as its data, with a backup's key part.`,
  );

const SECRET_FAILURES = ["wrong_passphrase", "passphrase_required", "key_provider_required", "key_provider_unused"];

/** What an open store says from the moment that its passphrase or provider stops working. */
export function lockoutBy(error: unknown): MemsealError | undefined {
  if (!(error instanceof MemsealError && SECRET_FAILURES.includes(error.code))) return undefined;
  const what = error.code === "key_provider_required" ? "key provider" : "passphrase";
  return new MemsealError("keys_changed", `Another process has set a new ${what}. Open the store again with it.`);
}

/** SQLite begins a write on a read-only file without complaint, and without the lock that guards the keyring. */
export const requireWritable = (sql: Sql) => void sql.run("UPDATE head SET one = 1 WHERE false");

/** The keyring with the one master key that the database is under. */
export function keyringForReading(sql: Sql, path: string, keyring: Keyring): Keyring {
  const fitting = fittedEither(sql, keyring);
  if (!fitting) throw staleKeyring(path);
  return fitting;
}

/** Puts a keyring that `open` can open under a new lock, and keeps its keys, so that a rotation can follow. */
export async function relock<Chosen extends { lock: Lock }>(
  named: NamedFiles & { adopt?: Adoption | undefined },
  open: (stored: StoredKeyring) => Promise<Keyring>,
  choose: () => Promise<Chosen>,
): Promise<Chosen> {
  const sql = connect(named.path, false);
  try {
    const files = { path: named.path, keyring: findKeyring(sql, named) };
    const stored = readKeyringOf(sql, files);
    const opened = await open(stored);
    const keyring = named.adopt === "moved" ? afterMove(files, opened) : opened;
    requireOwnKeyring(files, keyring);
    const chosen = await choose();
    rewriteKeyring(sql, files, stored, { ...keyring, lock: chosen.lock });
    const formerly = otherDatabase(files, opened);
    if (formerly !== undefined) carryPin(keyring.store, formerly, realPath(files.path));
    return chosen;
  } catch (error) {
    throw explain(error);
  } finally {
    sql.database.close();
  }
}
