import { GivenPassphrase } from "../../keys/given-passphrase.js";
import type { Store } from "../store/store.js";
import { type Rotation, rotate } from "./rotation.js";

export interface PassphraseOptions {
  /** Told how far the derivation of the key has come. */
  onProgress?(progress: { done: number; total: number }): void;
}

export async function rekey(store: Store, text: string, { onProgress }: PassphraseOptions): Promise<Rotation> {
  const passphrase = new GivenPassphrase(text);
  const lock = await passphrase.newLock(onProgress);
  return rotate(store, (keyring) => ({ ...keyring, lock }), { passphrase: passphrase });
}
