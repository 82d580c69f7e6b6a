// A rotation draws a new master key. A keyring file is first written with both keys, the database then changes in one
// transaction, and the old key is dropped. Whoever finds one cut short finishes it.

import { rmSync } from "node:fs";
import { attempt } from "../../../base/attempt.js";
import { removeSecretFile } from "../../../base/durable-file.js";
import { MemsealError } from "../../../base/error.js";
import { type Keyring, type StoredKeyring, withNewMaster } from "../../../keys/keyring.js";
import { setIdOf } from "../../../keys/legacy.js";
import { withEpochs } from "../../../keys/providers/given-provider.js";
import type { Secret } from "../../../keys/secret.js";
import { admit, type Despite, movePin } from "../admit.js";
import { type Holder, type Parts, partsOf } from "../parts.js";
import { requireKnownFormat } from "../sqlite/database.js";
import { markPurgePending, tryPurge } from "../sqlite/purge.js";
import { Writer } from "../writer.js";
import { pathToRecord } from "./keyring-owner.js";
import { keyringForReading, lockoutBy, placeKeyring, reopenKeyring, requireWritable } from "./keyring-steps.js";
import { fitted, resumed } from "./renewal.js";
import {
  isInDatabase,
  keyringInDatabase,
  readStoredKeyring,
  type StoreFiles,
  writeStoredKeyring,
} from "./stored-keyring.js";

/** Call as a transaction begins. It follows other processes' erasures, and is false if one has rotated. */
export function followKeys(parts: Parts): boolean {
  const { sql, custody, catalog } = parts;
  requireKnownFormat(sql, custody.files.path);
  const keyring = custody.isInDoubt ? undefined : fitted(sql, custody.keyring, catalog.size);
  if (keyring && keyring !== custody.keyring) parts.hold(keyring);
  return keyring !== undefined;
}

/** Whether the stored keyring still has a master key that the store has left. */
export function isKeyringBehind({ sql, custody }: Parts): boolean {
  const stored = attempt(() => readStoredKeyring(sql, custody.files));
  return !stored || stored.previous !== undefined || stored.since < custody.keyring.since;
}

/** It may be ahead of the open store's. */
export function storedKeyringOf(store: Holder): StoredKeyring {
  const { sql, custody } = partsOf(store);
  return readStoredKeyring(sql, custody.files);
}

function reloadKeyring({ sql, custody }: Parts): Keyring {
  try {
    return reopenKeyring(sql, custody.files, custody.secret, custody.keyring);
  } catch (error) {
    // Each further try would run scrypt under the write lock.
    custody.lockout = lockoutBy(error);
    throw custody.lockout ?? error;
  }
}

/** Takes up the stored keyring, and brings that up to date if it can. Returns it if it holds a rotation to be finished. */
function takeUpKeyring(parts: Parts): Keyring | undefined {
  const { sql, custody } = parts;
  const found = reloadKeyring(parts);
  const current = fitted(sql, found);
  parts.hold(keyringForReading(sql, custody.files.keyring, found));
  custody.isInDoubt = false;
  if (!current) return resumed(sql, found);
  if (current === found && !found.previous) return undefined;
  // One that cannot be replaced still opens the store, and no erasure then says that it is purged.
  attempt(() => {
    requireWritable(sql);
    writeStoredKeyring(sql, custody.files, custody.keyring);
  });
  return undefined;
}

export interface RotateOptions {
  /** What opens the keyring from now on, and where it lies. */
  secret?: Secret;
  files?: StoreFiles;
  despite?: Despite;
  /** For when only copies of the keyring are to be shut, and nobody is thought to know the keys below it. */
  keepsBuckets?: boolean;
  /** Runs in the same transaction. */
  alongside?(store: Writer): void;
}

/** Call inside a write that was admitted under the previous master key. The commit moves the key tree. */
function switchTo(parts: Parts, keyring: Keyring, { keepsBuckets, alongside }: RotateOptions = {}): void {
  const { sql, custody, slots } = parts;
  const writer = new Writer(parts);
  custody.keyring = { ...keyring, since: custody.keyring.since, previous: undefined };
  if (!keepsBuckets) slots.renewAll((slot) => writer.reportProgress("rotate", Math.min(slot, writer.size)));
  markPurgePending(sql);
  writer.appendEvent("rotation", {
    protected: custody.isProtected,
    legacy_set: keyring.legacy && setIdOf(keyring.legacy),
  });
  alongside?.(writer);
}

