// By when an entry is proven to have been logged: docs/formats.md, "Timestamps".
import type { Fixing } from "../core/dates.js";
import type { AnchoredLog } from "../log/log.js";
import { firstPassing } from "../log/packed.js";
import type { ProvenExcerpt } from "./excerpt.js";
import { anchoredSize } from "./excerpt-anchors.js";

/** The earliest outside time by which the entry at `seq` had been logged. Undefined is "not proven", and never "late". */
export type LoggedBy = (seq: number) => Fixing | undefined;

/**
 * For the entries of a document's log. `ownTimes` are over heads that its own checkpoint is proven to extend. The times
 * of the anchors count only for entries that the two logs are proven to share. Throws if they are not of one log.
 */
export function loggedByOf(excerpt: ProvenExcerpt, log: AnchoredLog | undefined, ownTimes: Fixing[]): LoggedBy {
  const shared = log ? anchoredSize(excerpt, log) : 0;
  const [byAnchors, byOwn] = [earliestCovering(log?.fixings ?? []), earliestCovering(ownTimes)];
  return (seq) => earlier(byOwn(seq), seq < shared ? byAnchors(seq) : undefined);
}

const earlier = (one?: Fixing, other?: Fixing) => (one && other && other.time < one.time ? other : (one ?? other));

/** A larger head may have the earlier time, so each size is given the earliest of all that are at least as large. */
function earliestCovering(fixings: Fixing[]): LoggedBy {
  const bySize = fixings.toSorted((a, b) => a.size - b.size);
  const earliest: (Fixing | undefined)[] = [...bySize];
  for (let i = bySize.length - 2; i >= 0; i--) earliest[i] = earlier(bySize[i], earliest[i + 1]);
  return (seq) => earliest[firstPassing(bySize, ({ size }) => size > seq)];
}
