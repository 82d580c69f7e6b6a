// Whether all that a key has signed describes one log, which only ever grew.
import { equalBytes } from "@noble/ciphers/utils.js";
import { provenOlderRoot, type TreeHead } from "../core/merkle.js";
import { failed, Problem } from "../core/problem.js";
import type { Tree } from "./tree.js";

/** `note` is the signed checkpoint or, where only a memo is at hand, the name of its transaction. */
export interface SignedHead extends TreeHead {
  note: string;
}

export interface Link {
  checkpoint: SignedHead;
  previousSize: number;
  consistency: Uint8Array[];
}

export function fork(one: SignedHead, other: SignedHead): Problem {
  const message = `The key signed two histories that cannot both be true, of ${one.size} and ${other.size} entries.`;
  return failed("fork", message, [one.note, other.note]);
}

/** A proof is not signed, so one that merely fails convicts nobody. One that leads to another older root does. */
export function linkProblem(older: SignedHead, { checkpoint, consistency }: Link): Problem | undefined {
  const root = provenOlderRoot(older, checkpoint, consistency);
  if (root) return equalBytes(root, older.root) ? undefined : fork(older, checkpoint);
  const message = `The log of ${checkpoint.size} entries is not shown to extend that of ${older.size}: its proof fails.`;
  return failed("consistency_failed", message, [older.note, checkpoint.note]);
}

export interface Linked {
  /** The heads that are proven to lie on the log of the largest, by size. */
  onLog: Map<number, SignedHead>;
  /** How many replayed entries are proven to lie on it. */
  replayed: number;
  contradiction?: Problem;
  /** Set if some head is neither proven on that log nor proven off it. */
  loose?: Problem;
}

/** Ties each head to the largest, by consistency proofs or by the entries that hash to `confirmed`. */
export function linkHeads(heads: SignedHead[], links: Link[], tree: Tree, confirmed?: SignedHead): Linked {
  const bySize = new Map<number, SignedHead>();
  const contradictions: Problem[] = [];
  for (const head of heads) {
    const rival = bySize.get(head.size);
    if (!rival) bySize.set(head.size, head);
    else if (!equalBytes(rival.root, head.root)) contradictions.push(fork(rival, head));
    if (confirmed && head.size <= confirmed.size && !equalBytes(tree.rootAt(head.size), head.root)) {
      contradictions.push(fork(head, confirmed));
    }
  }
  const extended = new Map<number, number[]>();
  for (const link of links) {
    const older = bySize.get(link.previousSize);
    const problem = older && linkProblem(older, link);
    if (problem) contradictions.push(problem);
    else if (older) extended.set(link.checkpoint.size, [...new Set(extended.get(link.checkpoint.size)), older.size]);
  }
  const contradiction = contradictions.find(({ code }) => code === "fork") ?? contradictions[0];
  if (contradiction) return { onLog: new Map(), replayed: 0, contradiction };

  const descending = [...bySize.values()].sort((a, b) => b.size - a.size);
  const [newest] = descending;
  const reached = new Set([newest?.size]);
  const linked: Linked = { onLog: new Map(), replayed: 0 };
  for (const head of descending) {
    if (reached.has(head.size) || head.size <= linked.replayed) {
      linked.onLog.set(head.size, head);
      for (const size of extended.get(head.size) ?? []) reached.add(size);
      if (head.size <= (confirmed?.size ?? 0)) linked.replayed ||= head.size;
    } else if (newest) {
      const message = `Nothing shows that the log of ${newest.size} entries extends that of ${head.size}. It may be a fork.`;
      linked.loose ??= new Problem("anchors_unlinked", message, "unchecked", [head.note, newest.note]);
    }
  }
  return linked;
}
