// What may be left of erased records outside the store: copies of their keys, and published ciphertext.

import { entryOf, tally } from "../../base/maps.js";
import type { OpenedExcerpt } from "../../verify/documents/excerpt.js";
import type { Report, ShownRequest, StatedRequest } from "../../verify/documents/formats.js";
import { wasLeftElsewhere } from "../../verify/documents/remains.js";
import type { Unshut } from "../../verify/documents/version-2.js";
import { dayOf } from "../ledger/entry.js";
import type { Body } from "../store/bodies.js";
import { lastKeyPart } from "../store/keys/key-history.js";
import { trackedKeyParts } from "../store/keys/key-parts.js";
import { shuttingOf } from "../store/keys/shut.js";
import { countIn, isIn, type Ranges, unionOf } from "../store/lost.js";
import type { Reader } from "../store/reader.js";

export const METHOD =
  "Each record and each name is encrypted under its own AES-256-GCM key. An erasure overwrites those keys in place, " +
  "deletes the ciphertext, rewrites the search index without them, and replaces every key that protected them.";

export interface DisclosureEvent extends Body {
  record: string;
  /** The id of the record that says to whom, and why. */
  note?: string;
}

type Published = Report["asserted"]["published"];

/** The entries whose bodies a tombstone erased. */
const bodiesErasedBy = ({ catalog }: Reader, tombstone: number) =>
  catalog.erasedBy(tombstone).filter((seq) => catalog.tombstoneOf(seq) === tombstone);

/** Holds, among others, the id of each of these tombstones' records that was disclosed. */
function disclosedAmong(store: Reader, tombstones: number[]): Set<string | undefined> {
  const { catalog, bodies } = store;
  if (catalog.firstEvent("disclosure") === undefined) return new Set();
  const ids = tombstones
    .flatMap((tombstone) => catalog.erasedBy(tombstone).slice(0, 1))
    .map((seq) => catalog.idOf(seq));
  return new Set(catalog.mayName("disclosure", ids).map((seq) => bodies.open<DisclosureEvent>(seq)?.body.record));
}

/** Counts a bundle that may have left as one that did. */
function sentTo(store: Reader) {
  const networks = new Map<Published[number]["network"], { entries: number; bodies: Ranges[] }>();
  for (const { trip, seqs } of store.outside.journal.sent()) {
    const out = entryOf(networks, trip.network, () => ({ entries: 0, bodies: [] }));
    if (trip.entries > 0) out.entries = Math.max(out.entries, trip.first + trip.entries);
    out.bodies.push(seqs);
  }
  return [...networks].map(([network, { entries, bodies }]) => ({ network, entries, bodies: unionOf(bodies) }));
}

function publishedOf(store: Reader): Published {
  return sentTo(store).map(({ network, entries, bodies }) => {
    let erased = 0;
    for (const [first, last] of bodies) {
      for (let seq = first; seq <= last; seq++) if (store.catalog.tombstoneOf(seq) !== undefined) erased++;
    }
    return { network, entries, bodies: countIn(bodies), erased_bodies: erased };
  });
}

/** What a report says of the whole store. */
export function allCopiesOf(store: Reader) {
  const { catalog } = store;
  const dayAt = (seq: number | undefined) => (seq === undefined ? null : dayOf(catalog.timeOf(seq)));
  return {
    last_rotation: dayAt(catalog.lastEvent("rotation")),
    last_key_backup: dayAt(lastKeyPart(store)?.seq),
    disclosures: catalog.events("disclosure").length,
    published: publishedOf(store),
  };
}

/** Of the requests that these are all the tombstones of. */
export function copiesOf(store: Reader, tombstones: number[], opened: OpenedExcerpt) {
  const { catalog } = store;
  const shutting = shuttingOf(store);
  const [oldestKeyPart] = trackedKeyParts(store);
  function countByRequest(isCounted: (erased: number) => boolean): Map<number, number> {
    const counted = (tombstone: number) => bodiesErasedBy(store, tombstone).filter(isCounted);
    return tally(tombstones.flatMap((tombstone) => counted(tombstone).map(() => catalog.requestOf(tombstone))));
  }
  const [disclosedIds, sent] = [disclosedAmong(store, tombstones), unionOf(sentTo(store).map(({ bodies }) => bodies))];
  const disclosed = countByRequest((seq) => disclosedIds.has(catalog.idOf(seq)));
  const published = countByRequest((seq) => isIn(sent, seq));
  // Very many requests share each day's text.
  const days = new Map<string, string>();
  function dayOrNull(time: number | undefined): string | null {
    const day = time === undefined ? null : dayOf(time);
    return day && entryOf(days, day, () => day);
  }
  return {
    /** `requests` are in log order, and the later one is, the longer it waits. */
    unshutAmong(requests: ShownRequest[]): Unshut | null {
      const last = requests.at(-1)?.proven.seq;
      if (last === undefined || last < shutting.before) return null;
      const { waitsFor } = shutting;
      return { waits_for: waitsFor, not_before: waitsFor === "shred" ? dayOrNull(shutting.shredDueAt(last)) : null };
    },
    /** A request, with the owner's word on it. */
    added({ proven, sealed }: ShownRequest, anchored: boolean): StatedRequest {
      const { seq } = proven;
      const [isShut, shredded] = [seq < shutting.before, shutting.shreddedAt(seq)];
      const asserted = {
        anchored,
        rotated_since: isShut,
        in_key_backup: oldestKeyPart !== undefined && oldestKeyPart < seq,
        disclosed_records: disclosed.get(seq) ?? 0,
        published_bodies: published.get(seq) ?? 0,
        // Where the log does not tell the day, it is so by today.
        shut_on: isShut ? dayOrNull(shredded ?? shutting.movedOnAt(seq) ?? store.now()) : null,
        shredded_on: dayOrNull(shredded),
        older_keyring: shutting.hadKeyringFile(seq),
        left_elsewhere: wasLeftElsewhere(opened, seq),
      };
      return { proven, sealed, asserted };
    },
  };
}
