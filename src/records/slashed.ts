// Whether a record is under a slash. Standing is always today's, or asking about the past would lift one.

import type { Reader } from "../store/reader.js";
import { listedSources } from "./lineage.js";
import { load } from "./load.js";
import type { StoredRecord } from "./model.js";
import { partyById, UntilPartyChanges } from "./parties.js";
import { anyParty } from "./party-sets.js";

/** Whether a party is slashed, or a set holds one that is. */
const slashedSources = () => new UntilPartyChanges<boolean>();

function hasSlashedSource(store: Reader, record: StoredRecord): boolean {
  const listed = listedSources(record);
  const isSlashedSource = (id: string) => {
    const party = partyById(store, id);
    // A party that does not open cannot be shown to be in good standing.
    return !party || party.state.slashed === true;
  };
  return listed.length > 0 && anyParty(store, listed, isSlashedSource, store.cached(slashedSources).upTo(store));
}

/** It, its source or anything that it rests on. A newest change that does not open may have been a slash. */
export function isSlashed(store: Reader, record: StoredRecord): boolean {
  const change = store.catalog.lastChange(record.seq);
  const today = change === undefined ? record : load(store, record.seq);
  if (!today || today.state.slashed_by?.length) return true;
  return hasSlashedSource(store, record);
}
