import { randomBytes, scryptSync } from "node:crypto";
import { badInput, MemsealError } from "../base/error.js";
import { normalize } from "../base/normalize.js";
import type { Lock, ScryptParameters } from "./lock.js";
import { KEY_BYTES } from "./seal.js";

export type PassphraseLock = Extract<Lock, { scrypt: object }>;

const COST = { N: 2 ** 17, r: 8, p: 1 };
/** Eight times our own cost: 1 GiB. A keyring that asks for more is refused before any work is done. */
const MAX_WORK = 8 * COST.N * COST.r * COST.p;
const MAX_PASSPHRASE_LENGTH = 1024;

export function isAffordable({ N, r, p }: Omit<ScryptParameters, "salt">): boolean {
  const isWithinOurLimits = r >= 1 && r <= 32 && p >= 1 && p <= 16 && N * r * p <= MAX_WORK;
  const meetsRfc7914 = N > 1 && Number.isInteger(Math.log2(N)) && Math.log2(N) < 16 * r;
  return isWithinOurLimits && meetsRfc7914;
}

const passphraseBytes = (passphrase: string) => Buffer.from(normalize(passphrase, "NFKC"));

export function deriveKey(passphrase: string, { N, r, p, salt }: ScryptParameters, length = KEY_BYTES): Buffer {
  return scryptSync(passphraseBytes(passphrase), salt, length, { N, r, p, maxmem: 256 * MAX_WORK });
}

/** Refuses what could not be typed again: line breaks and other controls, and the mark of bytes that were not UTF-8. */
export function checkNewPassphrase(passphrase: string): void {
  const fits = typeof passphrase === "string" && passphrase.trim() !== "" && passphrase.length <= MAX_PASSPHRASE_LENGTH;
  if (!fits || /[\p{Cc}\p{Cs}\ufffd]/u.test(passphrase)) {
    throw badInput(
      `A passphrase must be one line of 1 to ${MAX_PASSPHRASE_LENGTH} characters of valid text. Save a file of it as UTF-8.`,
      "bad_passphrase",
    );
  }
}

/** Derives with two implementations, so that a fault in either cannot lock an owner out. */
export async function newLock(
  passphrase: string,
  onProgress?: (progress: { done: number; total: number }) => void,
): Promise<PassphraseLock> {
  checkNewPassphrase(passphrase);
  const scrypt = { ...COST, salt: randomBytes(16) };
  const { default: portable } = await import("scrypt-js");
  const { N, r, p, salt } = scrypt;
  const key = await portable.scrypt(passphraseBytes(passphrase), salt, N, r, p, KEY_BYTES, (share) => {
    // A value returned from here would cancel the derivation.
    onProgress?.({ done: share, total: 1 });
  });
  if (!deriveKey(passphrase, scrypt).equals(key)) {
    throw new MemsealError("scrypt_mismatch", "Two scrypt implementations disagree, so the keyring was not changed.");
  }
  return { scrypt, key };
}
