// Runs before each test file. A new lock takes seconds at full cost, so in the tests' own process it is real scrypt at a
// small cost, which the keyring states as usual. The build pays in full, and so does test/keys/passphrase.test.ts.
import { randomBytes } from "node:crypto";
import { vi } from "vitest";

vi.mock("../../keys/passphrase.js", async (importOriginal) => {
  const original = await importOriginal();
  async function newLock(passphrase) {
    original.checkNewPassphrase(passphrase);
    const scrypt = { N: 16, r: 8, p: 1, salt: randomBytes(16) };
    return { scrypt, key: original.deriveKey(passphrase, scrypt) };
  }
  return { ...original, newLock };
});
