// What a destination is owed, given the anchors that it has.
import { type Backlog, gapsBelow } from "./backlog.js";
import type { SignedLog } from "./bundle.js";
import type { PublishMode } from "./journal.js";
import type { Standing } from "./reconcile.js";

export interface Holdings {
  /** The size of the newest anchor. */
  size: number;
  /** Oldest first. */
  anchors: Standing[];
}

export const isIntact = ({ state }: Standing): boolean => state !== "lost";
export const largest = (numbers: number[]): number => numbers.reduce((a, b) => Math.max(a, b), 0);

function bodiesLacking({ source }: SignedLog, intact: Standing[], size: number): number[] {
  const published = new Set(intact.flatMap((anchor) => anchor.bodySeqs()));
  return source.publishableBodies().filter((seq) => seq < size && !published.has(seq));
}

/** All that the log has and the destination lacks, as far as the mode allows. */
export function backlogOf(log: SignedLog, holdings: Holdings, publish: PublishMode, witnesses: string[]): Backlog {
  const intact = holdings.anchors.filter(isIntact);
  const size = Math.max(holdings.size, log.head.size);
  const isCurrent = (anchor: Standing) =>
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

/** What the lost bundles held and no other does, as far as the mode allows, and nothing new. */
export function repairsOf(log: SignedLog, { size: previousSize, anchors }: Holdings, publish: PublishMode): Backlog {
  const intact = anchors.filter(isIntact);
  const lost = anchors.filter((anchor) => !isIntact(anchor));
  const entriesDue = publish === "checkpoint" ? 0 : largest(anchors.map(({ first, entries }) => first + entries));
  const ranges = gapsBelow(entriesDue, intact);
  const held = new Set(lost.flatMap((anchor) => anchor.bodySeqs()));
  const bodies = publish === "ciphertext" ? bodiesLacking(log, intact, Infinity).filter((seq) => held.has(seq)) : [];

  // To a verifier, a loss is made good by a later bundle that goes back over entries below its size.
  const isUncovered = (anchor: Standing) =>
    !ranges.some(({ from }) => from < anchor.size) &&
    !anchors
      .slice(anchors.indexOf(anchor))
      .some((later) => isIntact(later) && later.entries > 0 && later.first < anchor.size);
  const withoutEntries = lost.filter((anchor) => anchor.entries === 0 && isUncovered(anchor));
  const [bodiesOnly] = withoutEntries.filter(({ leaves }) => leaves > 0).sort((a, b) => a.size - b.size);
  if (bodiesOnly && bodiesOnly.size <= entriesDue) ranges.unshift({ from: bodiesOnly.size - 1, to: bodiesOnly.size });

  // A bare checkpoint's consistency proof can be replaced only by the same proof.
  const isSame = (a: Standing, b: Standing) =>
    a.size === b.size && a.previousSize === b.previousSize && a.leaves === b.leaves;
  const reissues = withoutEntries.filter(
    (anchor) =>
      anchor.leaves === 0 && !anchors.slice(anchors.indexOf(anchor) + 1).some((later) => isSame(later, anchor)),
  );
  return { previousSize, size: previousSize, ranges, bodies, force: false, reissues };
}
