import { hex } from "@scure/base";
import { expect, test } from "vitest";
import { Frontier, leafHash, proveConsistency, proveInclusion, rootOf } from "../../src/ledger/tree.js";
import * as verifier from "../../verify/core/merkle.js";
import { treeOver } from "./support.js";

const SIZE = 70;
const leaves = Array.from({ length: SIZE }, (_, index) => leafHash(`entry ${index}`));
const subtrees = treeOver(leaves);
const head = (size) => ({ size, root: hex.decode(rootOf(subtrees, size)) });
const decoded = (proof) => proof.map((hash) => hex.decode(hash));
const corruptions = (proof) => proof.map((hash, at) => proof.with(at, hash.with(0, hash[0] ^ 1)));

test("a frontier that is appended to, or resumed at any size, has the verifier's root", () => {
  const frontier = new Frontier();
  for (const [size, leaf] of leaves.entries()) {
    const resumed = Frontier.of(subtrees, size);
    resumed.append(leaf);
    frontier.append(leaf);
    const expected = hex.encode(verifier.rootOf(decoded(leaves.slice(0, size + 1))));
    expect([frontier.root(), resumed.root()]).toEqual([expected, expected]);
  }
});

test("every leaf is proven at every size, and no proof survives a changed hash", () => {
  for (let size = 1; size <= SIZE; size++) {
    for (let index = 0; index < size; index++) {
      const check = (proof) => verifier.verifyInclusion(hex.decode(leaves[index]), index, head(size), proof);
      const proof = decoded(proveInclusion(subtrees, index, size));
      expect([check(proof), corruptions(proof).some(check)]).toEqual([true, false]);
    }
  }
});

test("every size is proven to extend every smaller one, and no proof survives a changed hash", { tags: "slow" }, () => {
  for (let size = 1; size <= SIZE; size++) {
    for (let old = 1; old <= size; old++) {
      const check = (proof) => verifier.verifyConsistency(head(old), head(size), proof);
      const proof = decoded(proveConsistency(subtrees, old, size));
      expect([check(proof), corruptions(proof).some(check)]).toEqual([true, false]);
    }
  }
});

test("proofs hold past 2^32 leaves", () => {
  // In a tree of equal leaves, a subtree's root depends on its level alone.
  const levels = [hex.decode(leaves[0])];
  while (levels.length < 42) levels.push(verifier.nodeHash(levels.at(-1), levels.at(-1)));
  const uniform = (level) => hex.encode(levels[level]);
  const [index, size] = [2 ** 33 + 5, 2 ** 40 + 2 ** 34 + 3];
  const tree = (n) => ({ size: n, root: hex.decode(rootOf(uniform, n)) });
  expect(verifier.verifyInclusion(levels[0], index, tree(size), decoded(proveInclusion(uniform, index, size)))).toBe(
    true,
  );
  expect(verifier.verifyConsistency(tree(index), tree(size), decoded(proveConsistency(uniform, index, size)))).toBe(
    true,
  );
});
