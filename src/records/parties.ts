// A party is a subject or source within one scope. Its name is sealed; all else knows it by a random id.
import { randomId } from "../../keys/random.js";
import type { Store } from "../store/store.js";
import type { Context } from "./context.js";
import { lookup } from "./lookups.js";
import type { JsonObject, Party, PartyBody, PartyState } from "./model.js";

export function loadParty(store: Store, seq: number): Party | undefined {
  const id = store.projections.partyId(seq);
  const body = id && store.bodies.open<PartyBody>(store.projections.lastChange(seq) ?? seq)?.body;
  return body ? { seq, id, name: body.name, scope: body.scope, state: body.state } : undefined;
}

export function partyById(store: Store, id: string): Party | undefined {
  const seq = store.projections.partySeq(id);
  return seq === undefined ? undefined : loadParty(store, seq);
}

/** The parties of that name: in one scope, or in all. */
export function partiesNamed({ store, index }: Context, name: string, scope?: string): Party[] {
  return index
    .lookup(scope === undefined ? lookup.party(name) : lookup.partyInScope(scope, name))
    .flatMap((seq) => loadParty(store, seq) ?? [])
    .filter((party) => party.name === name && (scope === undefined || party.scope === scope));
}

export function ensureParty(context: Context, name: string, scope: string): Party {
  const [known] = partiesNamed(context, name, scope);
  if (known) return known;
  const id = randomId();
  const { seq } = context.store.appendSealed({ type: "party" }, id, { name, scope, action: "new", state: {} });
  return { seq, id, name, scope, state: {} };
}

/** The entry shows neither the party nor the action. */
export function changeParty(store: Store, party: Party, action: string, patch: PartyState, detail?: JsonObject): Party {
  const state = { ...party.state, ...patch };
  store.appendSealed({ type: "party" }, party.id, { name: party.name, scope: party.scope, action, state, detail });
  return { ...party, state };
}

/** Otherwise a source could shed a slash or a debt by having its records forgotten. */
export const outlivesItsRecords = ({ state }: Party) => state.slashed === true || (state.spent ?? 0) > 0;