/**
 * One write under the keyring as it is stored. It finishes a rotation that this holds, or else runs `begin`. Returns
 * whether it finished one.
 */
function stepKeys(parts: Parts, atOnce: boolean, begin?: () => void, despite?: Despite): boolean {
  let pending: Keyring | undefined;
  function prepare(): void {
    pending = takeUpKeyring(parts);
    if (begin) admit(parts, true, despite);
    // A store that takes no write is read under the previous key, and its rotation waits.
    else if (pending && attempt(() => admit(parts, true) ?? true) !== true) pending = undefined;
  }
  try {
    parts.transactions.run("write", () => (pending ? switchTo(parts, pending) : begin?.()), { atOnce, admit: prepare });
    if (parts.condition?.rollback === null) movePin(parts);
    return pending !== undefined;
  } finally {
    parts.condition = undefined;
  }
}

/**
 * Follows another process's rotation or finishes one, and replaces a keyring that is behind. A read may need it, so
 * without `atOnce` it waits for the lock in the thread.
 */
export function settleKeys(parts: Parts, atOnce = false): void {
  while (stepKeys(parts, atOnce)) tryPurge(parts.sql);
}

/** Writes the keyring again with the keys that it has, in today's layout. */
export function restateKeyring(store: Holder, change: Pick<Keyring, "opensFormat1"> = {}): Promise<void> {
  const parts = partsOf(store);
  const { sql, custody } = parts;
  function write(): void {
    requireWritable(sql);
    custody.keyring = { ...custody.keyring, ...change };
    writeStoredKeyring(sql, custody.files, custody.keyring);
  }
  return parts.queue.run(() => {
    while (stepKeys(parts, true, write)) tryPurge(sql);
  });
}

/** Resolves whether or not it can. `isKeyringBehind` tells. */
export async function replaceKeyring(parts: Parts): Promise<void> {
  if (!isKeyringBehind(parts)) return;
  await withEpochs(() => parts.queue.run(() => settleKeys(parts, true))).catch(() => {});
}

const movedMeanwhile = () =>
  new MemsealError("keys_changed", "The keys have just been moved to or from a key provider. Try again.");

/** A commit that failed can still take effect after a crash, until the WAL is emptied. The store then needs this file. */
function removeIfUnused({ sql }: Parts, keyring: string): void {
  const isUnused = tryPurge(sql, { evenUnmarked: true }) && attempt(() => keyringInDatabase(sql)) !== undefined;
  if (isUnused) rmSync(keyring, { force: true });
}

/** Moves the store to a fresh master key. `change` may also alter the keyring, as a new passphrase does. */
export async function rotateMaster(store: Holder, change: (keyring: Keyring) => Keyring, options: RotateOptions = {}) {
  const parts = partsOf(store);
  const { sql, custody, log } = parts;
  /** Set if the keyring changes its place. Where it lies is known only in the write, since a move may be ahead of this. */
  let move: { from: StoreFiles; to: StoreFiles } | undefined;
  function begin(): void {
    // Refuses a damaged log while the keyring is still untouched.
    log.nextSeq();
    requireWritable(sql);
    const [from, to] = [custody.files, options.files ?? custody.files];
    const next = change(withNewMaster(custody.keyring));
    // Nothing would open such a keyring.
    if (isInDatabase(to) !== (next.lock?.epoch !== undefined)) throw movedMeanwhile();
    const isMove = to.keyring !== from.keyring;
    if (isMove) next.database = pathToRecord(to);
    if (isMove && isInDatabase(from)) {
      // The database keeps the old keyring until the commit, and no file may hold a key from under a provider.
      sql.run("DELETE FROM keyring");
      placeKeyring(to, { ...next, previous: undefined });
    } else if (!isInDatabase(to)) {
      custody.isInDoubt = true;
      writeStoredKeyring(sql, to, next);
      custody.secret = options.secret ?? custody.secret;
    }
    if (isMove) move = { from, to };
    custody.files = to;
    switchTo(parts, next, options);
  }
  function rotate(): void {
    try {
      while (stepKeys(parts, true, begin, options.despite)) tryPurge(sql);
    } catch (error) {
      if (move && isInDatabase(move.from)) removeIfUnused(parts, move.to.keyring);
      throw error;
    }
    custody.secret = options.secret ?? custody.secret;
    custody.isInDoubt = false;
    tryPurge(sql);
    if (move && isInDatabase(move.to)) removeSecretFile(move.from.keyring);
  }
  await withEpochs(() => parts.queue.run(rotate));
  await replaceKeyring(parts);
}
