// Whether a record is under a slash. Standing is always today's, or asking about the past would lift one.
import type { Store } from "../store/store.js";
import { sourcesOf } from "./lineage.js";
import type { StoredRecord } from "./model.js";
import { partyById } from "./parties.js";
import { tryLoad } from "./read.js";

/** By party id, for as long as the log does not change. */
const known = new WeakMap<Store, { version: string; slashed: Map<string, boolean> }>();

function isSlashedSource(store: Store, id: string): boolean {
  const version = `${store.size} ${store.epoch}`;
  let cache = known.get(store);
  if (cache?.version !== version) {
    cache = { version, slashed: new Map() };
    known.set(store, cache);
  }
  // A party that does not open cannot be shown to be in good standing.
  const slashed = cache.slashed.get(id) ?? (partyById(store, id)?.state ?? { slashed: true }).slashed === true;
  cache.slashed.set(id, slashed);
  return slashed;
}

/** It, its source or anything that it rests on. Call it inside a transaction. */
export function isSlashed(store: Store, record: StoredRecord): boolean {
  const change = store.projections.lastChange(record.seq);
  const today = change === undefined ? record : tryLoad(store, record.seq);
  if (!today || today.state.slashed_by?.length) return true;
  return sourcesOf(record).some((id) => isSlashedSource(store, id));
}
