// The writer's half of verify/documents/excerpt.ts.

import type { Trip } from "../../anchor/journal.js";
import { isAnchor } from "../../anchor/places.js";
import type { Excerpt, StatedAnchor } from "../../verify/documents/formats.js";
import { hashToBase64 } from "../ledger/checkpoint.js";
import { canonicalJson, isoTime } from "../ledger/entry.js";
import { proveSeveral } from "../ledger/tree.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";

/** Finished anchors, oldest first. */
export const anchorsOf = (store: Reader): Trip[] => store.outside.journal.trips().filter(isAnchor);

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

/** The first anchor at each destination that covers an entry. */
export function anchorsCovering(store: Reader, seq: number): StatedAnchor[] {
  const covering = anchorsOf(store).filter((anchor) => anchor.size > seq);
  const first = new Map(covering.toReversed().map((anchor) => [anchor.destination, anchor]));
  return covering
    .filter((anchor) => first.get(anchor.destination) === anchor && liesOnLog(store, anchor))
    .map(statedAnchor);
}

/** The size of each destination's newest anchor, so that a reader of any one of them can tie an excerpt to it. */
function anchoredSizes(store: Reader): number[] {
  const newest = new Map<string, number>();
  for (const { destination, size } of anchorsOf(store))
    newest.set(destination, Math.max(size, newest.get(destination) ?? 0));
  return [...new Set(newest.values())].filter((size) => size < store.size).sort((a, b) => a - b);
}

/** Shows the entries `seqs`, and hands out the keys of those in `opened` that still have one. */
export function excerptOf(store: Reader, seqs: number[], opened: number[]): Excerpt {
  const { log, size } = store;
  const shown = [...new Set([...seqs, ...opened])].sort((a, b) => a - b);
  return {
    checkpoint: log.checkpoint(),
    entries: shown.map((seq) => log.text(seq)),
    bodies: opened.flatMap((seq) => {
      const { data, key } = store.bodies.sealed(seq) ?? {};
      return data && key ? { seq, data: data.toString("base64"), key: key.toString("base64") } : [];
    }),
    proof: proveSeveral(log.storedSubtrees, shown, size).map(hashToBase64),
    prefixes: anchoredSizes(store).map((prefix) => ({
      size: prefix,
      root: log.root(prefix),
      consistency: log.consistencyProof(prefix, size),
    })),
  };
}

export function signed<Document extends object>(store: Reader, document: Document): Document & { signature: string } {
  const signature = custodyOf(store).signReport(Buffer.from(canonicalJson(document)));
  return { ...document, signature: Buffer.from(signature).toString("base64") };
}
