import { createPrivateKey, createPublicKey, sign, verify } from "node:crypto";

/** RFC 8410: the DER that comes before a raw Ed25519 seed. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export interface Signer {
  readonly publicKey: Uint8Array;
  sign(message: Uint8Array): Uint8Array;
  signed(message: Uint8Array, signature: Uint8Array): boolean;
}

export function ed25519Signer(seed: Uint8Array): Signer {
  const privateKey = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });
  const publicKey = createPublicKey(privateKey);
  return {
    publicKey: publicKey.export({ format: "der", type: "spki" }).subarray(-32),
    sign: (message) => sign(null, message, privateKey),
    signed: (message, signature) => verify(null, message, publicKey, signature),
  };
}
