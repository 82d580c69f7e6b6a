// `l3 status --check`: looks at each destination, and changes nothing there or in the journal.
import { existsSync } from "node:fs";
import { MemsealError } from "../../base/error.js";
import { failureOf } from "../errors.js";
import { checkLinksLead } from "../folder.js";
import { ForkGuard, type JournalledLog } from "../fork-guard.js";
import type { Journal, NetworkSettings, PlaceNote } from "../journal.js";
import type { AnchorOptions } from "../options.js";
import { destinationsOf } from "../places.js";
import { largest, repairsOf } from "../publish/backlog.js";
import { openDestination } from "../publish/one-place.js";
import { anchorOf, compareWithLog, holdingsOf } from "../publish/reconcile.js";
import { networkOptionsOf } from "../settings.js";
import { headOf } from "../source.js";
import { faultyTiles, headOfTiles } from "../tiles.js";
import { countChangedIn } from "../time/beside.js";
import { tryAuthority } from "../time/stamping.js";
import { parseWitness, sizeAtWitness } from "../witness.js";
import { type WalletOutlook, walletOutlook, walletWarnings } from "./costs.js";
import { type DestinationStatus, describePlace } from "./overview.js";
import { noDestination, settingsAt, settingsUnknown, witnessNamed } from "./remembered.js";

export interface DestinationCheck extends DestinationStatus {
  /** `there` and `behind` are sound: the destination has all that it was given. */
  state: "there" | "behind" | "lost" | "damaged" | "forked" | "unreachable";
  wallet?: WalletOutlook;
  /** Why it is not sound, and what to do. */
  error?: MemsealError;
}

export interface AnchorCheck {
  ok: boolean;
  destinations: DestinationCheck[];
  warnings: string[];
}

/** What was found at a destination. */
interface Seen {
  size: number;
  wallet?: WalletOutlook;
}

const STATE_BY_CODE: Record<string, DestinationCheck["state"]> = {
  would_fork: "forked",
  destination_lost: "lost",
  bundle_damaged: "damaged",
  foreign_file: "damaged",
};

const lostError = (what: string, cure: string) => new MemsealError("destination_lost", `${what} ${cure}`);
const PUBLISH_AGAIN = "`memseal l3 --all` publishes it again.";

/** Looking needs only the node and the gateways. The wallet is read for its address, where it can be. */
function optionsToLook(journal: Journal, note: PlaceNote): AnchorOptions {
  const { kind, place, urls } = note;
  if (kind === "folder" || kind === "tiles" || kind === "witness" || kind === "tsa") return { to: place };
  const settings = settingsAt(journal, note);
  if (!settings && !urls) throw settingsUnknown(note);
  // A localnet must name an upload service, which looking never asks.
  const noted = typeof urls === "object" ? { rpc: urls.rpc[0], upload: urls.rpc[0], gateway: urls.gateway } : {};
  const { rpc, gateway, upload, wallet }: NetworkSettings = settings ?? noted;
  const readable = { upload: upload ?? undefined, wallet: wallet && existsSync(wallet) ? wallet : undefined };
  return { network: kind, dryRun: true, ...networkOptionsOf({ rpc, gateway, ...readable }) };
}

async function lookAtBundles(host: JournalledLog, guard: ForkGuard, note: PlaceNote): Promise<Seen> {
  const { journal } = host;
  const destination = await openDestination(optionsToLook(journal, note), guard.log);
  guard.checkMounted(note);
  // As in a repair, a network is asked for every bundle. A folder is always read whole, and is to name a damaged one.
  const repair = destination.keepsLostAnchors;
  const { known, found, lost } = await compareWithLog({ journal, destination, guard, repair });
  const holdings = holdingsOf(
    destination,
    known.map((trip) => anchorOf(journal, trip)),
  );
  const isStillOwed = () => {
    const { ranges, bodies, reissues } = repairsOf(
      guard.log,
      holdings,
      settingsAt(journal, note)?.publish ?? "receipts",
    );
    return ranges.length + bodies.length + reissues.length > 0;
  };
  if (lost.length > 0 || (known.some(({ state }) => state === "lost") && isStillOwed())) {
    const what = lost.length > 0 ? `${lost.length} of its bundles cannot be had.` : "A lost bundle is not made good.";
    throw lostError(what, repair ? "Anchor there with `memseal l3 --repair`." : PUBLISH_AGAIN);
  }
  const changed = note.kind === "folder" ? countChangedIn(journal, note.place) : 0;
  if (changed > 0) throw new MemsealError("bundle_damaged", `${changed} of its timestamps changed. ${PUBLISH_AGAIN}`);
  const size = largest([holdings.size, ...found.map(({ claims }) => claims.size)]);
  return { size, wallet: await walletOutlook(destination, host) };
}

function lookAtTiles(guard: ForkGuard, note: PlaceNote): Seen {
  checkLinksLead(note.place);
  guard.checkMounted(note);
  const head = headOfTiles(note.place, guard.log.key);
  if (!head) return { size: 0 };
  guard.checkExtends(note, headOf(head));
  const { missing, changed } = faultyTiles({ ...guard.log, head }, note.place);
  if (changed > 0) throw new MemsealError("bundle_damaged", `${changed} of its tiles changed. ${PUBLISH_AGAIN}`);
  if (missing > 0) throw lostError(`${missing} of its tiles cannot be had.`, PUBLISH_AGAIN);
  return { size: head.size };
}

function look(host: JournalledLog, note: PlaceNote): Promise<Seen> {
  return ForkGuard.watching(host, async (guard) => {
    guard.checkNoForkSeen([note]);
    if (note.kind === "tiles") return lookAtTiles(guard, note);
    if (note.kind === "tsa") return tryAuthority(note).then(() => ({ size: note.size }));
    if (note.kind !== "witness") return lookAtBundles(host, guard, note);
    return { size: await sizeAtWitness(guard.log, parseWitness(witnessNamed(host.journal, note.place)), note.size) };
  });
}

async function checkPlace(host: JournalledLog, note: PlaceNote): Promise<DestinationCheck> {
  const logSize = host.source.size();
  const remembered = describePlace(host.journal, note, logSize);
  try {
    const { size, wallet } = await look(host, note);
    if (size < note.size) throw lostError(`It shows ${size} entries, and had ${note.size}.`, PUBLISH_AGAIN);
    const behind = Math.max(0, logSize - size);
    return { ...remembered, size, behind, wallet, state: behind > 0 ? "behind" : "there" };
  } catch (cause) {
    const error = failureOf(cause);
    const state = STATE_BY_CODE[error.code];
    if (state) return { ...remembered, state, error };
    // The store's own damage says nothing of the destination.
    if (error.code.endsWith("_damaged")) throw error;
    return { ...remembered, state: "unreachable", error: error.prefixed("Could not check.", "unchecked") };
  }
}

export async function checkDestinations(host: JournalledLog): Promise<AnchorCheck> {
  const destinations: DestinationCheck[] = [];
  for (const note of destinationsOf(host.journal)) destinations.push(await checkPlace(host, note));
  if (destinations.length === 0) throw noDestination();
  const warnings = destinations.flatMap(({ wallet }) => walletWarnings(wallet));
  return { ok: destinations.every(({ error }) => !error), destinations, warnings };
}
