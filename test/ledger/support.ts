import { Frontier } from "../../src/ledger/tree.js";

/** Every complete subtree over some leaf hashes, held in memory. */
export function treeOver(leaves) {
  const levels = [leaves];
  const frontier = new Frontier();
  for (const leaf of leaves) {
    frontier.append(leaf, (level, index, root) => {
      levels[level] ??= [];
      levels[level][index] = root;
    });
  }
  return (level, index) => levels[level][index];
}
