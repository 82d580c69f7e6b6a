import { randomBytes } from "node:crypto";
import { expect, test, vi } from "vitest";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { encodeKeyring, newKeyring, parseKeyring, unlockKeyring } from "../../keys/keyring.js";
import { deriveKey, newLock } from "../../keys/passphrase.js";
import { openAs, recipientOf, sealTo } from "../../keys/recipient.js";

vi.unmock("../../keys/passphrase.js");

const fromHex = (text) => Buffer.from(text, "hex");

test("a keyring locked at full cost opens with the passphrase composed or decomposed, and with no other", {
  tags: "slow",
}, async () => {
  const progress = [];
  const keyring = newKeyring("store", await newLock("Zoë’s café".normalize("NFC"), (step) => progress.push(step)));
  const stored = parseKeyring(encodeKeyring(keyring));
  expect(stored.scrypt).toMatchObject({ N: 2 ** 17, r: 8, p: 1 });
  expect(progress.length).toBeGreaterThan(10);
  expect(progress.at(-1)).toEqual({ done: 1, total: 1 });
  expect(unlockKeyring(stored, new GivenPassphrase("Zoë’s café".normalize("NFD"))).master).toEqual(keyring.master);
  expect(() => unlockKeyring(stored, new GivenPassphrase("Zoe’s cafe"))).toThrow(/Wrong passphrase/);
});

test.each(["", "  ", "two\nlines", "caf\ufffd", "\ud800", "x".repeat(1025), undefined])(
  "new passphrase %# is refused",
  (passphrase) => expect(newLock(passphrase)).rejects.toMatchObject({ code: "bad_passphrase" }),
);

test.each([
  { N: 2 ** 30 },
  { N: 2 ** 21 },
  { N: 100_000 },
  { N: 0 },
  { N: -16 },
  { r: 2 ** 20 },
  { r: 0 },
  { p: 2 ** 20 },
  { N: 2 ** 16, r: 1 },
  { N: "16" },
])("scrypt parameters %o are refused as the keyring is parsed, before any derivation", (absurd) => {
  const scrypt = { N: 16, r: 8, p: 1, salt: randomBytes(16) };
  const file = JSON.parse(encodeKeyring(newKeyring("store", { scrypt, key: deriveKey("it", scrypt) })));
  expect(() => parseKeyring(JSON.stringify({ ...file, scrypt: { ...file.scrypt, ...absurd } }))).toThrow(/bad scrypt/);
});

test("a damaged keyring is never quoted", () => {
  const text = encodeKeyring(newKeyring("store"));
  const { master } = JSON.parse(text);
  expect(() => parseKeyring(text.replace(`"${master}"`, master))).toThrow(/^The keyring is damaged \(it is not JSON\)/);
});

test("what is sealed to a recipient opens for its identity alone, and not under an ephemeral key of small order", () => {
  const [identity, secret] = [randomBytes(32), randomBytes(32)];
  const sealed = sealTo(recipientOf(identity), secret, "purpose");
  expect(openAs(identity, sealed, "purpose")).toEqual(secret);
  expect(openAs(identity, sealed, "another purpose")).toBeUndefined();
  expect(openAs(randomBytes(32), sealed, "purpose")).toBeUndefined();
  expect(openAs(identity, sealed.fill(0, 0, 32), "purpose")).toBeUndefined();
  expect(() => sealTo(Buffer.alloc(32), secret, "purpose")).toThrow();
});

test("a recipient is the X25519 public key of RFC 7748, section 6.1", () => {
  expect(recipientOf(fromHex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"))).toEqual(
    fromHex("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"),
  );
});
