import { createPrivateKey, createPublicKey, sign, verify } from "node:crypto";

/** RFC 8410: the DER that comes before a raw Ed25519 seed. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export type Signer = ReturnType<typeof ed25519Signer>;

export function ed25519Signer(seed: Uint8Array) {
  const privateKey = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });
  const publicKey = createPublicKey(privateKey);
  return {
    publicKey: publicKey.export({ format: "der", type: "spki" }).subarray(-32),
    sign: (message: Uint8Array) => sign(null, message, privateKey),
    signed: (message: Uint8Array, signature: Uint8Array) => verify(null, message, publicKey, signature),
  };
}
