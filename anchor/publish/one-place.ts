// Publishing to one destination: a folder, a network, tiles or witnesses.
import { MemsealError } from "../../base/error.js";
import { loadPeer } from "../../base/optional-peer.js";
import { isAfterTime } from "../../verify/core/dates.js";
import type { Cost, Destination } from "../destination.js";
import { failureOf } from "../errors.js";
import { checkLinksLead, openFolder, outputFolder } from "../folder.js";
import { ForkGuard, type JournalledLog } from "../fork-guard.js";
import type { Journal, Place, PlaceSettings, PublishMode } from "../journal.js";
import type { AnchorOptions } from "../options.js";
import { isAt, type PlaceAddress, rememberedPlaces, urlsToKeep } from "../places.js";
import { type WalletOutlook, walletOutlook, walletWarnings } from "../routine/costs.js";
import { networkSettingsOf, withUrlsRead } from "../settings.js";
import { headOf, type LogSource, type SignedLog, signedLogOf } from "../source.js";
import { type AnchorStatus, type BundleSummary, NOTICES, revealedBy, statusOf, summaryOf } from "../status.js";
import { leaveBesideTiles, leaveInFolder, leaveInFormerFolders, statementsToPublish } from "../succession.js";
import { exportTiles, headOfTiles } from "../tiles.js";
import { leaveBesideBundles } from "../time/beside.js";
import { type TimestampOutcome, takeOverTimestamps } from "../time/stamping.js";
import { parseWitnesses, type Witness, witnessAddress } from "../witness.js";
import { BUNDLE_BYTES } from "./backlog.js";
import { type Publishing, publish, rehearse } from "./run.js";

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
  /** On a network, what the wallet holds and how long that will last. */
  wallet?: WalletOutlook;
  /** With `tsa`, what came of each authority. One that failed has an `error`, which `warnings` repeats. */
  timestamps?: TimestampOutcome[];
  warnings: string[];
}

export interface AnchorHost extends JournalledLog {
  keysAreProtected(): boolean;
}

/** A credential cannot know which bodies may leave. */
export const mostPublishedBy = (host: AnchorHost): PublishMode => (host.byCredential ? "receipts" : "ciphertext");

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

export async function openDestination(options: AnchorOptions, log: SignedLog): Promise<Destination> {
  const { to = "", network, dryRun } = options;
  if (!network) return openFolder(to, log.key);
  const uploads = dryRun ? [] : (["@ardrive/turbo-sdk", "axios"] as const);
  const { openNetwork } = await loadPeer(["@solana/web3.js", ...uploads], () => import("../network/destination.js"));
  return openNetwork(withUrlsRead({ ...options, network }), log, dryRun);
}

function settingsOf(options: AnchorOptions, witnesses: Witness[]): PlaceSettings {
  const { network, publish = "receipts", maxBundleBytes } = options;
  const names = witnesses.map(({ key }) => key.name);
  return { publish, maxBundleBytes, witnesses: names, ...(network && networkSettingsOf({ ...options, network })) };
}

/** A witness's key and URL are kept once, in its own note. */
async function noteWitnesses(guard: ForkGuard, journal: Journal, witnesses: Witness[]): Promise<void> {
  for (const witness of witnesses) {
    const address = witnessAddress(witness);
    const { size = 0, isUnread } = journal.notes().find(isAt(address)) ?? {};
    await guard.remember({ ...address, size, witness: witness.kept, isUnread });
  }
}

async function run(
  host: AnchorHost,
  options: AnchorOptions,
  witnesses: Witness[],
  destination: Destination,
  isNamed: boolean,
): Promise<AnchorResult> {
  const { source, journal } = host;
  const { network, repair = false, dryRun = false, heartbeat = false, onAnchor, onProgress } = options;
  const publishing = (guard: ForkGuard): Publishing => ({
    ...{ journal, destination, guard, repair, dryRun, heartbeat, witnesses, onProgress },
    log: guard.log,
    publish: options.publish ?? (repair ? mostPublishedBy(host) : "receipts"),
    maxBundleBytes: options.maxBundleBytes ?? BUNDLE_BYTES.usual,
    checkBodiesMayLeave: () => checkBodiesMayLeave(host),
    onAnchor: (trip) => onAnchor?.(statusOf(trip)),
    async remember(address) {
      // A repair's mode is only a limit, and says nothing of later runs.
      const settings = repair ? journal.notes().find(isAt(address))?.settings : settingsOf(options, witnesses);
      const urls = network && urlsToKeep(withUrlsRead({ ...options, network }));
      await noteWitnesses(guard, journal, witnesses);
      // From here on, its trips say how far it has come.
      await guard.remember({ ...address, size: 0, urls, settings }, isNamed && !repair);
    },
  });

  const { place } = destination;
  const common = { ...place, dryRun, verifierKey: source.verifierKey, notice: NOTICES[place.network] };
  async function funds() {
    const wallet = await walletOutlook(destination, host);
    return { wallet, warnings: walletWarnings(wallet) };
  }
  if (dryRun) {
    const rehearsal = await ForkGuard.over(host, (guard) => rehearse(publishing(guard)));
    const planned = rehearsal.planned.map(summaryOf);
    return { ...common, ...rehearsal, anchors: [], planned, reveals: revealedBy(planned, place), ...(await funds()) };
  }
  const { anchored, ...tally } = await ForkGuard.over(host, (guard) => publish(publishing(guard)));
  const anchors = anchored.map(statusOf);
  // After the anchors, so that whoever follows a succession finds a log.
  const announcements = journal.announcements();
  leaveInFormerFolders(announcements);
  const statements = tally.size > 0 ? statementsToPublish(announcements) : [];
  if (destination.announce) await destination.announce(statements);
  else leaveInFolder(place.destination, statements);
  await takeOverTimestamps(host);
  if (!network) leaveBesideBundles(journal, place.destination);
  return { ...common, ...tally, anchors, reveals: revealedBy(anchors, place), ...(await funds()) };
}

