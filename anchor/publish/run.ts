// One run of `l3`: see what the destination has, finish what an earlier run left, and anchor the rest.
import { setImmediate } from "node:timers/promises";
import { type BundlePlan, buildBundle, modeOf } from "../bundle.js";
import { isHeartbeat, type Manifest, type PublishMode, revealsMore, type Trip, Withdrawn } from "../journal.js";
import { addressOf, type PlaceAddress } from "../places.js";
import type { SignedLog } from "../source.js";
import { type Witness, witnessAddress } from "../witness.js";
import { type Backlog, backlogOf, isIntact, type KnownAnchor, largest, repairsOf, splitBacklog } from "./backlog.js";
import { anchorOf, holdingsOf, reconcile, type Visit } from "./reconcile.js";

export interface Publishing extends Visit {
  /** In a repair, the most that may be published again. */
  publish: PublishMode;
  heartbeat: boolean;
  maxBundleBytes: number;
  witnesses: Witness[];
  /** Throws if bodies may not leave this store. */
  checkBodiesMayLeave(): void;
  /** Notes the destination, and what this run was given. */
  remember(address: PlaceAddress): Promise<void>;
  onAnchor?(trip: Trip): void;
  onProgress?(progress: { done: number; total: number }): void;
}

interface Tally {
  /** The anchors that this run finished. */
  anchored: Trip[];
  /** The size of the destination's newest anchor. */
  size: number;
  adopted: number;
  lost: number;
}

const newestSize = ({ destination }: Publishing, anchors: KnownAnchor[]) => holdingsOf(destination, anchors).size;

/** `resumed` is the trip of an earlier run that this one finishes. It will do if it is today's, and gets its time now. */
function isHeartbeatDue({ heartbeat, destination, log }: Publishing, anchors: KnownAnchor[], resumed?: Trip): boolean {
  const today = log.source.today();
  if (!heartbeat || (resumed?.createdAt === today && resumed.state !== "submitted")) return false;
  const isTodays = (anchor: KnownAnchor) => isHeartbeat(anchor) && isIntact(anchor) && anchor.createdAt === today;
  // A folder has no time of its own, so a second one would be the same bytes.
  return destination.keepsLostAnchors || !anchors.some((anchor) => anchor.size === log.head.size && isTodays(anchor));
}

/** `unserved` is a bundle that was sent, and lost before it had an anchor. */
function owed(
  run: Publishing,
  anchors: KnownAnchor[],
  { unserved, resumed }: { unserved?: Trip; resumed?: Trip },
): Backlog {
  const { log, journal, publish, witnesses } = run;
  const lost = unserved ? [anchorOf(journal, { ...unserved, state: "lost" })] : [];
  const held = holdingsOf(run.destination, anchors);
  const holdings = { size: held.size, anchors: [...held.anchors, ...lost] };
  const names = witnesses.map(({ key }) => key.name);
  const backlog = run.repair ? repairsOf(log, holdings, publish) : backlogOf(log, holdings, publish, names);
  if (backlog.bodies.length > 0) run.checkBodiesMayLeave();
  return { ...backlog, force: backlog.force || isHeartbeatDue(run, anchors, resumed) };
}

/** A repair's mode is only a limit, so each of its bundles goes by what it holds. */
const modeFor = ({ publish, repair }: Publishing, plan: BundlePlan) => (repair ? modeOf(plan) : publish);

/** What to do with the trip that an earlier run left. Only a signed memo is past recall. */
async function fateOfOpen(run: Publishing, trip: Trip, hasArrived: boolean) {
  if (hasArrived || trip.state === "submitted") return "finish";
  if (revealsMore(trip.publish, run.publish)) return "withdraw";
  // A bundle that the service refused for its size would otherwise be offered for ever.
  const canBeCut = trip.entries > 1 || trip.bodies > 1;
  if (trip.state !== "uploaded" && trip.bytes > run.maxBundleBytes && canBeCut) return "withdraw";
  // A folder may have lost the anchor that this bundle follows.
  if (!run.destination.keepsLostAnchors) return "withdraw";
  if (!run.repair || trip.state === "prepared") return "finish";
  return (await run.destination.hasLost?.(trip)) ? "unserved" : "finish";
}

