// Reads the bundles one at a time, replays them in the order that their contents demand, and keeps a few facts of each.

import { inspectBundle, notAsSigned } from "../core/bundle.js";
import type { Checkpoint, VerifierKey } from "../core/note.js";
import { asProblem, type Problem } from "../core/problem.js";
import type { Anchor } from "../solana/anchors.js";
import { checkAgainstMemo } from "../solana/memo.js";
import type { BundleSource } from "./evidence.js";
import { type Link, linkProblem, type SignedHead } from "./links.js";
import type { Replay } from "./replay.js";

export interface Gathered {
  anchor?: Anchor;
  /** Present once a copy with a well-signed checkpoint has been read. */
  bundle?: Link & { root: string; first: number; entries: number };
  /** Set while the bundle waits for this many entries before it. */
  needs?: number;
  problem?: Problem;
}

export const headOf = ({ memo, signature }: Anchor): SignedHead => ({ ...memo.log, note: `transaction ${signature}` });

/** Throws to refuse one copy of a bundle for its checkpoint. */
export type NoteCheck = (checkpoint: Checkpoint) => void;

export async function gather(
  key: VerifierKey,
  sources: BundleSource[],
  replay: Replay,
  checkNote?: NoteCheck,
): Promise<Gathered[]> {
  const anchored = new Map(sources.flatMap(({ anchor }) => (anchor ? [[anchor.memo.log.size, headOf(anchor)]] : [])));

  async function read(source: BundleSource): Promise<Gathered> {
    const found: Gathered = { anchor: source.anchor };
    try {
      await source.load((bytes) => {
        const { bundle, isSigned } = inspectBundle(bytes, key);
        checkNote?.(bundle.checkpoint);
        if (source.anchor) checkAgainstMemo(bundle, source.anchor.memo);
        const { checkpoint, previousSize, consistency, root, first, entries } = bundle;
        found.bundle = { checkpoint, previousSize, consistency, root, first, entries: entries.length };
        // Proofs are judged together at the end. Refusing a bad one here gives the next gateway its turn.
        const older = anchored.get(previousSize);
        const broken = older && linkProblem(older, bundle);
        if (broken) throw broken;
        const needs = replay.needs(bundle);
        const isDue = needs <= replay.tree.size;
        if (!isSigned) {
          // Names the change if it can. A gateway's copy must leave no trace, since the next gateway's may be right.
          if (isDue && source.anchor) replay.authenticate(bundle);
          else if (isDue) replay.add(bundle);
          throw notAsSigned();
        }
        if (!isDue) found.needs = needs;
        else replay.add(bundle);
      });
    } catch (error) {
      found.problem = asProblem(error);
      if (found.problem.kind === "input") throw error;
    }
    return found;
  }

  const items: { source: BundleSource; found: Gathered }[] = [];
  for (const source of sources) items.push({ source, found: await read(source) });

  const waiting = items.filter(({ found }) => found.needs).sort((a, b) => (a.found.needs ?? 0) - (b.found.needs ?? 0));
  for (const item of waiting) {
    const { needs = 0, bundle } = item.found;
    // For a bundle of bodies alone, `needs` is only an upper bound.
    if (needs <= replay.tree.size || bundle?.entries === 0) item.found = await read(item.source);
  }
  return items.map(({ found }) => found);
}
