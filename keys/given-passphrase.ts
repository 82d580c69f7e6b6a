import { isDeepStrictEqual } from "node:util";
import type { Lock, ScryptParameters } from "./lock.js";
import { checkNewPassphrase, deriveKey, newLock, type PassphraseLock } from "./passphrase.js";

/** A passphrase with the last lock that it gave. Hand this on, and not its text, so that scrypt runs once for a salt. */
export class GivenPassphrase {
  readonly #text: string;
  #lock: PassphraseLock | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  static ifAny(text: string | undefined): GivenPassphrase | undefined {
    return text === undefined ? undefined : new GivenPassphrase(text);
  }

  lockFor(scrypt: ScryptParameters): Lock {
    if (!this.#lock || !isDeepStrictEqual(this.#lock.scrypt, scrypt)) {
      this.#lock = { scrypt, key: deriveKey(this.#text, scrypt) };
    }
    return this.#lock;
  }

  /** Refuses early what `newLock` would. */
  checkAsNew(): void {
    checkNewPassphrase(this.#text);
  }

  async newLock(onProgress?: Parameters<typeof newLock>[1]): Promise<Lock> {
    this.#lock = await newLock(this.#text, onProgress);
    return this.#lock;
  }
}
