// Ed25519, under the rules of docs/formats.md, "Verifier key".

import { hashes, Point, verify } from "@noble/ed25519";
import { sha512 } from "@noble/hashes/sha2.js";
import { attempt } from "./encoding.js";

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
export function verifyInPieces(signature: Uint8Array, message: Iterable<Uint8Array>, publicKey: Uint8Array): boolean {
  // A report may be too long to hold twice. The library hashes R ‖ A ‖ M once, so M is added in the hash that it is given.
  let readings = 0;
  const usual = hashes.sha512;
  hashes.sha512 = (start) => {
    const challenge = sha512.create().update(start);
    for (const piece of message) challenge.update(piece);
    readings++;
    return challenge.digest();
  };
  try {
    const isWellFormed = signature.length === 64 && publicKey.length === 32 && hasAdmissibleCommitment(signature);
    return isWellFormed && verify(signature, new Uint8Array(0), publicKey, { zip215: false }) && readings === 1;
  } finally {
    hashes.sha512 = usual;
  }
}

export const verifySignature = (signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean =>
  verifyInPieces(signature, [message], publicKey);
