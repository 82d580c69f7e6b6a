// Keeps the keyring file and the database in step: at creation, and through a rotation that may be cut short.

import { timingSafeEqual } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { attempt } from "../../../base/attempt.js";
import { makeFolder } from "../../../base/durable-file.js";
import { MemsealError } from "../../../base/error.js";
import { atOpening, keyringOption } from "../../../base/wording.js";
import type { GivenPassphrase } from "../../../keys/given-passphrase.js";
import {
  hasMaster,
  type Keyring,
  masterKeyId,
  newKeyring,
  type StoredKeyring,
  unlockKeyring,
} from "../../../keys/keyring.js";
import { readKeyring, writeKeyring } from "../../../keys/keyring-file.js";
import type { Lock } from "../../../keys/passphrase.js";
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
  type StoreFiles,
} from "./keyring-place.js";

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
export function checkCanCreate({ path, keyring }: NamedFiles, passphrase: GivenPassphrase | undefined): void {
  const named = keyring ?? `${path}.key`;
  // A store's database is made before its keyring, so this order of checks cannot race with another creator.
  const isTaken = existsSync(named);
  if (existsSync(path)) return;
  if (isTaken) throw foreignKeyring(named);
  if (passphrase !== undefined) passphrase.checkAsNew();
  // No passphrase is a cure for a folder that cannot be written to.
  else if (keyring === undefined && canMakeFile(path)) requireKeyringFolder(path);
}

/**
 * Makes the keyring of a store that has no entries, and returns its file, unless another process, or one that
 * crashed, already has.
 */
export function createKeyring(sql: Sql, named: NamedFiles, lock: Lock | undefined): string | undefined {
  return sql.locked(() => {
    const found = lookForKeyring(sql, named);
    if (!isUnborn(sql) || (found !== undefined && existsSync(found))) return undefined;
    refuseIfEmptied(named.path);
    const { store } = readHead(sql);
    const files = { path: named.path, keyring: newKeyringFile(named, store, lock !== undefined) };
    makeFolder(dirname(files.keyring));
    noteKeyringPlace(files);
    writeKeyring(files.keyring, { ...newKeyring(store, lock), database: pathToRecord(files) });
    return files.keyring;
  });
}

function readKeyringOf(sql: Sql, path: string): StoredKeyring {
  const stored = readKeyring(path);
  if (stored.store !== readHead(sql).store) throw foreignKeyring(path);
  return stored;
}

/** Writes a keyring with the same keys in the place of `stored`. */
function rewriteKeyring(sql: Sql, path: string, stored: StoredKeyring, keyring: Keyring): void {
  sql.locked(() => {
    requireWritable(sql);
    if (!isDeepStrictEqual(readKeyring(path), stored)) {
      throw new MemsealError("keys_changed", "Another process changed the keyring meanwhile. Try again.");
    }
    if (slotsAreUnder(keyring, readHead(sql).master_key_id) === "neither") throw staleKeyring(path);
    writeKeyring(path, keyring);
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
export function openKeyring(
  sql: Sql,
  files: StoreFiles,
  passphrase: GivenPassphrase | undefined,
  adopt?: Adoption,
): Keyring {
  const stored = readKeyringOf(sql, files.keyring);
  if (passphrase !== undefined && !stored.scrypt) throw passphraseUnused(files.keyring);
  const keyring = unlockKeyring(stored, passphrase);
  const owner = otherDatabase(files, keyring);
  if (owner !== undefined) {
    if (adopt !== "moved") return keyring;
    const moved = afterMove(files, keyring);
    rewriteKeyring(sql, files.keyring, stored, moved);
    noteKeyringPlace(files);
    carryPin(keyring.store, owner, realPath(files.path));
    return moved;
  }
  // One of format 1 names no database, and goes to the first that opens it. If it cannot be replaced, no copy harms it.
  // One that has been put beside its database stops naming it, and travels with it from then on.
  const database = pathToRecord(files);
  if ((keyring.database === undefined) !== (database === undefined) && isOurFile(files.keyring)) {
    attempt(() => rewriteKeyring(sql, files.keyring, stored, { ...keyring, database }));
  }
  return keyring;
}

/** Opens the keyring again, for a store that may go on to replace it. */
export function reopenKeyring(
  sql: Sql,
  files: StoreFiles,
  passphrase: GivenPassphrase | undefined,
  held: Keyring,
): Keyring {
  const keyring = unlockKeyring(readKeyringOf(sql, files.keyring), passphrase);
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
    `The keyring ${path} and the store are from different sides of a key rotation. Use the pair that belongs together or, if there is none, recover a backup to another path.`,
  );

/** What an open store says from the moment that its passphrase stops working. */
export function lockoutBy(error: unknown): MemsealError | undefined {
  if (!(error instanceof MemsealError && ["wrong_passphrase", "passphrase_required"].includes(error.code)))
    return undefined;
  return new MemsealError("keys_changed", "Another process has set a new passphrase. Open the store again with it.");
}

/** SQLite begins a write on a read-only file without complaint, and without the lock that guards the keyring. */
export const requireWritable = (sql: Sql) => void sql.run("UPDATE head SET one = 1 WHERE false");

/** Where the database's slots stand against a keyring. */
export function slotsAreUnder(keyring: Keyring, masterId: string | null): "master" | "previous" | "neither" {
  if (masterId === masterKeyId(keyring.master)) return "master";
  return keyring.previous && masterId === masterKeyId(keyring.previous) ? "previous" : "neither";
}

/** The keyring with the one master key that the database's slots are under. */
export function keyringForReading(sql: Sql, path: string, { previous, ...keyring }: Keyring): Keyring {
  const masterId = readHead(sql).master_key_id;
  const master = [keyring.master, previous].find((key) => key && masterKeyId(key) === masterId);
  if (!master) throw staleKeyring(path);
  return { ...keyring, master };
}

/** The last step of a rotation, once its transaction has committed. */
export function dropPreviousKey(sql: Sql, path: string, keyring: Keyring): Keyring {
  const settled = { ...keyring, previous: undefined };
  sql.locked(() => {
    // If the file is no longer the one that this rotation wrote, a later change owns it.
    const stored = readKeyring(path);
    if (stored.previous && hasMaster(stored, keyring.master)) writeKeyring(path, settled);
  });
  return settled;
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
    const stored = readKeyringOf(sql, files.keyring);
    const opened = await open(stored);
    const keyring = named.adopt === "moved" ? afterMove(files, opened) : opened;
    requireOwnKeyring(files, keyring);
    const chosen = await choose();
    rewriteKeyring(sql, files.keyring, stored, { ...keyring, lock: chosen.lock });
    const formerly = otherDatabase(files, opened);
    if (formerly !== undefined) carryPin(keyring.store, formerly, realPath(files.path));
    return chosen;
  } catch (error) {
    throw explain(error);
  } finally {
    sql.database.close();
  }
}
