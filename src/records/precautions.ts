// The holds and slashes that a recovery placed because it could not read a change, until the owner has reviewed them.
import type { Reader } from "../store/reader.js";
import type { PartyState, RecordState } from "./model.js";
import { loadParty } from "./parties.js";
import { readable } from "./salvage.js";

/** The matter of a legal hold that a recovery placed. */
export const RECOVERY_MATTER = "recovery";

export interface Precaution {
  /** A record's id, or else the name of a subject or source. */
  id?: string;
  name?: string;
  scope: string;
  held: boolean;
  slashed: boolean;
}

export type State = RecordState | PartyState;

export const kindsOf = ({ legal_holds = [], slashed_in_doubt }: State) => ({
  held: legal_holds.some(({ matter }) => matter === RECOVERY_MATTER),
  slashed: slashed_in_doubt === true,
});

export function underPrecaution(store: Reader) {
  const firstRecovery = store.catalog.firstEvent("recovery");
  if (firstRecovery === undefined) return { parties: [], records: [] };
  const hasOne = ({ state }: { state: State }) => Object.values(kindsOf(state)).includes(true);
  const changed = [...new Set(store.catalog.changedSince(firstRecovery))].sort((a, b) => a - b);
  const parties = changed.flatMap((seq) => loadParty(store, seq) ?? []);
  const records = changed.filter((seq) => store.catalog.partyId(seq) === undefined);
  return { parties: parties.filter(hasOne), records: readable(store, records).filter(hasOne) };
}

export function precautionsOf(store: Reader): Precaution[] {
  const { parties, records } = underPrecaution(store);
  return [
    ...parties.map(({ name, scope, state }) => ({ name, scope, ...kindsOf(state) })),
    ...records.map(({ id, body, state }) => ({ id, scope: body.scope, ...kindsOf(state) })),
  ];
}
