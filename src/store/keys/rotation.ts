// A rotation writes the keyring with both master keys, rewraps every slot in one transaction, and then drops the old
// key. Whoever finds one cut short finishes it.

import { attempt } from "../../../base/attempt.js";
import type { GivenPassphrase } from "../../../keys/given-passphrase.js";
import { type Keyring, masterKeyId, withNewMaster } from "../../../keys/keyring.js";
import { writeKeyring } from "../../../keys/keyring-file.js";
import { setIdOf } from "../../../keys/legacy.js";
import type { Despite } from "../admit.js";
import { admit, movePin } from "../admit.js";
import { type Holder, type Parts, partsOf } from "../parts.js";
import { readHead, requireKnownFormat } from "../sqlite/database.js";
import { markPurgePending, tryPurge } from "../sqlite/purge.js";
import { Writer } from "../writer.js";
import {
  dropPreviousKey,
  keyringForReading,
  lockoutBy,
  reopenKeyring,
  requireWritable,
  slotsAreUnder,
} from "./keyring-steps.js";

/** Call as a transaction begins. False if another process has rotated. */
export function keysAreCurrent({ sql, custody }: Parts): boolean {
  requireKnownFormat(sql, custody.files.path);
  return readHead(sql).master_key_id === custody.masterId;
}

function reloadKeyring({ sql, custody }: Parts): Keyring {
  try {
    return reopenKeyring(sql, custody.files, custody.passphrase, custody.keyring);
  } catch (error) {
    // Each further try would run scrypt under the write lock.
    custody.lockout = lockoutBy(error);
    throw custody.lockout ?? error;
  }
}

function hold({ custody, slots }: Parts, keyring: Keyring): void {
  custody.keyring = keyring;
  custody.masterId = masterKeyId(keyring.master);
  slots.useMaster(keyring.master);
}

/** Call inside a write that was admitted under the keyring's previous master key. */
function rewrap(parts: Parts, keyring: Keyring, previous: Uint8Array): void {
  const { sql, custody, slots } = parts;
  hold(parts, keyring);
  const writer = new Writer(parts);
  slots.rewrapFrom(previous, (seq) => writer.reportProgress("rotate", seq));
  sql.run("UPDATE head SET master_key_id = ?", custody.masterId);
  markPurgePending(sql);
  writer.appendEvent("rotation", {
    protected: custody.isProtected,
    legacy_set: keyring.legacy && setIdOf(keyring.legacy),
  });
}

/**
 * One write under the keyring as its file has it. It finishes a rotation that the file holds, or else runs `begin`, whose
 * keyring has been written, and returns whether it did that.
 */
function stepKeys(parts: Parts, begin?: (keyring: Keyring) => Keyring, despite?: Despite): boolean {
  const { sql, custody, transactions } = parts;
  let [found, isPending] = [custody.keyring, false];
  function prepare(): void {
    found = reloadKeyring(parts);
    isPending = slotsAreUnder(found, readHead(sql).master_key_id) !== "master";
    hold(parts, isPending ? keyringForReading(sql, custody.files.keyring, found) : found);
    if (begin) admit(parts, true, despite);
    // A store that takes no write is read under the previous key, and its rotation waits.
    else if (isPending) isPending = attempt(() => admit(parts, true) ?? true) === true;
  }
  function step(): boolean {
    const previous = custody.keyring.master;
    if (isPending) rewrap(parts, found, previous);
    else if (begin) rewrap(parts, begin(found), previous);
    return !isPending;
  }
  try {
    const isDone = transactions.run("write", step, { atOnce: begin !== undefined, admit: prepare });
    if (parts.condition?.rollback === null) movePin(parts);
    return isDone;
  } finally {
    parts.condition = undefined;
  }
}

function finishRotation({ sql, custody }: Parts): void {
  tryPurge(sql);
  if (custody.keyring.previous) custody.keyring = dropPreviousKey(sql, custody.files.keyring, custody.keyring);
}

/** Follows another process's rotation, or finishes one. A read may need it, so it waits for the lock in the thread. */
export function settleKeys(parts: Parts): void {
  stepKeys(parts);
  finishRotation(parts);
}

export interface RotateOptions {
  passphrase?: GivenPassphrase;
  despite?: Despite;
}

/** Moves the store to a fresh master key. `change` may also alter the keyring, as a new passphrase does. */
export async function rotateMaster(
  store: Holder,
  change: (keyring: Keyring) => Keyring,
  { passphrase, despite }: RotateOptions = {},
) {
  const parts = partsOf(store);
  const { sql, custody, log } = parts;
  function begin(current: Keyring): Keyring {
    // Refuses a damaged log while the keyring is still untouched.
    log.nextSeq();
    requireWritable(sql);
    const next = change(withNewMaster(current));
    writeKeyring(custody.files.keyring, next);
    custody.passphrase = passphrase ?? custody.passphrase;
    return next;
  }
  await parts.queue.run(() => {
    for (let isDone = false; !isDone; finishRotation(parts)) isDone = stepKeys(parts, begin, despite);
  });
}
