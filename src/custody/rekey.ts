// Changes what opens the keyring: another passphrase, or a key provider.
import { existsSync } from "node:fs";
import { MemsealError } from "../../base/error.js";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import type { Lock } from "../../keys/lock.js";
import { GivenProvider } from "../../keys/providers/given-provider.js";
import type { KeyProvider } from "../../keys/providers/provider.js";
import { firstEpoch, logEpochs, newEpochId } from "../store/keys/epochs.js";
import { identityOf } from "../store/keys/identity.js";
import { besideDatabase } from "../store/keys/keyring-place.js";
import { inDatabase } from "../store/keys/stored-keyring.js";
import { custodyOf } from "../store/parts.js";
import type { Store } from "../store/store.js";
import type { Writer } from "../store/writer.js";
import { type Rotation, rotate } from "./rotation.js";

export interface PassphraseOptions {
  /** Told how far the derivation of the key has come. */
  onProgress?(progress: { done: number; total: number }): void;
}

/** A move waits for a backup or a `shred`, and they for it. */
const moving = (store: Store, move: () => Promise<Rotation>) =>
  store.leases.exclusively("backup", async () => {
    await store.followKeys();
    return move();
  });

/** The old epoch's days count by the clock of the provider that has it. */
async function timeOfRetiring(store: Store): Promise<number | undefined> {
  const { provider, keyring } = custodyOf(store);
  return keyring.lock?.epoch && (await provider?.list(keyring.lock.epoch.id))?.now;
}

async function leaveProvider(store: Store, secret: GivenPassphrase, lock: Lock): Promise<Rotation> {
  const { path } = custodyOf(store).files;
  const files = { path, keyring: besideDatabase(path) };
  if (existsSync(files.keyring)) {
    throw new MemsealError(
      "output_exists",
      `${files.keyring} exists, and this store does not use it. Move it away, or delete it if a move that was cut short left it.`,
    );
  }
  const now = await timeOfRetiring(store);
  const alongside = (writer: Writer) => logEpochs(writer, { in_use: null, now });
  return rotate(store, (keyring) => ({ ...keyring, lock }), { secret, files, alongside });
}

export async function rekey(store: Store, text: string, { onProgress }: PassphraseOptions): Promise<Rotation> {
  const secret = new GivenPassphrase(text);
  return rekeyTo(store, secret, await secret.newLock(onProgress));
}

export function rekeyTo(store: Store, secret: GivenPassphrase, lock: Lock): Promise<Rotation> {
  if (custodyOf(store).provider) return moving(store, () => leaveProvider(store, secret, lock));
  return rotate(store, (keyring) => ({ ...keyring, lock }), { secret });
}

export async function useProvider(store: Store, given: string | KeyProvider): Promise<Rotation> {
  const secret = await GivenProvider.of(given);
  return moving(store, async () => {
    const { path } = custodyOf(store).files;
    const now = await timeOfRetiring(store);
    const lock = await secret.newLock(newEpochId());
    const { owns, in_use } = firstEpoch(lock.epoch, identityOf(path));
    // A rotation that is cut short leaves frames which this key opens, so the log knows of it first.
    const planned = { owns, planned: lock.epoch.id, now: (await secret.list(lock.epoch.id)).now };
    await store.write((writer) => logEpochs(writer, planned));
    return rotate(store, (keyring) => ({ ...keyring, lock }), {
      secret,
      files: inDatabase(path),
      alongside: (writer) => logEpochs(writer, { in_use, now }),
    });
  });
}
