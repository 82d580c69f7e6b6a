// All that can be done with a log and its journal. `memory.l3` passes its calls here.

import { MemsealError } from "../base/error.js";
import { loadPeer } from "../base/optional-peer.js";
import { parse } from "../base/parse.js";
import { isAfterTime } from "../verify/core/dates.js";
import type { Cost, Destination } from "./destination.js";
import { withMemsealErrors } from "./errors.js";
import { checkLinksLead, openFolder, outputFolder } from "./folder.js";
import { ForkGuard, type JournalledLog, witnessAddress } from "./fork-guard.js";
import type { Journal, Place } from "./journal.js";
import { type AnchorOptions, checkOptions, witnessesInput } from "./options.js";
import { urlsToKeep } from "./places.js";
import { BUNDLE_BYTES } from "./publish/backlog.js";
import { type Publishing, publish, rehearse } from "./publish/run.js";
import { headOf, type LogSource, type SignedLog, signedLogOf } from "./source.js";
import { type AnchorStatus, type BundleSummary, NOTICES, revealedBy, statusOf, summaryOf } from "./status.js";
import { exportTiles, headOfTiles, tlogProof } from "./tiles.js";
import { parseWitness } from "./witness.js";

export interface AnchorResult extends Place {
  dryRun: boolean;
  verifierKey: string;
  /** The size of the destination's newest anchor; in a dry run, what it would be. */
  size: number;
  /** The anchors that this run finished. None means that the destination was up to date. */
  anchors: AnchorStatus[];
  /** In a dry run, the bundles that would be published. */
  planned?: BundleSummary[];
  cost?: Cost;
  /** What these bundles show to anyone, in plain words. */
  reveals: string[];
  /** Anchors at the destination that another copy of the store made. */
  adopted: number;
  /** Anchors whose bundles this run found to be gone. */
  lost: number;
  /** How much this kind of destination proves. */
  notice: string;
}

export interface AnchorHost extends JournalledLog {
  keysAreProtected(): boolean;
}

/** A block or a cosignature bears the true time, and would show for good that a later date is false. */
function checkNotDatedAhead(source: LogSource): void {
  const day = source.today();
  if (!isAfterTime(day, source.clock() / 1000)) return;
  throw new MemsealError(
    "clock_behind",
    `Nothing was published: the log has an entry dated ${day}, which is ahead of the clock, so readers would reject the anchor. ` +
      "Set the clock or, until that day, anchor to a folder with no witness.",
  );
}

const parseWitnesses = (given: string[] | undefined) => [...new Set(given)].map(parseWitness);

async function openDestination(options: AnchorOptions, log: SignedLog): Promise<Destination> {
  const { to = "", network, dryRun } = options;
  if (!network) return openFolder(to, log.key);
  const uploads = dryRun ? [] : (["@ardrive/turbo-sdk", "axios"] as const);
  const { openNetwork } = await loadPeer(["@solana/web3.js", ...uploads], () => import("./network/destination.js"));
  return openNetwork({ ...options, network }, log, dryRun);
}

export function anchor(host: AnchorHost, options: AnchorOptions): Promise<AnchorResult> {
  return withMemsealErrors(async () => {
    checkOptions(options);
    const { source, journal } = host;
    const { repair = false, dryRun = false, maxBundleBytes = BUNDLE_BYTES.usual, onAnchor } = options;
    function checkBodiesMayLeave(): void {
      if (host.keysAreProtected()) return;
      const message = "Ciphertext is published only from a store whose keyring has a passphrase.";
      throw new MemsealError("keys_unprotected", `${message} Run \`memseal protect-keys\` first.`);
    }
    if (options.publish === "ciphertext") checkBodiesMayLeave();
    const witnesses = parseWitnesses(options.witnesses);
    if (options.network || witnesses.length > 0) checkNotDatedAhead(source);
    const destination = await openDestination(options, signedLogOf(source));
    const run = (guard: ForkGuard): Publishing => ({
      ...{ journal, destination, guard, repair, dryRun, maxBundleBytes, witnesses, checkBodiesMayLeave },
      log: guard.log,
      publish: options.publish ?? (repair ? "ciphertext" : "receipts"),
      urls: options.network && urlsToKeep({ ...options, network: options.network }),
      onAnchor: (trip) => onAnchor?.(statusOf(trip)),
      onProgress: options.onProgress,
    });

    const { place } = destination;
    const common = { ...place, dryRun, verifierKey: source.verifierKey, notice: NOTICES[place.network] };
    if (dryRun) {
      const rehearsal = await ForkGuard.over(host, (guard) => rehearse(run(guard)));
      const planned = rehearsal.planned.map(summaryOf);
      return { ...common, ...rehearsal, anchors: [], planned, reveals: revealedBy(planned, place) };
    }
    // The head is read under the lock, since the run may have waited for another.
    const { anchored, ...tally } = await journal.exclusively(() =>
      ForkGuard.over(host, (guard) => publish(run(guard))),
    );
    const anchors = anchored.map(statusOf);
    return { ...common, ...tally, anchors, reveals: revealedBy(anchors, place) };
  });
}

export const cosignedCheckpoint = (host: JournalledLog, given: string[]): Promise<string> =>
  withMemsealErrors(() => {
    const witnesses = parseWitnesses(parse(witnessesInput, given, "witnesses"));
    checkNotDatedAhead(host.source);
    return ForkGuard.over(host, async (guard) => {
      guard.checkNoForkSeen();
      guard.checkElsewhere(witnesses.map(witnessAddress));
      return (await guard.cosigned(witnesses)).head.note;
    });
  });

async function publishTiles(guard: ForkGuard, folder: string) {
  const address = { kind: "tiles", place: folder } as const;
  checkLinksLead(folder);
  guard.checkNoForkSeen();
  guard.checkMounted(address);
  const older = headOfTiles(folder, guard.log.key);
  if (older) guard.checkExtends(address, headOf(older));
  guard.checkSeenWhole(address, older?.size ?? 0);
  guard.checkElsewhere([address]);
  const result = exportTiles(guard.log, folder);
  await guard.remember({ ...address, size: result.size });
  return result;
}

export const tiles = (host: JournalledLog, path: string) =>
  withMemsealErrors(() => ForkGuard.over(host, (guard) => publishTiles(guard, outputFolder(path))));

export const reset = (host: JournalledLog, place: string) =>
  withMemsealErrors(() => host.journal.exclusively(() => ForkGuard.over(host, (guard) => guard.reset(place))));

export const proof = (source: LogSource, entryId: string) =>
  withMemsealErrors(() => tlogProof(signedLogOf(source), entryId));

export const status = (journal: Journal): AnchorStatus[] => journal.trips().map(statusOf);
