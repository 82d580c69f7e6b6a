// A rotation writes the keyring with both master keys, rewraps every slot in one transaction, and then drops the old
// key. Whoever finds one cut short finishes it.
import type { GivenPassphrase } from "../../../keys/given-passphrase.js";
import { type Keyring, masterKeyId, withNewMaster } from "../../../keys/keyring.js";
import { writeKeyring } from "../../../keys/keyring-file.js";
import { setIdOf } from "../../../keys/legacy.js";
import { type Holder, type Parts, partsOf } from "../parts.js";
import { readHead, requireKnownFormat } from "../sqlite/database.js";
import { markPurgePending, tryPurge } from "../sqlite/purge.js";
import { Writer } from "../writer.js";
import {
  dropPreviousKey,
  lockoutBy,
  reopenKeyring,
  requireWritable,
  slotsAreUnder,
  staleKeyring,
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

/** Call inside a write. Takes a keyring into use, and rewraps the slots if they are under its previous master key. */
function useKeyring(parts: Parts, keyring: Keyring): void {
  const { sql, custody, slots } = parts;
  const under = slotsAreUnder(keyring, readHead(sql).master_key_id);
  if (under === "neither") throw staleKeyring(custody.files.keyring);
  custody.keyring = keyring;
  custody.masterId = masterKeyId(keyring.master);
  slots.useMaster(keyring.master);
  if (under === "master" || !keyring.previous) return;
  const writer = new Writer(parts);
  slots.rewrapFrom(keyring.previous, (seq) => writer.reportProgress("rotate", seq));
  sql.run("UPDATE head SET master_key_id = ?", custody.masterId);
  markPurgePending(sql);
  writer.appendEvent("rotation", {
    protected: custody.isProtected,
    legacy_set: keyring.legacy && setIdOf(keyring.legacy),
  });
}

function finishRotation({ sql, custody }: Parts): void {
  tryPurge(sql);
  if (custody.keyring.previous) custody.keyring = dropPreviousKey(sql, custody.files.keyring, custody.keyring);
}

/** Follows another process's rotation, or finishes one. A read may need it, so it waits for the lock in the thread. */
export function settleKeys(parts: Parts): void {
  parts.transactions.run("write", () => useKeyring(parts, reloadKeyring(parts)));
  finishRotation(parts);
}

/** Moves the store to a fresh master key. `change` may also alter the keyring, as a new passphrase does. */
export async function rotateMaster(store: Holder, change: (keyring: Keyring) => Keyring, passphrase?: GivenPassphrase) {
  const parts = partsOf(store);
  const { sql, custody, log } = parts;

  /** False if the file held a rotation that another process began, and that had to be finished first. */
  function rotate(): boolean {
    let keyring = reloadKeyring(parts);
    const isSettled = slotsAreUnder(keyring, readHead(sql).master_key_id) === "master";
    if (isSettled) {
      // Refuses a damaged log while the keyring is still untouched.
      log.nextSeq();
      requireWritable(sql);
      keyring = change(withNewMaster(keyring));
      writeKeyring(custody.files.keyring, keyring);
      custody.passphrase = passphrase ?? custody.passphrase;
    }
    useKeyring(parts, keyring);
    return isSettled;
  }

  await parts.queue.run(() => {
    for (let isDone = false; !isDone; finishRotation(parts)) {
      isDone = parts.transactions.run("write", rotate, { atOnce: true });
    }
  });
}
