// One run of `l3`: see what the destination has, finish what an earlier run left, and anchor the rest.
import { setImmediate } from "node:timers/promises";
import { type Backlog, type Draft, splitBacklog } from "./backlog.js";
import { buildBundle, type SignedLog } from "./bundle.js";
import type { Cost, Destination } from "./destination.js";
import { backlogOf, isIntact, largest, repairsOf } from "./due.js";
import { type ForkGuard, witnessAddress } from "./fork-guard.js";
import {
  type Journal,
  type Manifest,
  type PlaceNote,
  type PublishMode,
  revealsMore,
  type Trip,
  Withdrawn,
} from "./journal.js";
import { addressOf } from "./places.js";
import { type Reconciled, reconcile, type Standing, standingOf } from "./reconcile.js";
import type { Witness } from "./witness.js";

export interface Run {
  log: SignedLog;
  journal: Journal;
  destination: Destination;
  urls?: PlaceNote["urls"];
  guard: ForkGuard;
  /** In a repair, the most that may be published again. */
  publish: PublishMode;
  repair: boolean;
  maxBundleBytes: number;
  witnesses: Witness[];
  /** Throws if bodies may not leave this store. */
  checkBodiesMayLeave(): void;
  onAnchor?(trip: Trip): void;
  onProgress?(progress: { done: number; total: number }): void;
}

export interface Outcome {
  /** The anchors that this run finished. */
  anchored: Trip[];
  /** The size of the destination's newest anchor. */
  size: number;
  adopted: number;
  lost: number;
}

export interface Rehearsal extends Omit<Outcome, "anchored"> {
  planned: (Manifest & { bodies: number })[];
  cost?: Cost;
}

const newestSize = ({ destination }: Run, anchors: Standing[]) =>
  largest(anchors.filter((anchor) => destination.keepsLostAnchors || isIntact(anchor)).map(({ size }) => size));

/** `unserved` is a bundle that was sent, and lost before it had an anchor. */
function owed(run: Run, anchors: Standing[], unserved?: Trip): Backlog {
  const { log, journal, publish, witnesses } = run;
  const lost = unserved ? [standingOf(journal, { ...unserved, state: "lost" })] : [];
  const holdings = { size: newestSize(run, anchors), anchors: [...anchors, ...lost] };
  const names = witnesses.map(({ key }) => key.name);
  const backlog = run.repair ? repairsOf(log, holdings, publish) : backlogOf(log, holdings, publish, names);
  if (backlog.bodies.length > 0) run.checkBodiesMayLeave();
  return backlog;
}

function modeOf({ publish, repair }: Run, draft: Draft): PublishMode {
  if (!repair || draft.bodies.length > 0) return publish;
  return draft.entries.length > 0 ? "receipts" : "checkpoint";
}

/** What to do with the trip that an earlier run left. Only a signed memo is past recall. */
async function fateOfOpen(run: Run, trip: Trip, hasArrived: boolean): Promise<"finish" | "withdraw" | "unserved"> {
  if (hasArrived || trip.state === "submitted") return "finish";
  if (revealsMore(trip.publish, run.publish)) return "withdraw";
  // Or one that the service refused for its size would be offered for ever.
  const canBeCut = trip.entries > 1 || trip.bodies > 1;
  if (trip.state !== "uploaded" && trip.bytes > run.maxBundleBytes && canBeCut) return "withdraw";
  // A folder may have lost the anchor that this bundle follows.
  if (!run.destination.keepsLostAnchors) return "withdraw";
  return run.repair && trip.state !== "prepared" && (await run.destination.hasLost(trip)) ? "unserved" : "finish";
}

/** Sees what the destination has, and refuses if publishing there could fork the log, there or elsewhere. */
async function lookAround(run: Run, dryRun: boolean): Promise<Reconciled> {
  const { log, journal, destination, guard, urls, repair } = run;
  const address = addressOf(destination);
  guard.checkNoForkSeen();
  guard.checkMounted(address);
  const reconciled = await reconcile(log, journal, destination, guard, { repair, dryRun });
  guard.checkSeenWhole(address, newestSize(run, reconciled.anchors));
  // From here on, its trips say how far it has come.
  if (!dryRun) await journal.note({ ...address, size: 0, urls });
  guard.checkElsewhere([address, ...run.witnesses.map(witnessAddress)]);
  return reconciled;
}

async function carry(run: Run, outcome: Outcome): Promise<void> {
  const { journal, destination } = run;
  const { anchors, open, adopted, lost } = await lookAround(run, false);
  outcome.adopted += adopted;
  outcome.lost += lost;
  async function deliver(trip: Trip): Promise<void> {
    const anchored = await destination.deliver(trip, journal);
    anchors.push(standingOf(journal, anchored));
    outcome.anchored.push(anchored);
    run.onAnchor?.(anchored);
  }

  const fate = open && (await fateOfOpen(run, open.trip, open.hasArrived));
  if (open && fate === "finish") await deliver(open.trip);
  else if (open) await journal.withdraw(open.trip);

  const backlog = owed(run, anchors, fate === "unserved" ? open?.trip : undefined);
  let cosigned: SignedLog | undefined;
  for (const draft of splitBacklog(run.log.source, backlog, run.maxBundleBytes)) {
    run.onProgress?.({ done: newestSize(run, anchors), total: run.log.head.size });
    // A folder is written without waiting, so signals and other work would not get their turn.
    await setImmediate();
    // Before the first bundle, so that a witness which knows of a fork stops them all.
    cosigned ??= await run.guard.cosigned(run.log, run.witnesses);
    const { manifest, bytes } = buildBundle(cosigned, draft, modeOf(run, draft));
    const place = { destination: destination.destination, network: destination.network };
    const trip = await journal.begin(
      { ...place, ...manifest },
      draft.bodies.map(({ seq }) => seq),
      bytes,
    );
    if (!trip) throw new Withdrawn();
    await deliver(trip);
  }
  outcome.size = newestSize(run, anchors);
}

/** Call under `journal.exclusively`. */
export async function publish(run: Run): Promise<Outcome> {
  const outcome: Outcome = { anchored: [], size: 0, adopted: 0, lost: 0 };
  for (;;) {
    try {
      await carry(run, outcome);
      return outcome;
    } catch (error) {
      // Something was forgotten meanwhile. The next pass builds the bundle without it.
      if (!(error instanceof Withdrawn)) throw error;
    }
  }
}

/** What `publish` would do. Reads the destination, and writes and sends nothing. */
export async function rehearse(run: Run): Promise<Rehearsal> {
  const { log, journal, destination } = run;
  const { anchors, open, adopted, lost } = await lookAround(run, true);
  const planned: Rehearsal["planned"] = [];

  const fate = open && (await fateOfOpen(run, open.trip, open.hasArrived));
  if (open && fate === "finish") {
    planned.push(open.trip);
    anchors.push(standingOf(journal, open.trip));
  }
  const backlog = owed(run, anchors, fate === "unserved" ? open?.trip : undefined);
  for (const draft of splitBacklog(log.source, backlog, run.maxBundleBytes)) {
    planned.push({ ...buildBundle(log, draft, modeOf(run, draft)).manifest, bodies: draft.bodies.length });
  }
  const cost = planned.length > 0 ? await destination.estimate?.(planned.map(({ bytes }) => bytes)) : undefined;
  return { planned, cost, size: largest([backlog.size, ...planned.map(({ size }) => size)]), adopted, lost };
}
