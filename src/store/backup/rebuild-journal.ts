// The journal that a recovery makes of its anchors, and of what the backup says was published.

import type { Manifest, Place, TripProgress } from "../../../anchor/journal.js";
import { seqsIn } from "../lost.js";
import { custodyOf } from "../parts.js";
import type { Writer } from "../writer.js";
import type { Sources } from "./plan.js";

/** An anchor that a recovery read. `position` is its place in its destination's history. */
export interface ReadAnchor {
  anchor: Place & Manifest & TripProgress;
  position: number;
  bodies: number[];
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
  if (!isSameLog) return;
  journal.noteRecovery();
  for (const { at } of sources.anchors) journal.note(at);
  const witnesses = sources.keys.publications?.places.filter(({ kind }) => kind === "witness") ?? [];
  for (const note of [...sources.unread.map((unread) => unread.note), ...witnesses])
    journal.note({ ...note, isUnread: true });
}
