// Brings the journal into line with a destination, which has the last word, and refuses to fork it.
import type { Bundle } from "../verify/core/bundle.js";
import { manifestOf, type SignedLog } from "./bundle.js";
import type { Destination, Found } from "./destination.js";
import { couldNotCheck } from "./errors.js";
import type { ForkGuard } from "./fork-guard.js";
import { hex, leafHash } from "./hash.js";
import { isOpen, type Journal, type Manifest, type PublishMode, type Trip } from "./journal.js";
import { addressOf } from "./places.js";
import type { LogSource } from "./source.js";

/** An anchor, and the seqs of the bodies in its bundle. */
export type Standing = Manifest & Pick<Trip, "state"> & { bodySeqs(): number[] };

export interface Reconciled {
  /** Anchored or lost, oldest first. */
  anchors: Standing[];
  /** The trip that an earlier run left unfinished, and whether the destination has it already. */
  open?: { trip: Trip; hasArrived: boolean };
  /** How many anchors were found that another copy of the store had made. */
  adopted: number;
  /** How many bundles were found to be gone that the journal had as anchored. */
  lost: number;
}

export const standingOf = (journal: Journal, trip: Trip): Standing => ({
  ...trip,
  bodySeqs: () => journal.bodiesOf(trip),
});

export function modeOf({ bodies, entries }: Bundle): PublishMode {
  if (bodies.length > 0) return "ciphertext";
  return entries.length > 0 ? "receipts" : "checkpoint";
}

/** The bundle root covers neither ids nor entries, so a gateway could have changed them. */
function seqsOfBodies(source: LogSource, bundle: Bundle, location: string | undefined): number[] {
  const changed = () => couldNotCheck("bundle_changed", `Bundle ${location}, as served, does not match this log.`);
  const last = bundle.entries.at(-1);
  if (last && source.entries(last.entry.seq, last.entry.seq + 1)[0] !== last.text) throw changed();
  return bundle.bodies.map(({ id, data }) => {
    const seq = source.seqOf(id);
    const [entry] = seq === undefined ? [] : source.entries(seq, seq + 1);
    if (seq === undefined || !entry?.includes(`"body":"${hex(leafHash(data))}"`)) throw changed();
    return seq;
  });
}

async function describe(source: LogSource, found: Found, previousSize: number, repair: boolean) {
  const { location, transaction, blockTime, claims } = found;
  const fetched = await found.fetch();
  if (fetched) {
    const { bundle, bytes } = fetched;
    const manifest = manifestOf(bundle, bytes, modeOf(bundle));
    const anchor = { ...manifest, state: "anchored" as const, location, transaction, blockTime };
    return { anchor, bodies: seqsOfBodies(source, bundle, location) };
  }
  if (!repair) {
    const message = `Another copy of this store anchored bundle ${location}, which no gateway serves.`;
    throw couldNotCheck(
      "bundle_unavailable",
      (option) => `${message} Run again later, or with ${option("repair", true)} if it is lost.`,
    );
  }
  // What it held is unknown. Assuming the least keeps a repair from publishing more than the owner chose to.
  const manifest = { ...claims, previousSize, first: 0, entries: 0, bytes: 0, digest: "", witnesses: [] };
  const anchor = {
    ...manifest,
    publish: "checkpoint" as const,
    state: "lost" as const,
    location,
    transaction,
    blockTime,
  };
  return { anchor, bodies: [] };
}

export async function reconcile(
  { source }: SignedLog,
  journal: Journal,
  destination: Destination,
  guard: ForkGuard,
  { repair, dryRun }: { repair: boolean; dryRun: boolean },
): Promise<Reconciled> {
  const trips = journal.trips(destination.destination);
  const known = trips.filter(({ state }) => state === "anchored" || state === "lost");
  const open = trips.find(isOpen);
  const { found, lost } = await destination.survey(known, { repair });

  const remaining = known.filter(
    (trip) => destination.keepsLostAnchors || (trip.state === "anchored" && !lost.includes(trip)),
  );
  for (const head of [...remaining.slice(-1), ...found.map(({ claims }) => claims)]) {
    guard.checkExtends(addressOf(destination), head);
  }

  const anchors = known.map((trip) => standingOf(journal, lost.includes(trip) ? { ...trip, state: "lost" } : trip));
  for (const trip of dryRun ? [] : lost) await journal.advance(trip, { ...trip, state: "lost" });
  for (const trip of repair && !dryRun ? known : []) {
    if (trip.state === "lost" || lost.includes(trip)) destination.setAside?.(trip);
  }
  if (found.every((anchor) => open && anchor.is(open))) {
    return { anchors, open: open && { trip: open, hasArrived: found.length > 0 }, adopted: 0, lost: lost.length };
  }

  // The open trip follows an anchor that is no longer the newest. If it has arrived, it is among those found.
  if (open && !dryRun) await journal.withdraw(open);
  for (const each of found) {
    const { anchor, bodies } = await describe(source, each, anchors.at(-1)?.size ?? 0, repair);
    if (!dryRun)
      await journal.adopt({ destination: destination.destination, network: destination.network, ...anchor }, bodies);
    anchors.push({ ...anchor, bodySeqs: () => bodies });
  }
  return { anchors, adopted: found.length, lost: lost.length };
}
