// All that can be done with a log and its journal. `memory.l3` passes its calls here.

import { MemsealError } from "../base/error.js";
import { loadPeer } from "../base/optional-peer.js";
import { isAfterTime } from "../verify/core/dates.js";
import { openCheckpoint, parseVerifierKey } from "../verify/core/note.js";
import { BUNDLE_BYTES } from "./backlog.js";
import type { SignedLog } from "./bundle.js";
import type { Cost, Destination } from "./destination.js";
import { withMemsealErrors } from "./errors.js";
import { checkLinksLead, FolderDestination, outputFolder } from "./folder.js";
import { ForkGuard, witnessAddress } from "./fork-guard.js";
import { hex } from "./hash.js";
import type { Journal, Place, PublishMode } from "./journal.js";
import { type AnchorOptions, checkOptions } from "./options.js";
import { urlsToKeep } from "./places.js";
import { publish, type Run, rehearse } from "./publish.js";
import type { LogSource } from "./source.js";
import { type AnchorStatus, type BundleSummary, statusOf, summaryOf } from "./status.js";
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

export interface AnchorHost {
  source: LogSource;
  journal: Journal;
  keysAreProtected(): boolean;
}

const NOTICES: Record<Place["network"], string> = {
  folder: "A folder proves history only as far as it is out of your hands. Copy it to a place that you cannot rewrite.",
  localnet: "A localnet is for testing. It proves nothing, and its anchors end with it.",
  devnet:
    "Devnet may be reset, and its upload sandbox keeps bundles for about three days. It is for trying things out.",
  mainnet: "These anchors and bundles are public, and cannot be taken back.",
};

function revealedBy(bundles: BundleSummary[], place: Place): string[] {
  const total = (field: "entries" | "bodies" | "forgets") => bundles.reduce((sum, bundle) => sum + bundle[field], 0);
  if (bundles.length === 0) return [];
  return [
    "The log's size and root hash, today's date, and the store's public key.",
    total("entries") > 0 &&
      `${total("entries").toLocaleString("en")} receipts, ${total("forgets").toLocaleString("en")} of them tombstones: each one's day, type, status and ` +
        "random id, its links to others, and which were erased together. No word or name.",
    total("bodies") > 0 &&
      `${total("bodies").toLocaleString("en")} encrypted bodies, and their lengths to 64 bytes. Forgetting destroys their keys, and ` +
        "cannot call back the ciphertext.",
    place.network !== "folder" && "The time of each anchor, and the address of each wallet that pays.",
  ].filter((line) => line !== false);
}

function signedLogOf(source: LogSource): SignedLog {
  const key = parseVerifierKey(source.verifierKey);
  return { source, key, head: openCheckpoint(source.latestCheckpoint(), key) };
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

type Published = Pick<AnchorHost, "source" | "journal">;

/** Gives `work` the log as it is now, and a guard over it. */
function guarded<T>(
  { source, journal }: Published,
  work: (guard: ForkGuard, log: SignedLog) => Promise<T>,
): Promise<T> {
  const log = signedLogOf(source);
  return ForkGuard.over(log, journal, (guard) => work(guard, log));
}

async function openDestination(options: AnchorOptions, log: SignedLog): Promise<Destination> {
  const { to = "", network, dryRun } = options;
  if (!network) return new FolderDestination(to, log.key);
  const uploads = dryRun ? [] : (["@ardrive/turbo-sdk", "axios"] as const);
  const { openNetwork } = await loadPeer(["@solana/web3.js", ...uploads], () => import("./network/destination.js"));
  return openNetwork({ ...options, network }, log, { dryRun });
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
    const mode: PublishMode = options.publish ?? (repair ? "ciphertext" : "receipts");
    const witnesses = [...new Set(options.witnesses)].map(parseWitness);
    if (options.network || witnesses.length > 0) checkNotDatedAhead(source);
    const destination = await openDestination(options, signedLogOf(source));
    const run = (guard: ForkGuard, log: SignedLog): Run => ({
      ...{ journal, destination, publish: mode, repair, maxBundleBytes, witnesses, checkBodiesMayLeave },
      log,
      guard,
      urls: options.network && urlsToKeep({ ...options, network: options.network }),
      onAnchor: (trip) => onAnchor?.(statusOf(trip)),
      onProgress: options.onProgress,
    });

    const place = { network: destination.network, destination: destination.destination };
    const common = { ...place, dryRun, verifierKey: source.verifierKey, notice: NOTICES[place.network] };
    if (dryRun) {
      const rehearsal = await guarded(host, (guard, log) => rehearse(run(guard, log)));
      const planned = rehearsal.planned.map(summaryOf);
      return { ...common, ...rehearsal, anchors: [], planned, reveals: revealedBy(planned, place) };
    }
    // The head is read under the lock, since the run may have waited for another.
    const { anchored, ...outcome } = await journal.exclusively(() =>
      guarded(host, (guard, log) => publish(run(guard, log))),
    );
    const anchors = anchored.map(statusOf);
    return { ...common, ...outcome, anchors, reveals: revealedBy(anchors, place) };
  });
}

export const cosignedCheckpoint = (host: Published, witnesses: string[]): Promise<string> =>
  withMemsealErrors(async () => {
    const parsed = [...new Set(witnesses)].map(parseWitness);
    checkNotDatedAhead(host.source);
    return guarded(host, async (guard, log) => {
      guard.checkNoForkSeen();
      guard.checkElsewhere(parsed.map(witnessAddress));
      return (await guard.cosigned(log, parsed)).head.note;
    });
  });

export const tiles = (host: Published, path: string) =>
  withMemsealErrors(() =>
    guarded(host, async (guard, log) => {
      const folder = outputFolder(path);
      const address = { kind: "tiles", place: folder } as const;
      checkLinksLead(folder);
      guard.checkNoForkSeen();
      guard.checkMounted(address);
      const older = headOfTiles(folder, log.key);
      if (older) guard.checkExtends(address, { size: older.size, logRoot: hex(older.root) });
      guard.checkSeenWhole(address, older?.size ?? 0);
      guard.checkElsewhere([address]);
      const result = exportTiles(log, folder);
      await guard.remember({ ...address, size: result.size });
      return result;
    }),
  );

export const reset = (host: Published, place: string) =>
  withMemsealErrors(() => host.journal.exclusively(() => guarded(host, (guard) => guard.reset(place))));

export const proof = (source: LogSource, entryId: string) =>
  withMemsealErrors(() => tlogProof(signedLogOf(source), entryId));

export const status = (journal: Journal): AnchorStatus[] => journal.trips().map(statusOf);
