// Brings the journal into line with a destination, which has the last word, and refuses to fork it.
import type { Bundle } from "../../verify/core/bundle.js";
import { manifestOf } from "../bundle.js";
import type { Destination, Found } from "../destination.js";
import { couldNotCheck } from "../errors.js";
import type { ForkGuard } from "../fork-guard.js";
import { hex, leafHash } from "../hash.js";
import { isHeartbeat, isOpen, type Journal, type Trip } from "../journal.js";
import { addressOf } from "../places.js";
import { entryAt, type LogSource, type SignedLog } from "../source.js";
import { type Holdings, isIntact, type KnownAnchor, largest } from "./backlog.js";

export interface Visit {
  log: SignedLog;
  journal: Journal;
  destination: Destination;
  guard: ForkGuard;
  repair: boolean;
  dryRun: boolean;
}

export interface Reconciled {
  /** Anchored or lost, oldest first. */
  anchors: KnownAnchor[];
  /** The trip that an earlier run left unfinished, and whether the destination has it already. */
  open?: { trip: Trip; hasArrived: boolean };
  /** How many anchors were found that another copy of the store had made. */
  adopted: number;
  /** How many bundles were found to be gone that the journal had as anchored. */
  lost: number;
}

export const anchorOf = (journal: Journal, trip: Trip): KnownAnchor => ({
  ...trip,
  bodySeqs: () => journal.bodiesOf(trip),
});

/** A heartbeat has no proof, so in a folder it cannot stand in for the anchor that first reached its size. */
export function holdingsOf({ keepsLostAnchors }: Destination, all: KnownAnchor[]): Holdings {
  const anchors = keepsLostAnchors ? all : all.filter((anchor) => isIntact(anchor) || !isHeartbeat(anchor));
  const standing = keepsLostAnchors ? anchors : anchors.filter((anchor) => isIntact(anchor) && !isHeartbeat(anchor));
  return { size: largest(standing.map(({ size }) => size)), anchors };
}

/** The bundle root covers neither ids nor entries, so a gateway could have changed them. */
function seqsOfBodies(source: LogSource, bundle: Bundle, location: string | undefined): number[] {
  const changed = () => couldNotCheck("bundle_changed", `Bundle ${location}, as served, does not match this log.`);
  const last = bundle.entries.at(-1);
  if (last && entryAt(source, last.entry.seq) !== last.text) throw changed();
  return bundle.bodies.map(({ id, data }) => {
    const seq = source.seqOf(id);
    const entry = seq === undefined ? undefined : entryAt(source, seq);
    if (seq === undefined || !entry?.includes(`"body":"${hex(leafHash(data))}"`)) throw changed();
    return seq;
  });
}

/** An anchor that another copy of the store made, and the seqs of its bodies. */
async function readFound({ log, repair }: Visit, found: Found, previousSize: number) {
  const { location, transaction, blockTime, claims } = found;
  const where = { location, transaction, blockTime };
  const fetched = await found.fetch();
  if (fetched) {
    const { bundle, bytes } = fetched;
    const bodies = seqsOfBodies(log.source, bundle, location);
    return { anchor: { ...manifestOf(bundle, bytes), ...where, state: "anchored" } as const, bodies };
  }
  if (!repair) {
    const message = `Another copy of this store anchored bundle ${location}, which no gateway serves.`;
    throw couldNotCheck(
      "bundle_unavailable",
      (option) => `${message} Run again later, or with ${option("repair", true)} if it is lost.`,
    );
  }
  // What it held is unknown. Assuming the least keeps a repair from publishing more than the owner chose to.
  const least = { previousSize, first: 0, entries: 0, bytes: 0, digest: "", witnesses: [] };
  return { anchor: { ...claims, ...least, publish: "checkpoint", ...where, state: "lost" } as const, bodies: [] };
}

/** How a destination differs from the journal. Throws if the log does not extend it. */
export async function compareWithLog({ journal, destination, guard, repair }: Omit<Visit, "log" | "dryRun">) {
  const trips = journal.trips(destination.place.destination);
  const known = trips.filter(({ state }) => state === "anchored" || state === "lost");
  const open = trips.find(isOpen);
  const { found, lost } = await destination.compare(known, { repair });
  const isLost = (trip: Trip) => trip.state === "lost" || lost.includes(trip);

  const address = addressOf(destination.place);
  const newest = known.findLast((trip) => destination.keepsLostAnchors || !isLost(trip));
  if (newest) guard.checkExtends(address, newest);
  for (const { claims } of found) guard.checkExtends(address, claims);
  return { known, open, found, lost, isLost };
}

export async function reconcile(visit: Visit): Promise<Reconciled> {
  const { journal, destination, repair, dryRun } = visit;
  const { known, open, found, lost, isLost } = await compareWithLog(visit);
  if (!dryRun) {
    for (const trip of lost) await journal.advance(trip, { ...trip, state: "lost" });
    if (repair) for (const trip of known.filter(isLost)) destination.setAside?.(trip);
  }
  const anchors = known.map((trip) => anchorOf(journal, isLost(trip) ? { ...trip, state: "lost" } : trip));
  const isAllOurs = found.every((anchor) => open && anchor.is(open));
  if (isAllOurs) {
    return { anchors, open: open && { trip: open, hasArrived: found.length > 0 }, adopted: 0, lost: lost.length };
  }

  // The open trip follows an anchor that is no longer the newest. If it has arrived, it is among those found.
  if (open && !dryRun) await journal.withdraw(open);
  for (const each of found) {
    const { anchor, bodies } = await readFound(visit, each, anchors.at(-1)?.size ?? 0);
    if (!dryRun) await journal.adopt({ ...destination.place, ...anchor }, bodies);
    anchors.push({ ...anchor, bodySeqs: () => bodies });
  }
  return { anchors, adopted: found.length, lost: lost.length };
}
