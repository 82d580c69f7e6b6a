// The journal that a recovery makes of its anchors, and of what the backup says was published.

import {
  leastOf,
  type Manifest,
  type Place,
  type PlaceNote,
  type Timestamp,
  type TripProgress,
} from "../../../anchor/journal.js";
import { isAt, modeShownBy, tripsAt } from "../../../anchor/places.js";
import { isAfterTime } from "../../../verify/core/dates.js";
import { seqsIn } from "../lost.js";
import { custodyOf } from "../parts.js";
import { loggedStatements } from "../succession.js";
import type { Writer } from "../writer.js";
import type { Sources } from "./plan.js";

/** An anchor that a recovery read. `position` is its place in its destination's history. */
export interface ReadAnchor {
  anchor: Place & Manifest & TripProgress;
  position: number;
  bodies: number[];
}

/** The owner may have chosen to reveal less since the backup. Then the anchors that were made since show it. */
function settingsAfter(store: Writer, backedUp: PlaceNote | undefined): PlaceNote["settings"] {
  if (!backedUp?.settings) return undefined;
  const { settings } = backedUp;
  const since = tripsAt(store.outside.journal.trips(), backedUp).filter(
    ({ state, size }) => state === "anchored" && size > backedUp.size,
  );
  return { ...settings, publish: leastOf(settings.publish, modeShownBy(since) ?? settings.publish) };
}

/** `restored` is how many entries came back. Call on a staged store, since it makes many writes. */
export function rebuildJournal(store: Writer, sources: Sources, read: ReadAnchor[], restored: number): void {
  const { journal } = store.outside;
  const isSameLog = custodyOf(store).keyring.store === sources.keys.keyring.store;
  // A new log has no anchors. Its records still have their keys, though, so their ciphertext is out as before.
  for (const { anchor, bodies } of read.toSorted((a, b) => a.position - b.position)) {
    if (isSameLog) journal.adopt(anchor, bodies);
    else if (bodies.length > 0) journal.adopt({ ...anchor, state: "abandoned", transaction: undefined }, bodies);
  }
  for (const { last, bodies } of sources.keys.publications?.ciphertext ?? []) {
    const seen = new Set(read.flatMap((one) => (one.anchor.destination === last.destination ? one.bodies : [])));
    const unseen = seqsIn(bodies).filter((seq) => seq < restored && !seen.has(seq));
    if (unseen.length === 0) continue;
    journal.adopt({ ...last, leaves: unseen.length, state: "abandoned", transaction: undefined }, unseen);
  }
  for (const statement of loggedStatements(store)) journal.announce({ statement, folders: [] });
  if (!isSameLog) return;
  journal.noteRecovery();
  const backedUp = sources.keys.publications?.places ?? [];
  for (const { at } of sources.anchors)
    journal.note({ ...at, settings: settingsAfter(store, backedUp.find(isAt(at))) });
  const witnesses = backedUp.filter(({ kind }) => kind === "witness");
  for (const note of [...sources.unread.map((unread) => unread.note), ...witnesses])
    journal.note({ ...note, settings: undefined, isUnread: true });
  // An authority knows nothing that could be ahead of the log.
  for (const note of backedUp.filter(({ kind }) => kind === "tsa"))
    journal.note({ ...note, size: Math.min(note.size, restored) });
  journal.keepTimestamps(timestampsOf(store, sources, restored));
}

/** Those of the backup, and the later ones that lay beside bundles, as far as they are true of what came back. */
function timestampsOf({ log }: Writer, { keys, anchors }: Sources, restored: number): Timestamp[] {
  const isOfLog = ({ size, logRoot, time }: Timestamp) =>
    size <= restored && log.root(size) === logRoot && !isAfterTime(log.entry(size - 1).day, time);
  return [keys, ...anchors].flatMap(({ timestamps = [] }) => timestamps).filter(isOfLog);
}
