// RFC 6962 hashing, and the proof checks of RFC 9162 §2.1. Sizes pass 32 bits, so nothing here shifts.
import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64 } from "@scure/base";
import { decode, isCount } from "./encoding.js";
import { LIMITS } from "./limits.js";

/** A log at one size. */
export interface TreeHead {
  size: number;
  root: Uint8Array;
}

const LEAF = sha256.create().update(Uint8Array.of(0));
const NODE = sha256.create().update(Uint8Array.of(1));
// Each hash copies its prefix's state into this one hasher, which spares millions of allocations.
const hasher = sha256.create();

export const leafHash = (data: Uint8Array): Uint8Array => LEAF._cloneInto(hasher).update(data).digest();
export const nodeHash = (left: Uint8Array, right: Uint8Array): Uint8Array =>
  NODE._cloneInto(hasher).update(left).update(right).digest();

/**
 * The root over leaf hashes. They may go on from earlier leaves, given as `peaks`: as in a binary counter, `peaks[h]` is
 * the root of a complete subtree of 2^h leaves if bit h of their number is set. It is used up.
 */
export function rootOf(leaves: Uint8Array[], peaks: (Uint8Array | undefined)[] = []): Uint8Array {
  for (let carry of leaves) {
    let height = 0;
    for (let peak = peaks[0]; peak; peak = peaks[++height]) {
      carry = nodeHash(peak, carry);
      peaks[height] = undefined;
    }
    peaks[height] = carry;
  }
  const present = peaks.filter((peak) => peak !== undefined);
  return present.length === 0 ? sha256(new Uint8Array()) : present.reduce((right, left) => nodeHash(left, right));
}

/** Reads a list of base64 hashes. */
export function parseProof(value: unknown): Uint8Array[] | undefined {
  if (!Array.isArray(value) || value.length > LIMITS.proofHashes) return undefined;
  const hashes = value.map((text) => decode(base64, text, 32));
  return hashes.every((hash) => hash !== undefined) ? hashes : undefined;
}

const half = (n: number) => Math.floor(n / 2);

/** Climbs from a node to the root. `left` is the root of all leaves up to and including that node's. */
function climb(start: Uint8Array, index: number, lastIndex: number, proof: Uint8Array[]) {
  if (![start, ...proof].every((hash) => hash.length === 32)) return undefined;
  let [node, last, root, left] = [index, lastIndex, start, start];
  for (const sibling of proof) {
    if (last === 0) return undefined;
    const isSiblingOnLeft = node % 2 === 1 || node === last;
    if (isSiblingOnLeft) {
      [root, left] = [nodeHash(sibling, root), nodeHash(sibling, left)];
      // On the right edge, a node has no sibling until it is a right child.
      while (node % 2 === 0 && node !== 0) [node, last] = [half(node), half(last)];
    } else {
      root = nodeHash(root, sibling);
    }
    [node, last] = [half(node), half(last)];
  }
  return last === 0 ? { root, left } : undefined;
}

/** Whether the leaf hash is at `index` in the tree. */
export function verifyInclusion(leaf: Uint8Array, index: number, tree: TreeHead, proof: Uint8Array[]): boolean {
  if (!isCount(index) || !isCount(tree.size) || index >= tree.size) return false;
  const reached = climb(leaf, index, tree.size - 1, proof);
  return reached !== undefined && equalBytes(reached.root, tree.root);
}

/**
 * The root that `newer` had at the older size, if the proof shows it. Should that differ from `older.root`,
 * the two trees are proven to disagree, which is more than a proof that merely fails.
 */
export function provenOlderRoot(older: TreeHead, newer: TreeHead, proof: Uint8Array[]): Uint8Array | undefined {
  if (!isCount(older.size) || !isCount(newer.size) || older.size === 0 || older.size > newer.size) return undefined;
  if (older.size === newer.size) return proof.length === 0 && newer.root.length === 32 ? newer.root : undefined;
  let [node, last] = [older.size - 1, newer.size - 1];
  // The proof starts at the largest complete subtree that ends with the older tree's last leaf.
  while (node % 2 === 1) [node, last] = [half(node), half(last)];
  // When the older size is a power of two its root is a node of the newer tree, and proofs leave it out.
  const [start, ...path] = node === 0 ? [older.root, ...proof] : proof;
  const reached = start && climb(start, node, last, path);
  return reached && equalBytes(reached.root, newer.root) ? reached.left : undefined;
}

/** Whether `newer` extends `older`. A proof from the empty tree shows nothing, and is refused. */
export function verifyConsistency(older: TreeHead, newer: TreeHead, proof: Uint8Array[]): boolean {
  const root = provenOlderRoot(older, newer, proof);
  return root !== undefined && equalBytes(root, older.root);
}
