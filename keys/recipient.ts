// Sealing to a public key, as age does for an X25519 recipient: an ephemeral key, HKDF-SHA-256 and an AEAD.

import { createPrivateKey, createPublicKey, diffieHellman, hkdfSync, randomBytes } from "node:crypto";
import { attempt } from "../base/attempt.js";
import { decrypt, encrypt, KEY_BYTES } from "./seal.js";

// RFC 8410: the DER that comes before a raw X25519 key.
const PKCS8_PREFIX = Buffer.from("302e020100300506032b656e04220420", "hex");
const SPKI_PREFIX = Buffer.from("302a300506032b656e032100", "hex");
const LABEL = "memseal-legacy/1/X25519";

const privateKeyOf = (identity: Uint8Array) =>
  createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, identity]), format: "der", type: "pkcs8" });

export const recipientOf = (identity: Uint8Array): Buffer =>
  createPublicKey(privateKeyOf(identity)).export({ format: "der", type: "spki" }).subarray(-KEY_BYTES);

/** OpenSSL throws for a peer of small order, whose shared secret would be all zeros. */
function wrappingKey(own: Uint8Array, peer: Uint8Array, ephemeral: Uint8Array, recipient: Uint8Array): Buffer {
  const publicKey = createPublicKey({ key: Buffer.concat([SPKI_PREFIX, peer]), format: "der", type: "spki" });
  const shared = diffieHellman({ privateKey: privateKeyOf(own), publicKey });
  return Buffer.from(hkdfSync("sha256", shared, Buffer.concat([ephemeral, recipient]), LABEL, KEY_BYTES));
}

/** Returns ephemeral public key ‖ nonce ‖ ciphertext ‖ tag. */
export function sealTo(recipient: Uint8Array, secret: Uint8Array, associated: string): Buffer {
  const ephemeralSecret = randomBytes(KEY_BYTES);
  const ephemeral = recipientOf(ephemeralSecret);
  const key = wrappingKey(ephemeralSecret, recipient, ephemeral, recipient);
  return Buffer.concat([ephemeral, encrypt(key, secret, associated)]);
}

export function openAs(identity: Uint8Array, sealed: Uint8Array, associated: string): Buffer | undefined {
  const ephemeral = sealed.subarray(0, KEY_BYTES);
  const key = attempt(() => wrappingKey(identity, ephemeral, ephemeral, recipientOf(identity)));
  return key && decrypt(key, sealed.subarray(KEY_BYTES), associated);
}
