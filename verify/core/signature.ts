// Ed25519, under the rules of docs/formats.md, "Verifier key".

import { hashes, Point, verify } from "@noble/ed25519";
import { sha512 } from "@noble/hashes/sha2.js";
import { attempt } from "./encoding.js";

hashes.sha512 = sha512;

/** Whether an Ed25519 key is canonical, not of small order and torsion-free. Under other keys anyone can sign. */
export function isAdmissibleKey(publicKey: Uint8Array): boolean {
  const point = attempt(() => Point.fromBytes(publicKey, false));
  return point !== undefined && !point.isSmallOrder() && point.isTorsionFree();
}

/** Whether R is a point that would be admitted as a key. Every honest signature's is. */
export const hasAdmissibleCommitment = (signature: Uint8Array): boolean => isAdmissibleKey(signature.subarray(0, 32));

/**
 * RFC 8032 verification, without the leniency of ZIP 215. Libraries disagree on an R that has torsion or small order,
 * so both are refused, and a signer cannot make evidence that only this verifier accepts.
 */
export function verifySignature(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean {
  const holds = attempt(() => verify(signature, message, publicKey, { zip215: false }));
  return holds === true && hasAdmissibleCommitment(signature);
}
