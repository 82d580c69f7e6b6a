// The writer's half of verify/documents/excerpt.ts.

import { isHeartbeat, type Trip } from "../../anchor/journal.js";
import { isAnchor } from "../../anchor/places.js";
import { firstPlace } from "../../base/columns.js";
import { entryOf } from "../../base/maps.js";
import type { Excerpt, StatedAnchor } from "../../verify/documents/formats.js";
import { hashToBase64 } from "../ledger/checkpoint.js";
import { isoTime } from "../ledger/entry.js";
import type { Reader } from "../store/reader.js";
import { storeDamaged } from "../store/sqlite/database.js";
import { Spool } from "./spool.js";

/** Finished anchors, oldest first. A heartbeat fixes nothing new, and a year has hundreds. */
export const anchorsOf = (store: Reader): Trip[] =>
  store.outside.journal.trips().filter((trip) => isAnchor(trip) && !isHeartbeat(trip));

export const liesOnLog = (store: Reader, { size, logRoot }: Trip) =>
  size <= store.size && store.log.root(size) === logRoot;

export const statedAnchor = (trip: Trip): StatedAnchor => ({
  network: trip.network,
  size: trip.size,
  root: trip.logRoot,
  publish: trip.publish,
  day: trip.createdAt,
  transaction: trip.transaction ?? null,
  block_time: trip.blockTime === undefined ? null : isoTime(trip.blockTime * 1000),
});

/** For each destination, the anchors that reach further than all before them. */
function advancesOf(store: Reader): Trip[][] {
  const byDestination = new Map<string, Trip[]>();
  for (const anchor of anchorsOf(store)) {
    const earlier = entryOf(byDestination, anchor.destination, () => []);
    if (anchor.size > (earlier.at(-1)?.size ?? 0)) earlier.push(anchor);
  }
  return [...byDestination.values()];
}

/** Gives the first anchor at each destination that covers an entry, oldest first. */
export function anchorsCovering(store: Reader): (seq: number) => StatedAnchor[] {
  const destinations = advancesOf(store);
  const isOnLog = new Map<Trip, boolean>();
  return (seq) =>
    destinations
      .flatMap((anchors) => anchors[firstPlace(anchors.length, (place) => (anchors[place] as Trip).size > seq)] ?? [])
      .filter((anchor) => entryOf(isOnLog, anchor, () => liesOnLog(store, anchor)))
      .sort((a, b) => a.id - b.id)
      .map(statedAnchor);
}

/** The size of each destination's newest anchor, so that a reader of any one of them can tie an excerpt to it. */
function anchoredSizes(store: Reader): number[] {
  const newest = advancesOf(store).flatMap((anchors) => anchors.at(-1)?.size ?? []);
  return [...new Set(newest)].filter((size) => size < store.size).sort((a, b) => a - b);
}

/** An entry has only one `seq`, so a row that holds another entry is noticed here, and a forged one by its proof. */
function unprovenText({ log }: Reader, seq: number): string {
  const text = log.storedText(seq);
  if (text.includes(`"seq":${seq},`)) return text;
  throw storeDamaged(`Entry ${seq} is not in its place in the log.`, "log_damaged");
}

/**
 * Shows the entries `seqs`, and hands out the keys of those in `opened` that still have one. Nothing is proven here:
 * the caller has the verifier read it, which proves all the entries at once.
 */
export function excerptOf(store: Reader, seqs: number[], opened: number[]): Excerpt {
  const { log, size } = store;
  const shown = [...new Set([...seqs, ...opened])].sort((a, b) => a - b);
  const [entries, bodies] = [new Spool<string>(), new Spool<{ seq: number; data: string; key: string }>()];
  for (const seq of shown) entries.push(unprovenText(store, seq));
  for (const seq of opened) {
    const { data, key } = store.bodies.sealed(seq) ?? {};
    if (data && key) bodies.push({ seq, data: data.toString("base64"), key: key.toString("base64") });
  }
  const proof = new Spool<string>();
  for (const hash of log.uncheckedProof(shown, size)) proof.push(hashToBase64(hash));
  return {
    checkpoint: log.checkpoint(),
    entries,
    bodies,
    proof,
    prefixes: anchoredSizes(store).map((prefix) => ({
      size: prefix,
      root: log.root(prefix),
      consistency: log.consistencyProof(prefix, size),
    })),
  };
}
