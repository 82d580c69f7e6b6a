// What may be left of erased records outside the store: copies of their keys, and published ciphertext.

import { entryOf, tally } from "../../base/maps.js";
import type { Report, ShownRequest, StatedRequest } from "../../verify/documents/formats.js";
import { isoTime } from "../ledger/entry.js";
import type { Body } from "../store/bodies.js";
import { lastKeyPart } from "../store/keys/key-history.js";
import { trackedKeyParts } from "../store/keys/key-parts.js";
import { shuttingOf } from "../store/keys/shut.js";
import { countIn, isIn, type Ranges, unionOf } from "../store/lost.js";
import type { Reader } from "../store/reader.js";
import { methodOf } from "./method.js";

export interface DisclosureEvent extends Body {
  record: string;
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
  const dayOf = (seq: number | undefined) => (seq === undefined ? null : isoTime(catalog.timeOf(seq)).slice(0, 10));
  return {
    last_rotation: dayOf(catalog.lastEvent("rotation")),
    last_key_backup: dayOf(lastKeyPart(store)?.seq),
    disclosures: catalog.events("disclosure").length,
    published: publishedOf(store),
  };
}

/** Of the requests that these are all the tombstones of. */
export function copiesOf(store: Reader, tombstones: number[]) {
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
  return {
    /** What an erasure does, and how far it has come for these requests. */
    methodFor: (requests: { proven: { seq: number } }[]) =>
      methodOf(
        shutting,
        requests.map(({ proven }) => proven.seq),
      ),
    /** A request, with the owner's word on it. */
    added: ({ proven, sealed }: ShownRequest, anchored: boolean): StatedRequest => ({
      proven,
      sealed,
      asserted: {
        anchored,
        rotated_since: proven.seq < shutting.before,
        in_key_backup: oldestKeyPart !== undefined && oldestKeyPart < proven.seq,
        disclosed_records: disclosed.get(proven.seq) ?? 0,
        published_bodies: published.get(proven.seq) ?? 0,
      },
    }),
  };
}
