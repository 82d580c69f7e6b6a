// What may be left of erased records outside the store: copies of their keys, and published ciphertext.

import { tally } from "../../base/maps.js";
import type { Report } from "../../verify/documents/formats.js";
import type { Entry } from "../ledger/entry.js";
import type { Body } from "../store/bodies.js";
import { lastKeyPart } from "../store/keys/key-history.js";
import { trackedKeyParts } from "../store/keys/key-parts.js";
import type { Reader } from "../store/reader.js";

export interface DisclosureEvent extends Body {
  record: string;
}

export type Copies = Omit<Report["requests"][number]["asserted"], "anchored">;
type Published = Report["asserted"]["published"];

/** The `seq` of the request that erased each entry's body. Forgetting drops these links, so the log is read for them. */
function requestsByBody(store: Reader): Map<number, number> {
  const requestOf = new Map<number, number>();
  for (const { seq, owner, erasure } of store.projections.tombstones()) {
    const tombstone = store.log.entry(seq);
    const owned = "entries" in tombstone ? tombstone.entries.flatMap((id) => store.log.seqOf(id) ?? []) : [owner];
    for (const body of owned) requestOf.set(body, erasure);
  }
  for (const { seq, json } of store.log.rows()) {
    const entry: Entry = JSON.parse(json);
    const request = entry.type === "change" ? requestOf.get(store.log.seqOf(entry.record) ?? -1) : undefined;
    if (request !== undefined) requestOf.set(seq, request);
  }
  return requestOf;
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
  const requestOf = everywhere.size > 0 ? requestsByBody(store) : new Map<number, number>();
  return {
    published: [...networks].map(([network, { entries, bodies }]) => ({
      network,
      entries,
      bodies: bodies.size,
      erased_bodies: [...bodies].filter((seq) => requestOf.has(seq)).length,
    })),
    byRequest: tally([...everywhere].map((seq) => requestOf.get(seq))),
  };
}

function disclosedByRequest(store: Reader, disclosures: number[]): Map<number | undefined, number> {
  const records = new Set(disclosures.map((seq) => store.bodies.open<DisclosureEvent>(seq)?.body.record));
  const requestOf = (id: string | undefined) => {
    const at = store.projections.tombstoneOf(store.log.seqOf(id ?? "") ?? -1);
    const tombstone = at === undefined ? undefined : store.log.entry(at);
    return tombstone?.type === "tombstone" ? store.log.seqOf(tombstone.erasure) : undefined;
  };
  return tally([...records].map(requestOf));
}

/** `of` takes the `seq` of a request. */
export function copiesOf(store: Reader) {
  const rotation = store.projections.events("rotation").at(-1);
  const [oldestKeyPart] = trackedKeyParts(store);
  const dayOf = (seq: number | undefined) => (seq === undefined ? null : store.log.entry(seq).day);
  const disclosures = store.projections.events("disclosure");
  const disclosed = disclosedByRequest(store, disclosures);
  const { published, byRequest } = publishedOf(store);
  return {
    overall: {
      last_rotation: dayOf(rotation),
      last_key_backup: dayOf(lastKeyPart(store)?.seq),
      disclosures: disclosures.length,
      published,
    },
    of: (request: number): Copies => ({
      rotated_since: rotation !== undefined && rotation > request,
      in_key_backup: oldestKeyPart !== undefined && oldestKeyPart < request,
      disclosed_records: disclosed.get(request) ?? 0,
      published_bodies: byRequest.get(request) ?? 0,
    }),
  };
}
