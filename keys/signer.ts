import { createPrivateKey, createPublicKey, sign, verify } from "node:crypto";
import { signInPieces } from "./long-signature.js";

/** RFC 8410: the DER that comes before a raw Ed25519 seed. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

/** A longer message is never held whole. */
const MOST_BYTES_JOINED = 16 * 2 ** 20;

export type Signer = ReturnType<typeof ed25519Signer>;

export function ed25519Signer(seed: Uint8Array) {
  const privateKey = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });
  const publicKey = createPublicKey(privateKey);
  return {
    publicKey: publicKey.export({ format: "der", type: "spki" }).subarray(-32),
    /** As `sign`, for a message of any length. */
    signPieces(message: () => Iterable<Uint8Array>): Buffer {
      const pieces = [];
      let length = 0;
      for (const piece of message()) {
        length += piece.length;
        if (length > MOST_BYTES_JOINED) return signInPieces(seed, message);
        pieces.push(piece);
      }
      return sign(null, Buffer.concat(pieces), privateKey);
    },
    sign: (message: Uint8Array) => sign(null, message, privateKey),
    signed: (message: Uint8Array, signature: Uint8Array) => verify(null, message, publicKey, signature),
  };
}
