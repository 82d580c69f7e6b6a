// Lifts what a recovery held or slashed.

import { changeRecord } from "../records/change.js";
import type { Writing } from "../records/context.js";
import { changeParty } from "../records/parties.js";
import type { Precaution, State } from "../records/precautions.js";
import { kindsOf, precautionsOf, RECOVERY_MATTER, underPrecaution } from "../records/precautions.js";
import { requireRecord } from "../records/visible.js";
import { reinstate } from "./slash.js";

function released({ legal_holds = [] }: State): Pick<State, "legal_holds"> {
  const kept = legal_holds.filter(({ matter }) => matter !== RECOVERY_MATTER);
  return { legal_holds: kept.length > 0 ? kept : undefined };
}

/** Lifts them all, and returns them. What the owner has placed or slashed since stays. */
export function releasePrecautions(context: Writing): Precaution[] {
  const { store } = context;
  const precautions = precautionsOf(store);
  const { parties, records } = underPrecaution(store);
  for (const party of parties) {
    const reinstated = party.state.slashed_in_doubt && { slashed: undefined, slashed_in_doubt: undefined };
    changeParty(store, party, "release_precaution", { ...released(party.state), ...reinstated });
  }
  for (const { id, state } of records) {
    if (state.slashed_in_doubt) reinstate(context, { ids: [id] });
    if (kindsOf(state).held) changeRecord(store, requireRecord(context, id), "legal_release", released(state));
  }
  return precautions;
}
