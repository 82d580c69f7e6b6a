import { randomBytes, scryptSync } from "node:crypto";
import { badInput, MemsealError } from "./error.js";
import { KEY_BYTES } from "./seal.js";

export interface ScryptParameters {
  N: number;
  r: number;
  p: number;
  salt: Uint8Array;
}

/** A key derived from a passphrase, with what it takes to derive it again. */
export interface Lock {
  scrypt: ScryptParameters;
  key: Uint8Array;
}

const COST = { N: 2 ** 17, r: 8, p: 1 };
/** Eight times our own cost: 1 GiB. A keyring that asks for more is refused before any work is done. */
const MAX_WORK = 8 * COST.N * COST.r * COST.p;
const MAX_PASSPHRASE_LENGTH = 1024;

export const isAffordable = ({ N, r, p }: Omit<ScryptParameters, "salt">) =>
  N > 1 && Number.isInteger(Math.log2(N)) && r >= 1 && r <= 32 && p >= 1 && p <= 16 && N * r * p <= MAX_WORK;

const passphraseBytes = (passphrase: string) => Buffer.from(passphrase.normalize("NFKC"));

export function deriveKey(passphrase: string, { N, r, p, salt }: ScryptParameters, length = KEY_BYTES): Buffer {
  return scryptSync(passphraseBytes(passphrase), salt, length, { N, r, p, maxmem: 256 * MAX_WORK });
}

/** Derives with two implementations, so that a fault in either cannot lock an owner out. */
export async function newLock(passphrase: string, onProgress?: (share: number) => void): Promise<Lock> {
  if (passphrase.trim() === "" || !passphrase.isWellFormed() || passphrase.length > MAX_PASSPHRASE_LENGTH) {
    throw badInput(`A passphrase must be 1 to ${MAX_PASSPHRASE_LENGTH} characters of valid text.`);
  }
  const scrypt = { ...COST, salt: randomBytes(16) };
  const { default: portable } = await import("scrypt-js");
  const { N, r, p, salt } = scrypt;
  const key = await portable.scrypt(passphraseBytes(passphrase), salt, N, r, p, KEY_BYTES, (share) => {
    // A value returned from here would cancel the derivation.
    onProgress?.(share);
  });
  if (!deriveKey(passphrase, scrypt).equals(key)) {
    throw new MemsealError("scrypt_mismatch", "Two scrypt implementations disagree, so the keyring was not changed.");
  }
  return { scrypt, key };
}
