// What may be left of erased records outside the store: copies of their keys, and published ciphertext.

import { tally } from "../../base/maps.js";
import type { Report } from "../../verify/documents/formats.js";
import { isoTime } from "../ledger/entry.js";
import type { Body } from "../store/bodies.js";
import { lastKeyPart } from "../store/keys/key-history.js";
import { trackedKeyParts } from "../store/keys/key-parts.js";
import { shuttingOf } from "../store/keys/shut.js";
import type { Reader } from "../store/reader.js";
import { methodOf } from "./method.js";

export interface DisclosureEvent extends Body {
  record: string;
}

export type Copies = Omit<Report["requests"][number]["asserted"], "anchored">;
type Published = Report["asserted"]["published"];

/** The `seq` of the request that erased an entry's body. */
function requestThatErased({ catalog }: Reader, seq: number): number | undefined {
  const tombstone = catalog.tombstoneOf(seq);
  return tombstone === undefined ? undefined : catalog.requestOf(tombstone);
}

/** Counts a bundle that may have left as one that did. */
function publishedOf(store: Reader): { published: Published; byRequest: Map<number | undefined, number> } {
  const journal = store.outside.journal;
  const networks = new Map<Published[number]["network"], { entries: number; bodies: Set<number> }>();
  for (const trip of journal.trips().filter(({ state }) => state !== "prepared")) {
    const out = networks.get(trip.network) ?? { entries: 0, bodies: new Set() };
    if (trip.entries > 0) out.entries = Math.max(out.entries, trip.first + trip.entries);
    for (const seq of journal.bodiesOf(trip)) out.bodies.add(seq);
    networks.set(trip.network, out);
  }
  const everywhere = new Set([...networks.values()].flatMap(({ bodies }) => [...bodies]));
  return {
    published: [...networks].map(([network, { entries, bodies }]) => ({
      network,
      entries,
      bodies: bodies.size,
      erased_bodies: [...bodies].filter((seq) => requestThatErased(store, seq) !== undefined).length,
    })),
    byRequest: tally([...everywhere].map((seq) => requestThatErased(store, seq))),
  };
}

function disclosedByRequest(store: Reader, disclosures: number[]): Map<number | undefined, number> {
  const records = new Set(disclosures.map((seq) => store.bodies.open<DisclosureEvent>(seq)?.body.record));
  return tally([...records].map((id) => requestThatErased(store, store.catalog.seqOf(id ?? "") ?? -1)));
}

/** `of` takes the `seq` of a request. */
export function copiesOf(store: Reader) {
  const rotation = store.catalog.events("rotation").at(-1);
  const shutting = shuttingOf(store);
  const [oldestKeyPart] = trackedKeyParts(store);
  const dayOf = (seq: number | undefined) =>
    seq === undefined ? null : isoTime(store.catalog.timeOf(seq)).slice(0, 10);
  const disclosures = store.catalog.events("disclosure");
  const disclosed = disclosedByRequest(store, disclosures);
  const { published, byRequest } = publishedOf(store);
  return {
    overall: {
      last_rotation: dayOf(rotation),
      last_key_backup: dayOf(lastKeyPart(store)?.seq),
      disclosures: disclosures.length,
      published,
    },
    /** What an erasure does, and how far it has come for these requests. */
    methodFor: (requests: { proven: { seq: number } }[]) =>
      methodOf(
        shutting,
        requests.map(({ proven }) => proven.seq),
      ),
    of: (request: number): Copies => ({
      rotated_since: request < shutting.before,
      in_key_backup: oldestKeyPart !== undefined && oldestKeyPart < request,
      disclosed_records: disclosed.get(request) ?? 0,
      published_bodies: byRequest.get(request) ?? 0,
    }),
  };
}
