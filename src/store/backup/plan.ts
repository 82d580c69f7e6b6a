// Which log a recovery can give back, from the sizes of its sources. Nothing here writes.

import type { ReadBack } from "../../../anchor/read-back/read-back.js";
import { MemsealError, type OptionSpeller } from "../../../base/error.js";
import type { TreeHead } from "../../ledger/checkpoint.js";
import type { CatalogReader } from "../catalog/catalog.js";
import type { Pinned } from "../pin.js";
import { extendsPin, whatWasSeen } from "../pin.js";
import type { DataPart } from "./data-part.js";
import type { KeyPart } from "./key-part.js";

export interface Sources extends ReadBack {
  keys: KeyPart;
  data?: DataPart;
  /** How far this machine has seen the log go. */
  pins?: Pinned[];
  /** A thief may have made the later anchors, so a new log cites only what the owner's own backup holds. */
  afterTheft?: boolean;
}

/** The sources' log once it has been read, and its root at the size of each pin. */
export interface ReadLog {
  catalog: CatalogReader;
  roots: ReadonlyMap<number, string | undefined>;
}

export interface Choices {
  asNew?: boolean;
  acceptOlder?: boolean;
}

/** How many entries the sources hold between them. */
export const reachOf = ({ data, anchors }: Sources) =>
  Math.max(data?.size ?? 0, ...anchors.map(({ entries }) => entries));

const newestAnchor = ({ anchors }: Sources) => anchors.toSorted((a, b) => a.size - b.size).at(-1);

/** The checkpoint that a new log cites. */
export function citedHead(sources: Sources): TreeHead {
  const [{ keys, data }, anchor] = [sources, newestAnchor(sources)];
  const later = sources.afterTheft ? keys : anchor;
  const { size, root } = (later && later.size > (data?.size ?? 0) ? later : data) ?? keys;
  return { size, root };
}

/**
 * The furthest pin that has seen more than the sources show or, once their `log` has been read, a later entry that is not
 * in it. An earlier one is of a copy that was given up, such as a trial of a backup.
 */
function pinBeyond(sources: Sources, known: number, log?: ReadLog): Pinned | undefined {
  const [reach, { keys }] = [reachOf(sources), sources];
  function wentAnotherWay(pin: Pinned): boolean {
    if (!log || pin.size > reach) return false;
    if (!pin.hasCredential) return !extendsPin(log.catalog, pin) && pin.at >= log.catalog.timeOf(reach - 1);
    // Its thief can repeat any entry, and give any date to those that follow the key part.
    const isInIt = keys.checkpoints.openCheckpoint(pin.checkpoint)?.root === log.roots.get(pin.size);
    return !isInIt && pin.at >= log.catalog.timeOf(Math.min(reach, keys.size) - 1);
  }
  return sources.pins?.filter((pin) => pin.size > known || wentAnotherWay(pin)).sort((a, b) => b.size - a.size)[0];
}

/** Each sign that the log may have gone on in ways that no source shows. A key part shows all that it outlasted. */
export function blindSpotsOf(sources: Sources, log?: ReadLog): string[] {
  const known = Math.max(reachOf(sources), sources.keys.size);
  const pin = pinBeyond(sources, known, log);
  const seen = (pinned: Pinned) =>
    `The log went ${pinned.size > known ? "further" : "another way"} than the ${known} entries that these sources show: this machine has seen ${pinned.path} with ${whatWasSeen(pinned)}.`;
  return [
    ...(pin ? [seen(pin)] : []),
    ...sources.unread.map(({ note, why }) => `What was published at ${note.place} could not be read (${why}).`),
    ...sources.anchors
      .filter(({ size }) => size > known)
      .map(({ at, size }) => `The anchors at ${at.place} count ${size - known} later entries, and do not hold them.`),
  ];
}

export const MAY_COME_BACK =
  "Records that were erased, corrected or rejected after the backup may come back, and later legal holds and slashes may be lifted.";

/** To go on from behind a checkpoint that the same keys have signed would be to fork. */
export function whyNewLog(sources: Sources): string | undefined {
  const reach = reachOf(sources);
  const ahead = Object.entries({ "key part": sources.keys.size, "newest anchor": newestAnchor(sources)?.size ?? 0 });
  const [what, size] = ahead.find(([, signed]) => signed > reach) ?? [];
  return what && `The ${what} signs ${size} entries and only ${reach} can be recovered, so the same log cannot go on.`;
}

/**
 * Refuses once, with all the choices that are still the caller's to make. Pins alone refuse only when the sources' `log`
 * is given, so that nobody is told to accept a backup that then turns out to be damaged.
 */
export function checkChoices(sources: Sources, { asNew, acceptOlder }: Choices, log?: ReadLog): void {
  const newLog = asNew ? undefined : whyNewLog(sources);
  const blindSpots = acceptOlder ? [] : blindSpotsOf(sources, log);
  const decisive = log || acceptOlder ? blindSpots : blindSpotsOf({ ...sources, pins: [] });
  if (decisive.length === 0 && !newLog) return;
  const causes = [newLog, ...blindSpots, blindSpots.length > 0 && MAY_COME_BACK].filter(Boolean).join(" ");
  const cure = (option: OptionSpeller) => {
    const better =
      blindSpots.length > 0 && sources.unread.length > 0
        ? `Mount the anchors' disk, say where they are with ${option("anchors")}`
        : "Give newer data";
    const choices = [
      blindSpots.length > 0 && `${option("acceptOlder", true)} to recover without what came later`,
      newLog && `${option("asNew", true)} to begin a new log that cites this one`,
    ];
    return `${better}, or give ${choices.filter(Boolean).join(" and ")}.`;
  };
  throw new MemsealError(newLog ? "needs_as_new" : "needs_accept_older", (option) => `${causes} ${cure(option)}`);
}
