// Whether all that a key has signed describes one log, which only ever grew.
// docs/formats.md, "The anchored log": every anchor must be tied to the largest.
import { equalBytes } from "@noble/ciphers/utils.js";
import type { BundleHeader } from "../core/bundle.js";
import { provenOlderRoot, type TreeHead } from "../core/merkle.js";
import { failed, Problem } from "../core/problem.js";
import type { Tree } from "./tree.js";

/** `note` is the signed checkpoint or, where only a memo is at hand, the name of its transaction. */
export interface SignedHead extends TreeHead {
  note: string;
}

/** The replayed entries, and the largest signed head that they hash to. */
interface Replayed {
  tree: Tree;
  confirmed: SignedHead | undefined;
}

export interface Consistency {
  /** The heads that are proven to lie on the log of the largest, by size, the largest first. */
  onLog: Map<number, SignedHead>;
  /** How many replayed entries are proven to lie on it. */
  replayed: number;
  contradiction?: Problem;
  /** Set if some head is neither proven on that log nor proven off it. */
  untied?: Problem;
}

export function checkConsistency(heads: SignedHead[], bundles: BundleHeader[], replay: Replayed): Consistency {
  const bySize = new Map<number, SignedHead>();
  for (const head of heads) if (!bySize.has(head.size)) bySize.set(head.size, head);
  const contradictions = [
    ...heads.flatMap((head) => forkAt(head, bySize.get(head.size), replay) ?? []),
    ...bundles.flatMap((bundle) => proofProblem(bundle, bySize.get(bundle.previousSize)) ?? []),
  ];
  // A fork convicts the owner, so it is named before a proof that merely fails.
  const contradiction = contradictions.find(({ code }) => code === "fork") ?? contradictions[0];
  if (contradiction) return { onLog: new Map(), replayed: 0, contradiction };
  return tieToLargest([...bySize.values()], bundles, replay.confirmed?.size ?? 0);
}

export function fork(one: SignedHead, other: SignedHead): Problem {
  const message = `The key signed two histories that cannot both be true, of ${one.size} and ${other.size} entries.`;
  return failed("fork", message, [one.note, other.note]);
}

/** A log has one root at each size, so a head must agree with any other of its size, and with the signed entries. */
function forkAt(head: SignedHead, rival: SignedHead | undefined, { tree, confirmed }: Replayed): Problem | undefined {
  if (rival && !equalBytes(rival.root, head.root)) return fork(rival, head);
  const isReplayed = confirmed && head.size <= confirmed.size;
  if (isReplayed && !equalBytes(tree.rootAt(head.size), head.root)) return fork(head, confirmed);
  return undefined;
}

/** A proof is not signed, so one that merely fails convicts nobody. One that leads to another older root does. */
export function proofProblem({ checkpoint, consistency }: BundleHeader, older?: SignedHead): Problem | undefined {
  if (!older) return undefined;
  const root = provenOlderRoot(older, checkpoint, consistency);
  if (root) return equalBytes(root, older.root) ? undefined : fork(older, checkpoint);
  const message = `The log of ${checkpoint.size} entries is not shown to extend that of ${older.size}: its proof fails.`;
  return failed("consistency_failed", message, [older.note, checkpoint.note]);
}

/** For heads of different sizes among which nothing contradicts. So every proof between two of them holds. */
function tieToLargest(heads: SignedHead[], bundles: BundleHeader[], confirmedSize: number): Consistency {
  const extendedBy = new Map<number, Set<number>>();
  for (const { checkpoint, previousSize } of bundles) {
    extendedBy.set(checkpoint.size, (extendedBy.get(checkpoint.size) ?? new Set<number>()).add(previousSize));
  }
  const found: Consistency = { onLog: new Map(), replayed: 0 };
  const descending = heads.toSorted((a, b) => b.size - a.size);
  const [largest] = descending;
  if (!largest) return found;
  const reachedByProof = new Set([largest.size]);
  for (const head of descending) {
    const isReachedByEntries = head.size <= found.replayed;
    if (reachedByProof.has(head.size) || isReachedByEntries) {
      found.onLog.set(head.size, head);
      for (const size of extendedBy.get(head.size) ?? []) reachedByProof.add(size);
      if (head.size <= confirmedSize) found.replayed = Math.max(found.replayed, head.size);
    } else {
      const message = `Nothing shows that the log of ${largest.size} entries extends that of ${head.size}. It may be a fork.`;
      found.untied ??= new Problem("anchors_unlinked", message, "unchecked", [head.note, largest.note]);
    }
  }
  return found;
}
