// Which log a recovery can give back, from the sizes of its sources. Nothing here writes.
import type { ReadBack } from "../../../anchor/read-back/read-back.js";
import { MemsealError, type OptionSpeller } from "../../../base/error.js";
import type { TreeHead } from "../../ledger/checkpoint.js";
import type { DataPart } from "./data-part.js";
import type { KeyPart } from "./key-part.js";

export interface Sources extends ReadBack {
  keys: KeyPart;
  data?: DataPart;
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
  const { size, root } = (anchor && anchor.size > (data?.size ?? 0) ? anchor : data) ?? keys;
  return { size, root };
}

/** Each sign that the log may have gone on in ways that no source shows. A key part shows all that it outlasted. */
export function blindSpotsOf(sources: Sources): string[] {
  const known = Math.max(reachOf(sources), sources.keys.size);
  return [
    ...sources.unread.map(({ note, why }) => `What was published at ${note.place} could not be read (${why}).`),
    ...sources.anchors
      .filter(({ size }) => size > known)
      .map(({ at, size }) => `The anchors at ${at.place} count ${size - known} later entries, and do not hold them.`),
  ];
}

export const MAY_COME_BACK =
  "Records that were erased, corrected or rejected after the backup may come back, and later legal holds and slashes may be lifted.";

/** To go on from behind a checkpoint that the same keys have signed would be to fork. */
function whyNewLog(sources: Sources): string | undefined {
  const reach = reachOf(sources);
  const ahead = Object.entries({ "key part": sources.keys.size, "newest anchor": newestAnchor(sources)?.size ?? 0 });
  const [what, size] = ahead.find(([, signed]) => signed > reach) ?? [];
  return what && `The ${what} signs ${size} entries and only ${reach} can be recovered, so the same log cannot go on.`;
}

/** Refuses once, with all the choices that are still the caller's to make. */
export function checkChoices(sources: Sources, { asNew, acceptOlder }: Choices): void {
  const newLog = asNew ? undefined : whyNewLog(sources);
  const blindSpots = acceptOlder ? [] : blindSpotsOf(sources);
  if (blindSpots.length === 0 && !newLog) return;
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
