import { createPrivateKey, createPublicKey, sign, verify } from "node:crypto";

/** RFC 8410: the DER that comes before a raw Ed25519 seed. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
/** And before a raw public key. */
const SPKI_PREFIX = Buffer.from("302a300506032b6570032100", "hex");

export type Signer = ReturnType<typeof ed25519Signer>;

export function ed25519Verifier(publicKey: Buffer) {
  const key = createPublicKey({ key: Buffer.concat([SPKI_PREFIX, publicKey]), format: "der", type: "spki" });
  return { publicKey, signed: (message: Uint8Array, signature: Uint8Array) => verify(null, message, key, signature) };
}

export function ed25519Signer(seed: Uint8Array) {
  const privateKey = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });
  return {
    ...ed25519Verifier(createPublicKey(privateKey).export({ format: "der", type: "spki" }).subarray(-32)),
    sign: (message: Uint8Array) => sign(null, message, privateKey),
  };
}
