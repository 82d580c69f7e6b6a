// Whether a record is under a slash. Standing is always today's, or asking about the past would lift one.

import { entryOf } from "../../base/maps.js";
import { MapCache } from "../store/caches.js";
import type { Reader } from "../store/reader.js";
import { sourcesOf } from "./lineage.js";
import { load } from "./load.js";
import type { StoredRecord } from "./model.js";
import { partyById } from "./parties.js";

/** By party id. */
const slashedSources = () => new MapCache<string, boolean>();

function isSlashedSource(store: Reader, id: string): boolean {
  return entryOf(store.cached(slashedSources).at(store.size), id, () => {
    const party = partyById(store, id);
    // A party that does not open cannot be shown to be in good standing.
    return !party || party.state.slashed === true;
  });
}

/** It, its source or anything that it rests on. A newest change that does not open may have been a slash. */
export function isSlashed(store: Reader, record: StoredRecord): boolean {
  const change = store.catalog.lastChange(record.seq);
  const today = change === undefined ? record : load(store, record.seq);
  if (!today || today.state.slashed_by?.length) return true;
  return sourcesOf(record).some((id) => isSlashedSource(store, id));
}
