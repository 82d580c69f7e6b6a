// The Merkle tree of RFC 6962. Hashes are hex, which Node produces faster than buffers.
// Sizes may pass 2^32, so there are no bit shifts here.
import { hash } from "node:crypto";
import { MemsealError } from "../../base/error.js";

const EMPTY_ROOT = hash("sha256", "");

export const leafHash = (entry: string | Uint8Array) =>
  hash("sha256", typeof entry === "string" ? `\0${entry}` : Buffer.concat([Buffer.of(0), entry]));

/** A stored hash is not signed, and Buffer stops reading hex at a fault. So one could otherwise stand in for both. */
export function nodeHash(left: string, right: string): string {
  const node = Buffer.from(`01${left}${right}`, "hex");
  if (left.length === 64 && right.length === 64 && node.length === 65) return hash("sha256", node);
  throw new MemsealError("log_damaged", "A hash of the log's tree is ill-formed. Run `memseal verify`.");
}

/** Gives the root of the complete subtree of 2^level leaves that is the `index`th of its level. */
export type Subtrees = (level: number, index: number) => string;

/** The level of the largest complete subtree that fits in `size` leaves. */
function levelWithin(size: number): number {
  let level = 0;
  while (2 ** (level + 1) <= size) level++;
  return level;
}

const split = (from: number, to: number) => from + 2 ** levelWithin(to - from - 1);

/** The roots of the complete subtrees that make up a range, largest first. */
function peaksOf(subtrees: Subtrees, from: number, to: number): string[] {
  const peaks = [];
  for (let start = from; start < to; ) {
    const level = levelWithin(to - start);
    peaks.push(subtrees(level, start / 2 ** level));
    start += 2 ** level;
  }
  return peaks;
}

const foldPeaks = (peaks: string[]) =>
  peaks.length === 0 ? EMPTY_ROOT : peaks.reduceRight((right, left) => nodeHash(left, right));

const rangeRoot = (subtrees: Subtrees, from: number, to: number) => foldPeaks(peaksOf(subtrees, from, to));

export const rootOf = (subtrees: Subtrees, size: number) => rangeRoot(subtrees, 0, size);

export function proveInclusion(subtrees: Subtrees, index: number, size: number): string[] {
  if (!(index >= 0 && index < size)) throw new RangeError(`No leaf ${index} in a tree of ${size}.`);
  const proof = [];
  for (let from = 0, to = size; to - from > 1; ) {
    const middle = split(from, to);
    proof.push(index < middle ? rangeRoot(subtrees, middle, to) : rangeRoot(subtrees, from, middle));
    if (index < middle) to = middle;
    else from = middle;
  }
  return proof.reverse();
}

/** One proof for leaves in ascending order: from the left, the root of each largest subtree that holds none of them. */
export function proveSeveral(subtrees: Subtrees, indexes: number[], size: number): string[] {
  const proof: string[] = [];
  let next = 0;
  const walk = (from: number, to: number): void => {
    if ((indexes[next] ?? size) >= to) proof.push(rangeRoot(subtrees, from, to));
    else if (to - from === 1) next++;
    else {
      walk(from, split(from, to));
      walk(split(from, to), to);
    }
  };
  walk(0, size);
  return proof;
}

export function proveConsistency(subtrees: Subtrees, oldSize: number, size: number): string[] {
  if (!(oldSize >= 0 && oldSize <= size)) throw new RangeError(`A tree of ${size} cannot extend one of ${oldSize}.`);
  if (oldSize === 0) return [];
  const proof = [];
  let [from, to] = [0, size];
  while (to !== oldSize) {
    const middle = split(from, to);
    proof.push(oldSize <= middle ? rangeRoot(subtrees, middle, to) : rangeRoot(subtrees, from, middle));
    if (oldSize <= middle) to = middle;
    else from = middle;
  }
  // When the old tree is itself a subtree of the new one, the checker has its root already.
  if (from > 0) proof.push(rangeRoot(subtrees, from, to));
  return proof.reverse();
}

/** The right edge of a tree: all that is needed to append to it and to know its root. */
export class Frontier {
  constructor(
    public size = 0,
    private readonly peaks: string[] = [],
  ) {}

  static of(subtrees: Subtrees, size: number): Frontier {
    return new Frontier(size, peaksOf(subtrees, 0, size));
  }

  /** Tells `onSubtree` of each subtree above the leaves that this leaf completes. */
  append(leaf: string, onSubtree?: (level: number, index: number, root: string) => void): void {
    let root = leaf;
    for (let level = 1, index = this.size; index % 2 === 1; level++) {
      root = nodeHash(this.peaks.pop() as string, root);
      index = (index - 1) / 2;
      onSubtree?.(level, index, root);
    }
    this.peaks.push(root);
    this.size++;
  }

  root(): string {
    return foldPeaks(this.peaks);
  }

  copy(): Frontier {
    return new Frontier(this.size, [...this.peaks]);
  }
}
