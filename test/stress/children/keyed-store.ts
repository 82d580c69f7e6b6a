// A store that may be under a passphrase or under a provider, as the kills left it.
import { randomBytes } from "node:crypto";
import { attempt } from "../../../base/attempt.js";
import { GivenPassphrase } from "../../../keys/given-passphrase.js";
import { readKeyring } from "../../../keys/keyring-file.js";
import { deriveKey } from "../../../keys/passphrase.js";
import { rekeyTo } from "../../../src/custody/rekey.js";
import { facadeOver } from "../../../src/memory/memory.js";
import { openContext } from "../../../src/memory/open.js";
import { partsOf } from "../../../src/store/parts.js";
import { SMALL_SEGMENTS } from "./talk.js";

export const PASSPHRASE = "eight ferrets in a coat";

export async function openEither({ path, keyProvider }, options = {}) {
  const open = (secret) => openContext({ path, ...secret, ...options }, SMALL_SEGMENTS);
  const context = await open({ passphrase: PASSPHRASE }).catch((error) => {
    if (error.code !== "key_provider_required") throw error;
    return open({ keyProvider });
  });
  const { store } = context;
  const under = () => (partsOf(store).custody.provider ? "provider" : "passphrase");
  return { context, store, memory: facadeOver(context), under };
}

/** `memory.keys.rekey`, with real scrypt at a small cost. */
export function rekeyCheaply(store) {
  const scrypt = { N: 16, r: 8, p: 1, salt: randomBytes(16) };
  return rekeyTo(store, new GivenPassphrase(PASSPHRASE), { scrypt, key: deriveKey(PASSPHRASE, scrypt) });
}

/**
 * A keyring's file opens no copy from before this entry. A rotation's key may have been drawn before an erasure, but no
 * copy was under it until the rotation was logged. Undefined if there is no such file.
 */
export function shutBy(file, store) {
  const rotations = "SELECT max(seq) FROM entries WHERE json ->> 'action' = 'rotation'";
  const keyring = attempt(() => readKeyring(file));
  return keyring && Math.max(keyring.since, (!keyring.previous && partsOf(store).sql.value(rotations)) || 0);
}

/** For a record whose erasure has just said `purged`: where the log has that, and how far the keyring is. */
export function purgeOf(id, { path }, store) {
  const shut = shutBy(`${path}.key`, store);
  const erasure =
    "SELECT json ->> 'erasure' FROM entries WHERE json ->> 'type' = 'tombstone' AND json ->> 'record' = ?";
  const seq = partsOf(store).sql.value(`SELECT seq FROM entries WHERE json ->> 'id' = (${erasure})`, id);
  // A move may have taken the file away since.
  return shut !== undefined && { seq, shut };
}
