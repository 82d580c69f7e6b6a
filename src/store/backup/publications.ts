// What a backup says of where the log has been published, and the journal that a recovery makes of it.
import type { Manifest, Place, PlaceNote, Progress } from "../../../anchor/journal.js";
import { rememberedPlaces } from "../../../anchor/places.js";
import { StoreJournal } from "../journal.js";
import { type Ranges, rangesOf, seqsIn } from "../lost.js";
import type { Store } from "../store.js";
import type { Sources } from "./plan.js";

export interface Publications {
  places: PlaceNote[];
  /** For each destination that ciphertext may have gone to: its last bundle, and all the bodies that went. */
  ciphertext: { last: Place & Manifest; bodies: Ranges }[];
}

/** An anchor that a recovery read. `position` is its place in its destination's history. */
export interface ReadAnchor {
  anchor: Place & Manifest & Progress;
  position: number;
  bodies: number[];
}

export function publicationsOf(store: Store): Publications {
  const journal = new StoreJournal(store);
  const sent = journal.trips().filter(({ state, bodies }) => state !== "prepared" && bodies > 0);
  const lastTrips = new Map(sent.map((trip) => [trip.destination, trip]));
  const ciphertext = [...lastTrips.values()].map((trip) => {
    const { id: _, state: __, bodies: ___, ...last } = trip;
    const seqs = sent.flatMap((one) => (one.destination === last.destination ? journal.bodiesOf(one) : []));
    return { last, bodies: rangesOf([...new Set(seqs)].sort((a, b) => a - b)) };
  });
  return { places: rememberedPlaces(journal), ciphertext };
}

/** `restored` is how many entries came back. Call on a staged store, since it makes many writes. */
export async function rebuildJournal(
  store: Store,
  sources: Sources,
  read: ReadAnchor[],
  restored: number,
): Promise<void> {
  const journal = new StoreJournal(store);
  const isSameLog = store.keyring.store === sources.keys.keyring.store;
  // A new log has no anchors. Its records still have their keys, though, so their ciphertext is out as before.
  for (const { anchor, bodies } of read.toSorted((a, b) => a.position - b.position)) {
    if (isSameLog) await journal.adopt(anchor, bodies);
    else if (bodies.length > 0) await journal.adopt({ ...anchor, state: "abandoned", transaction: undefined }, bodies);
  }
  for (const { last, bodies } of sources.keys.publications?.ciphertext ?? []) {
    const seen = new Set(read.flatMap((one) => (one.anchor.destination === last.destination ? one.bodies : [])));
    const unseen = seqsIn(bodies).filter((seq) => seq < restored && !seen.has(seq));
    if (unseen.length === 0) continue;
    await journal.adopt({ ...last, leaves: unseen.length, state: "abandoned", transaction: undefined }, unseen);
  }
  if (!isSameLog) return;
  await journal.noteRecovery();
  for (const { at } of sources.anchors) await journal.note(at);
  const witnesses = sources.keys.publications?.places.filter(({ kind }) => kind === "witness") ?? [];
  for (const note of [...sources.unread.map((unread) => unread.note), ...witnesses])
    await journal.note({ ...note, isUnread: true });
}
