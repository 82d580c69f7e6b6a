// Reads the bundles one at a time, replays them in the order that their contents demand, and keeps a few facts of each.
import { inspectBundle, notAsSigned } from "../core/bundle.js";
import type { Checkpoint, VerifierKey } from "../core/note.js";
import { asProblem, type Problem, unchecked } from "../core/problem.js";
import { proofProblem } from "./consistency.js";
import type { BundleSource, KeptBundle, KeptSource } from "./evidence.js";
import type { Replayer } from "./replay.js";

/** What came of one source. */
export interface Gathered {
  source: Omit<BundleSource, "load">;
  /** Present once a copy with a well-signed checkpoint has been read. */
  bundle?: KeptBundle;
  /** Set while the bundle waits for this many entries before it. */
  needs?: number;
  problem?: Problem;
}

/** Throws to refuse one copy of a bundle for the lines under its checkpoint. */
export type CheckLines = (checkpoint: Checkpoint) => void;

/** `replay` already holds the entries of the `known` sources, and those are not read again. */
export async function gather(
  key: VerifierKey,
  sources: BundleSource[],
  replay: Replayer,
  checkLines?: CheckLines,
  known: KeptSource[] = [],
): Promise<Gathered[]> {
  const anchors = sources.flatMap(({ anchor }) => anchor ?? []);
  const postedHeads = new Map(anchors.map(({ head }) => [head.size, head]));

  function accept(bytes: Uint8Array, found: Gathered): void {
    const { anchor } = found.source;
    const { bundle, isSigned } = inspectBundle(bytes, key);
    checkLines?.(bundle.checkpoint);
    anchor?.checkBundle(bundle);
    const { entries, bodies: _, ...header } = bundle;
    found.bundle = { ...header, entries: entries.length };
    // Proofs are judged together at the end. Refusing a bad one here gives the next gateway its turn.
    const badProof = proofProblem(bundle, postedHeads.get(bundle.previousSize));
    if (badProof) throw badProof;
    const needs = replay.needs(bundle);
    const isDue = needs <= replay.tree.size;
    if (!isSigned) {
      // Names the change if it can. A gateway's copy must leave no trace, since the next gateway's may be right.
      if (isDue && anchor) replay.authenticate(bundle);
      else if (isDue) replay.add(bundle);
      throw notAsSigned();
    }
    if (isDue) replay.add(bundle);
    else found.needs = needs;
  }

  async function read(source: BundleSource): Promise<Gathered> {
    const found: Gathered = { source };
    try {
      await source.load((bytes) => accept(bytes, found));
    } catch (error) {
      found.problem = asProblem(error);
      if (found.problem.kind === "input") throw error;
    }
    return found;
  }

  function recall(source: BundleSource, { bundle }: KeptSource): Gathered {
    if (!bundle) return { source, problem: unchecked("bundle_unavailable", "An earlier run found a bundle lost.") };
    // This run may name other witnesses.
    checkLines?.(bundle.checkpoint);
    return { source, bundle };
  }

  const knownById = new Map(known.map((kept) => [kept.id, kept]));
  const gathered: Gathered[] = [];
  for (const source of sources) {
    const kept = source.id && knownById.get(source.id);
    gathered.push(kept ? recall(source, kept) : await read(source));
  }

  // Those that came before their turn are read again, the earliest first.
  const waiting = [...gathered.entries()].filter(([, { needs }]) => needs);
  waiting.sort(([, a], [, b]) => (a.needs ?? 0) - (b.needs ?? 0));
  for (const [index, { needs = 0, bundle }] of waiting) {
    // For a bundle of bodies alone, `needs` is only an upper bound.
    const mayBeDue = needs <= replay.tree.size || bundle?.entries === 0;
    if (mayBeDue) gathered[index] = await read(sources[index] as BundleSource);
  }
  return gathered;
}

/** What the key signed of this source: its memo's head, or else its bundle's checkpoint. */
export const headOf = ({ source, bundle }: Gathered) => source.anchor?.head ?? bundle?.checkpoint;
