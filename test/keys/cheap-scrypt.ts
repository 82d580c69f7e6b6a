import { randomBytes } from "node:crypto";

/** For `vi.mock` of keys/passphrase.js: real scrypt at a small cost, which the keyring then states as usual. */
export async function cheapScrypt(importOriginal) {
  const original = await importOriginal();
  async function newLock(passphrase) {
    original.checkNewPassphrase(passphrase);
    const scrypt = { N: 16, r: 8, p: 1, salt: randomBytes(16) };
    return { scrypt, key: original.deriveKey(passphrase, scrypt) };
  }
  return { ...original, newLock };
}
