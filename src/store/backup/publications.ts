// What a backup says of where the log has been published.

import type { Manifest, Place, PlaceNote } from "../../../anchor/journal.js";
import { rememberedPlaces } from "../../../anchor/places.js";
import { type Ranges, rangesOf } from "../lost.js";
import type { Reader } from "../reader.js";

export interface Publications {
  places: PlaceNote[];
  /** For each destination that ciphertext may have gone to: its last bundle, and all the bodies that went. */
  ciphertext: { last: Place & Manifest; bodies: Ranges }[];
}

export function publicationsOf({ outside: { journal } }: Reader): Publications {
  const sent = journal.trips().filter(({ state, bodies }) => state !== "prepared" && bodies > 0);
  const lastTrips = new Map(sent.map((trip) => [trip.destination, trip]));
  const ciphertext = [...lastTrips.values()].map((trip) => {
    const { id: _, state: __, bodies: ___, ...last } = trip;
    const seqs = sent.flatMap((one) => (one.destination === last.destination ? journal.bodiesOf(one) : []));
    return { last, bodies: rangesOf([...new Set(seqs)].sort((a, b) => a - b)) };
  });
  return { places: rememberedPlaces(journal), ciphertext };
}
