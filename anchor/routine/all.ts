// `l3 --all`: every remembered destination, as it was last given. Only a fork at one stops the others.
import type { MemsealError } from "../../base/error.js";
import { couldNotCheck, failureOf } from "../errors.js";
import { outputFolder } from "../folder.js";
import { ForkGuard } from "../fork-guard.js";
import { leastOf, type PlaceNote } from "../journal.js";
import type { AnchorAllOptions } from "../options.js";
import { destinationsOf, holdsLog, isOnDisk, type PlaceAddress } from "../places.js";
import {
  type AnchorHost,
  type AnchorResult,
  anchorAt,
  cosignBy,
  lookAtTiles,
  mostPublishedBy,
  openDestination,
  publishTiles,
} from "../publish/one-place.js";
import { compareWithLog } from "../publish/reconcile.js";
import { parseAuthorities } from "../time/authority.js";
import { leaveBesideBundles } from "../time/beside.js";
import { stamp, type TimestampOutcome } from "../time/stamping.js";
import { parseWitnesses } from "../witness.js";
import { noDestination, optionsAt, witnessNamed } from "./remembered.js";

/** What came of one destination. */
export interface AnchorOutcome extends PlaceAddress, Pick<TimestampOutcome, "timestamp" | "warning"> {
  ok: boolean;
  /** How many entries it now anchors; in a dry run, how many it would. */
  size?: number;
  /** For a folder or a network. */
  result?: AnchorResult;
  error?: MemsealError;
}

export interface AnchorAllResult {
  /** False if any destination failed. */
  ok: boolean;
  dryRun: boolean;
  destinations: AnchorOutcome[];
}

const isWitness = ({ kind }: PlaceAddress) => kind === "witness";
const isNetwork = (place: PlaceAddress) => !isOnDisk(place) && holdsLog(place);

/** Every run looks at all the folders by itself. A network is seen only by a run that asks it. */
function lookForFork(host: AnchorHost, note: PlaceNote): Promise<unknown> {
  const { journal } = host;
  return ForkGuard.over(host, async (guard) => {
    const destination = await openDestination({ ...optionsAt(journal, note), dryRun: true }, guard.log);
    return compareWithLog({ journal, destination, guard, repair: false });
  });
}

/** Its settings are those of the folder that it was, and not of one that a link now leads to. */
function checkNotMoved({ place }: PlaceNote): void {
  const now = outputFolder(place);
  if (now === place) return;
  const message = `${place} now leads to ${now}. Anchor there by name, and run \`memseal l3 reset ${place}\`.`;
  throw couldNotCheck("destination_missing", message);
}

async function publishTo(host: AnchorHost, note: PlaceNote, options: AnchorAllOptions, witnesses: PlaceAddress[]) {
  const { all: _, tsa: __, ...shared } = options;
  if (isOnDisk(note)) checkNotMoved(note);
  if (note.kind === "witness") {
    const witness = parseWitnesses([witnessNamed(host.journal, note.place)]);
    return { size: options.dryRun ? host.source.size() : (await cosignBy(host, witness, witnesses)).head.size };
  }
  if (note.kind === "tiles") {
    if (!options.dryRun) return { size: (await publishTiles(host, note.place, options.heartbeat)).size };
    await ForkGuard.over(host, async (guard) => lookAtTiles(guard, note.place));
    return { size: host.source.size() };
  }
  const remembered = optionsAt(host.journal, note);
  const publish = leastOf(remembered.publish ?? "receipts", mostPublishedBy(host));
  const result = await anchorAt(host, { ...remembered, publish, ...shared }, { isOneOfAll: true });
  return { size: result.size, result };
}

/** Unless it is a dry run, call under `journal.exclusively`. */
export async function anchorAll(host: AnchorHost, options: AnchorAllOptions): Promise<AnchorAllResult> {
  await ForkGuard.over(host, async (guard) => guard.checkNoForkSeen());
  const remembered = destinationsOf(host.journal);
  const named = parseAuthorities(options.tsa);
  if (remembered.length + named.length === 0) throw noDestination();
  const places = remembered.filter(({ kind }) => kind !== "tsa");
  const unnamed = remembered.filter(({ kind, place }) => kind === "tsa" && !named.some((one) => one.place === place));

  const outcomes = new Map<PlaceNote, AnchorOutcome>();
  async function unlessFailed(note: PlaceNote, step: () => Promise<unknown>): Promise<void> {
    try {
      if (!outcomes.has(note)) await step();
    } catch (cause) {
      const error = failureOf(cause);
      if (error.code === "would_fork") throw error;
      outcomes.set(note, { kind: note.kind, place: note.place, ok: false, error });
    }
  }

  // Networks and witnesses may know of a fork, so they are asked before any bundle leaves.
  for (const note of places.filter(isNetwork)) await unlessFailed(note, () => lookForFork(host, note));
  const witnesses = places.filter(isWitness);
  const publishAt = (note: PlaceNote) =>
    unlessFailed(note, async () => {
      const done = await publishTo(host, note, options, witnesses);
      outcomes.set(note, { kind: note.kind, place: note.place, ok: true, ...done });
    });
  for (const note of [...witnesses, ...places.filter(isOnDisk)]) await publishAt(note);

  // After the folders, whose checkpoints the tokens are over, and before the networks, which may take minutes.
  const folders = places.filter((note) => note.kind === "folder" && outcomes.get(note)?.ok);
  const sizes = folders.length > 0 ? folders.flatMap((note) => outcomes.get(note)?.size ?? []) : [host.source.size()];
  const stamps: AnchorOutcome[] = [];
  for (const authority of [...unnamed, ...named]) stamps.push(await stamp(host, authority, sizes, options));
  for (const note of stamps.some(({ timestamp }) => timestamp) ? folders : []) {
    try {
      leaveBesideBundles(host.journal, note.place);
    } catch (cause) {
      outcomes.set(note, { kind: note.kind, place: note.place, ok: false, error: failureOf(cause) });
    }
  }

  for (const note of places.filter(isNetwork)) await publishAt(note);
  const destinations = [...places.flatMap((note) => outcomes.get(note) ?? []), ...stamps];
  return { ok: destinations.every(({ ok }) => ok), dryRun: options.dryRun === true, destinations };
}
