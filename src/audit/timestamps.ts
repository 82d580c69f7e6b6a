// The writer's half of verify/documents/timestamps.ts.
import type { Timestamp } from "../../anchor/journal.js";
import { firstPlace } from "../../base/columns.js";
import { entryOf } from "../../base/maps.js";
import { isoTime } from "../../verify/core/dates.js";
import type { Registered } from "../../verify/documents/register/formats.js";
import type { CarriedTimestamp } from "../../verify/documents/version-2.js";
import type { Reader } from "../store/reader.js";

/** For each signer, by size, the tokens that no other covers as far and as early. A reader may trust just one signer. */
function usefulBySigner(store: Reader): Timestamp[][] {
  const bySigner = new Map<string, Timestamp[]>();
  const largestFirst = store.outside.journal.timestamps().toSorted((a, b) => b.size - a.size || a.time - b.time);
  for (const stamp of largestFirst) {
    const useful = entryOf(bySigner, stamp.signer, () => []);
    if (stamp.time < (useful.at(-1)?.time ?? Infinity)) useful.push(stamp);
  }
  return [...bySigner.values()].map((useful) => useful.reverse());
}

/** The entries whose times decide whether deadlines were met. */
export const deadlineEntries = (register: Registered[]): number[] =>
  register.flatMap(({ extension, closing }) => [extension?.seq ?? [], closing?.seq ?? []].flat());

/** The last entry that any token covers, if there is one. */
export function lastTimestamped(store: Reader): number[] {
  const size = store.outside.journal.timestamps().reduce((largest, { size }) => Math.max(largest, size), 0);
  return size > 0 ? [size - 1] : [];
}

/** What a document needs to date the entries `seqs`: of each signer, the earliest token that covers each of them. */
export function timestampsFor(store: Reader, seqs: number[]): CarriedTimestamp[] {
  const needed = usefulBySigner(store).flatMap((useful) =>
    seqs.flatMap((seq) => useful[firstPlace(useful.length, (place) => (useful[place] as Timestamp).size > seq)] ?? []),
  );
  return [...new Set(needed)]
    .sort((a, b) => a.size - b.size || a.time - b.time)
    .map(({ size, logRoot: root, time, authority, token }) => {
      const consistency = store.log.consistencyProof(size, store.size);
      return { size, root, consistency, time: isoTime(time), authority, token };
    });
}
