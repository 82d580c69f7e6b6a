import { newLock } from "../../keys/passphrase.js";
import type { Context } from "../records/context.js";
import { type KeyHistory, keyHistory } from "../store/key-history.js";
import { forWholeStore } from "./access.js";
import { type Rotation, rotate } from "./rotation.js";

export interface PassphraseOptions {
  /** Called with the share of the key derivation that is done, from 0 to 1. */
  onProgress?(share: number): void;
}

export interface KeyStatus extends KeyHistory {
  protected: boolean;
}

export function keysGroup(context: Context) {
  const { store } = context;

  async function rekey(passphrase: string, options: PassphraseOptions = {}): Promise<Rotation> {
    const lock = await newLock(passphrase, options.onProgress);
    return rotate(store, (keyring) => ({ ...keyring, lock }), passphrase);
  }

  return forWholeStore(context, {
    /** Wraps the keyring under a passphrase, and rotates the master key. */
    protect: rekey,

    /** Sets a new passphrase, and rotates the master key. */
    rekey,

    /** Rotates the master key, and keeps the passphrase. */
    async rotate(): Promise<Rotation> {
      return rotate(store);
    },

    async status(): Promise<KeyStatus> {
      return store.read(() => ({ protected: store.keyring.lock !== undefined, ...keyHistory(store) }));
    },
  });
}
