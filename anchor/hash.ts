// The writer hashes with node:crypto, so that the verifier's check of its output is a second opinion.
import { createHash } from "node:crypto";

export function sha256(...parts: (Uint8Array | string)[]): Buffer {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest();
}

export const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");
export const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");
export const digestOf = (bytes: Uint8Array): string => hex(sha256(bytes));
export const leafHash = (data: Uint8Array | string): Buffer => sha256("\x00", data);

/** The RFC 6962 root over leaf hashes. */
export function treeRoot(leaves: Uint8Array[]): Uint8Array {
  if (leaves.length < 2) return leaves[0] ?? sha256();
  let split = 1;
  while (split * 2 < leaves.length) split *= 2;
  return sha256("\x01", treeRoot(leaves.slice(0, split)), treeRoot(leaves.slice(split)));
}