/** Sees what the destination has, and refuses if publishing there could fork the log, there or elsewhere. */
async function lookAround(run: Publishing) {
  const { destination, guard, dryRun } = run;
  const address = addressOf(destination.place);
  guard.checkNoForkSeen();
  guard.checkMounted(address);
  const reconciled = await reconcile(run);
  guard.checkSeenWhole(address, newestSize(run, reconciled.anchors));
  if (!dryRun) await run.remember(address);
  guard.checkElsewhere([address, ...run.witnesses.map(witnessAddress)]);
  const { open } = reconciled;
  const fate = open && (await fateOfOpen(run, open.trip, open.hasArrived));
  const left = {
    unserved: fate === "unserved" ? open?.trip : undefined,
    resumed: fate === "finish" ? open?.trip : undefined,
  };
  return { ...reconciled, fate, left };
}

async function carry(run: Publishing, tally: Tally): Promise<void> {
  const { journal, destination } = run;
  const { anchors, open, fate, left, adopted, lost } = await lookAround(run);
  tally.adopted += adopted;
  tally.lost += lost;
  async function deliver(trip: Trip): Promise<void> {
    const anchored = await destination.deliver(trip, journal);
    anchors.push(anchorOf(journal, anchored));
    tally.anchored.push(anchored);
    run.onAnchor?.(anchored);
  }

  if (open && fate === "finish") await deliver(open.trip);
  else if (open) await journal.withdraw(open.trip);

  const backlog = owed(run, anchors, left);
  let cosigned: SignedLog | undefined;
  for (const plan of splitBacklog(run.log.source, backlog, run.maxBundleBytes)) {
    run.onProgress?.({ done: newestSize(run, anchors), total: run.log.head.size });
    // A folder is written without waiting, so signals and other work would not get their turn.
    await setImmediate();
    // Before the first bundle, so that a witness which knows of a fork stops them all.
    cosigned ??= await run.guard.cosigned(run.witnesses);
    const { manifest, bytes } = buildBundle(cosigned, plan, modeFor(run, plan));
    const bodies = plan.bodies.map(({ seq }) => seq);
    const trip = await journal.begin({ ...destination.place, ...manifest }, bodies, bytes);
    if (!trip) throw new Withdrawn();
    await deliver(trip);
  }
  tally.size = newestSize(run, anchors);
}

/** Call under `journal.exclusively`. */
export async function publish(run: Publishing): Promise<Tally> {
  const tally: Tally = { anchored: [], size: 0, adopted: 0, lost: 0 };
  for (;;) {
    try {
      await carry(run, tally);
      return tally;
    } catch (error) {
      // Something was forgotten meanwhile. The next pass builds the bundle without it.
      if (!(error instanceof Withdrawn)) throw error;
    }
  }
}

/** What `publish` would do. With `dryRun` set, it reads the destination, and writes and sends nothing. */
export async function rehearse(run: Publishing) {
  const { log, journal, destination } = run;
  const { anchors, open, fate, left, adopted, lost } = await lookAround(run);
  const planned: (Manifest & { bodies: number })[] = [];

  if (open && fate === "finish") {
    planned.push(open.trip);
    anchors.push(anchorOf(journal, open.trip));
  }
  const backlog = owed(run, anchors, left);
  for (const plan of splitBacklog(log.source, backlog, run.maxBundleBytes)) {
    planned.push({ ...buildBundle(log, plan, modeFor(run, plan)).manifest, bodies: plan.bodies.length });
  }
  const cost = planned.length > 0 ? await destination.estimate?.(planned.map(({ bytes }) => bytes)) : undefined;
  return { planned, cost, size: largest([backlog.size, ...planned.map(({ size }) => size)]), adopted, lost };
}
