// What a destination is owed, given the anchors that it has.

import type { Manifest, PublishMode, Trip } from "../journal.js";
import type { SignedLog } from "../source.js";
import { type Backlog, gapsBelow } from "./backlog.js";

/** An anchor, and the seqs of the bodies in its bundle. */
export type KnownAnchor = Manifest & Pick<Trip, "state"> & { bodySeqs(): number[] };

interface Holdings {
  /** The size of the newest anchor. */
  size: number;
  /** Oldest first. */
  anchors: KnownAnchor[];
}

export const isIntact = ({ state }: KnownAnchor): boolean => state !== "lost";
export const largest = (numbers: number[]): number => numbers.reduce((a, b) => Math.max(a, b), 0);

function bodiesLacking({ source }: SignedLog, intact: KnownAnchor[], size: number): number[] {
  const published = new Set(intact.flatMap((anchor) => anchor.bodySeqs()));
  return source.publishableBodies().filter((seq) => seq < size && !published.has(seq));
}

/** All that the log has and the destination lacks, as far as the mode allows. */
export function backlogOf(log: SignedLog, holdings: Holdings, publish: PublishMode, witnesses: string[]): Backlog {
  const intact = holdings.anchors.filter(isIntact);
  const size = Math.max(holdings.size, log.head.size);
  const isCurrent = (anchor: KnownAnchor) =>
    anchor.size === size && witnesses.every((name) => anchor.witnesses.includes(name));
  return {
    previousSize: holdings.size,
    size,
    ranges: publish === "checkpoint" ? [] : gapsBelow(size, intact),
    bodies: publish === "ciphertext" ? bodiesLacking(log, intact, size) : [],
    force: !intact.some(isCurrent),
    reissues: [],
  };
}

/** To a verifier, a loss is made good by a later bundle that goes back over entries below its size. */
function isMadeGood(lost: KnownAnchor, later: KnownAnchor[], coming: Backlog["ranges"]): boolean {
  const published = later.filter((anchor) => isIntact(anchor) && anchor.entries > 0);
  return published.some(({ first }) => first < lost.size) || coming.some(({ from }) => from < lost.size);
}

const isSameCheckpoint = (a: KnownAnchor, b: KnownAnchor) =>
  a.size === b.size && a.previousSize === b.previousSize && a.leaves === b.leaves;

/** What the lost bundles held and no other does, as far as the mode allows, and nothing new. */
export function repairsOf(log: SignedLog, { size: previousSize, anchors }: Holdings, publish: PublishMode): Backlog {
  const intact = anchors.filter(isIntact);
  const lost = anchors.filter((anchor) => !isIntact(anchor));
  const entriesDue = publish === "checkpoint" ? 0 : largest(anchors.map(({ first, entries }) => first + entries));
  const ranges = gapsBelow(entriesDue, intact);
  const held = new Set(lost.flatMap((anchor) => anchor.bodySeqs()));
  const bodies = publish === "ciphertext" ? bodiesLacking(log, intact, Infinity).filter((seq) => held.has(seq)) : [];

  const after = (anchor: KnownAnchor) => anchors.slice(anchors.indexOf(anchor) + 1);
  const withoutEntries = lost.filter((anchor) => anchor.entries === 0 && !isMadeGood(anchor, after(anchor), ranges));
  // One entry, published again, makes good every lost bundle of bodies alone from the smallest on.
  const [bodiesOnly] = withoutEntries.filter(({ leaves }) => leaves > 0).sort((a, b) => a.size - b.size);
  if (bodiesOnly && bodiesOnly.size <= entriesDue) ranges.unshift({ from: bodiesOnly.size - 1, to: bodiesOnly.size });

  // A bare checkpoint's consistency proof can be replaced only by the same proof.
  const bare = withoutEntries.filter(({ leaves }) => leaves === 0);
  const reissues = bare.filter((anchor) => !after(anchor).some((later) => isSameCheckpoint(later, anchor)));
  return { previousSize, size: previousSize, ranges, bodies, force: false, reissues };
}