function checkBodiesMayLeave(host: AnchorHost): void {
  if (host.byCredential) {
    const message = "An anchoring credential publishes checkpoints and receipts. Ciphertext needs the store's secret.";
    throw new MemsealError("credential_limited", message);
  }
  if (host.keysAreProtected()) return;
  const message = "Ciphertext is published only from a store whose keyring has a passphrase.";
  throw new MemsealError("keys_unprotected", `${message} Run \`memseal protect-keys\` first.`);
}

/** An owner who asked for less, or for their own node, has said so even if that run could not get through. */
async function noteSettingsOfFailed(host: AnchorHost, options: AnchorOptions, witnesses: Witness[]): Promise<void> {
  const { journal } = host;
  const { to = "", network } = options;
  const address: PlaceAddress = { kind: network ?? "folder", place: network ?? outputFolder(to) };
  const note = journal.notes().find(isAt(address)) ?? rememberedPlaces(journal).find(isAt(address));
  if (!note || note.isReset) return;
  await ForkGuard.over(host, async (guard) => {
    await noteWitnesses(guard, journal, witnesses);
    await guard.remember({ ...note, settings: settingsOf(options, witnesses) }, true);
  });
}

/** To a folder or a network. The head is read under the lock, since the run may have waited for another. */
export async function anchorAt(
  host: AnchorHost,
  options: AnchorOptions,
  { isOneOfAll = false } = {},
): Promise<AnchorResult> {
  if (options.publish === "ciphertext") checkBodiesMayLeave(host);
  const witnesses = parseWitnesses(options.witnesses);
  const inTurn = <T>(work: () => Promise<T>) =>
    isOneOfAll || options.dryRun ? work() : host.journal.exclusively(work);
  try {
    if (options.network || witnesses.length > 0) checkNotDatedAhead(host.source);
    const destination = await openDestination(options, signedLogOf(host.source));
    return await inTurn(() => run(host, options, witnesses, destination, !isOneOfAll));
  } catch (error) {
    const wasMeant = !isOneOfAll && !options.dryRun && !options.repair && failureOf(error).kind !== "input";
    if (wasMeant) await inTurn(() => noteSettingsOfFailed(host, options, witnesses)).catch(() => {});
    throw error;
  }
}

/** `others` are witnesses that the same run will ask. */
export function cosignBy(host: JournalledLog, witnesses: Witness[], others: PlaceAddress[] = []): Promise<SignedLog> {
  checkNotDatedAhead(host.source);
  return ForkGuard.over(host, (guard) => {
    guard.checkNoForkSeen();
    guard.checkElsewhere([...witnesses.map(witnessAddress), ...others]);
    return guard.cosigned(witnesses);
  });
}

/** The size of a folder's tiles. It refuses if publishing there could fork the log, there or elsewhere. */
export function lookAtTiles(guard: ForkGuard, folder: string): number {
  const address = { kind: "tiles", place: folder } as const;
  checkLinksLead(folder);
  guard.checkNoForkSeen();
  guard.checkMounted(address);
  const older = headOfTiles(folder, guard.log.key);
  if (older) guard.checkExtends(address, headOf(older));
  guard.checkSeenWhole(address, older?.size ?? 0);
  guard.checkElsewhere([address]);
  return older?.size ?? 0;
}

export const publishTiles = (host: JournalledLog, folder: string, heartbeat = false) =>
  ForkGuard.over(host, async (guard) => {
    lookAtTiles(guard, folder);
    const result = exportTiles(guard.log, folder, heartbeat);
    leaveBesideTiles(folder, statementsToPublish(host.journal.announcements()));
    await guard.remember({ kind: "tiles", place: folder, size: result.size });
    return result;
  });
