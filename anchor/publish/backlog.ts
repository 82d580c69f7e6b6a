// What a destination is owed, given the anchors that it has, and how that is cut into bundles.

import type { BundlePlan } from "../bundle.js";
import { isHeartbeat, type Manifest, type PublishMode, type Trip } from "../journal.js";
import { entryAt, type LogSource, type SignedLog } from "../source.js";

/** The seqs from `from` up to, and not including, `to`. */
interface Range {
  from: number;
  to: number;
}

export interface Backlog {
  /** The size of the destination's newest anchor, and the size that it should have. */
  previousSize: number;
  size: number;
  /** Entries to publish, in order. */
  ranges: Range[];
  /** The seqs of bodies to publish, in order. Each one's entry is published already or is in `ranges`. */
  bodies: number[];
  /** Make a bundle even if it would have no new entry, body or size. */
  force: boolean;
  /** Lost bundles that held a checkpoint alone, to be made again as they were. */
  reissues: Pick<Manifest, "previousSize" | "size">[];
}

interface Piece {
  seq: number;
  entry: string;
  publishesEntry: boolean;
  data?: Uint8Array;
}

export const BUNDLE_BYTES = { least: 8 * 1024, usual: 4 * 2 ** 20, most: 32 * 2 ** 20 } as const;
/** Room for the checkpoint, its cosignatures and the consistency proof. */
const ENVELOPE_BYTES = 4096;
/** Room for the id and day that go with a body or a tombstone. */
const ITEM_BYTES = 80;
const PAGE = 1000;

/** The stretches below `size` that none of the bundles publishes. */
function gapsBelow(size: number, bundles: Pick<Manifest, "first" | "entries">[]): Range[] {
  const gaps: Range[] = [];
  let covered = 0;
  for (const { first, entries } of bundles.filter((one) => one.entries > 0).sort((a, b) => a.first - b.first)) {
    if (first > covered && covered < size) gaps.push({ from: covered, to: Math.min(first, size) });
    covered = Math.max(covered, first + entries);
  }
  return covered < size ? [...gaps, { from: covered, to: size }] : gaps;
}

/** Everything to publish in log order, so that no body comes before its entry. */
function* piecesOf(source: LogSource, { ranges, bodies }: Backlog): Generator<Piece> {
  let nextBody = 0;
  function* bodiesBelow(limit: number): Generator<Piece> {
    for (let seq = bodies[nextBody]; seq !== undefined && seq < limit; seq = bodies[++nextBody]) {
      const [entry, data] = [entryAt(source, seq), source.body(seq)];
      if (entry && data) yield { seq, entry, data, publishesEntry: false };
    }
  }
  for (const { from, to } of ranges) {
    yield* bodiesBelow(from);
    for (let page = from; page < to; page += PAGE) {
      for (const [offset, entry] of source.entries(page, Math.min(page + PAGE, to)).entries()) {
        const seq = page + offset;
        const hasBody = bodies[nextBody] === seq;
        if (hasBody) nextBody++;
        yield { seq, entry, data: hasBody ? source.body(seq) : undefined, publishesEntry: true };
      }
    }
  }
  yield* bodiesBelow(Number.POSITIVE_INFINITY);
}

function weightOf({ entry, publishesEntry, data }: Piece): number {
  const forget = entry.includes('"type":"tombstone"') ? ITEM_BYTES : 0;
  const entryBytes = publishesEntry ? JSON.stringify(entry).length + 1 + forget : 0;
  return entryBytes + (data ? ITEM_BYTES + 4 * Math.ceil(data.length / 3) : 0);
}

/** Cuts a backlog into bundles of at most `maxBytes`. One entry and its body are never cut, so may go over alone. */
export function* splitBacklog(source: LogSource, backlog: Backlog, maxBytes: number): Generator<BundlePlan> {
  const planAfter = (size: number): BundlePlan => ({ previousSize: size, size, first: 0, entries: [], bodies: [] });
  for (const { previousSize, size } of backlog.reissues) yield { ...planAfter(previousSize), size };
  let plan = planAfter(backlog.previousSize);
  let weight = 0;
  for (const piece of piecesOf(source, backlog)) {
    const { seq, entry, publishesEntry, data } = piece;
    const skipsAhead = publishesEntry && plan.entries.length > 0 && seq !== plan.first + plan.entries.length;
    const overflows = weight + weightOf(piece) > maxBytes - ENVELOPE_BYTES;
    if (weight > 0 && (skipsAhead || overflows)) {
      yield plan;
      plan = planAfter(plan.size);
      weight = 0;
    }
    weight += weightOf(piece);
    if (data) plan.bodies.push({ seq, entry, data });
    if (!publishesEntry) continue;
    if (plan.entries.length === 0) plan.first = seq;
    plan.entries.push(entry);
    plan.size = Math.max(plan.size, seq + 1);
  }
  if (weight > 0) yield plan;
  const needsBareCheckpoint = plan.size < backlog.size || (backlog.force && weight === 0);
  if (needsBareCheckpoint) yield { ...planAfter(plan.size), size: backlog.size };
}

/** An anchor, and the seqs of the bodies in its bundle. */
export type KnownAnchor = Manifest & Pick<Trip, "state"> & { bodySeqs(): number[] };

export interface Holdings {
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
function isMadeGood(lost: KnownAnchor, later: KnownAnchor[], coming: Range[]): boolean {
  const published = later.filter((anchor) => isIntact(anchor) && anchor.entries > 0);
  return published.some(({ first }) => first < lost.size) || coming.some(({ from }) => from < lost.size);
}

const isSameCheckpoint = (a: KnownAnchor, b: KnownAnchor) =>
  a.size === b.size && a.previousSize === b.previousSize && a.leaves === b.leaves;

/** Where entries are not published, a verifier takes a lost heartbeat as made good only by a proof up to its size. */
function withProofOwed(anchor: KnownAnchor, anchors: KnownAnchor[]): KnownAnchor {
  if (isIntact(anchor) || !isHeartbeat(anchor)) return anchor;
  const first = anchors.find(({ size, previousSize }) => size === anchor.size && previousSize < size);
  return { ...anchor, previousSize: first?.previousSize ?? 0 };
}

/** What the lost bundles held and no other does, as far as the mode allows, and nothing new. */
export function repairsOf(log: SignedLog, holdings: Holdings, publish: PublishMode): Backlog {
  const previousSize = holdings.size;
  const anchors = holdings.anchors.map((anchor) => withProofOwed(anchor, holdings.anchors));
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
