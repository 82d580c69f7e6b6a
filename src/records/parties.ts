// A party is a subject or source within one scope. Its name is sealed; all else knows it by a random id.

import { badInput } from "../../base/error.js";
import type { JsonObject } from "../../base/json.js";
import { randomId } from "../../keys/random.js";
import { isoTime } from "../ledger/entry.js";
import { MapCache } from "../store/caches.js";
import type { Reader } from "../store/reader.js";
import type { Writer } from "../store/writer.js";
import { isInScope, scopeFilter } from "./caller.js";
import type { Reading, Writing } from "./context.js";
import { lookup } from "./lookups.js";
import type { LegalHold, LoggedKey, Party, PartyAction, PartyBody, PartyState } from "./model.js";

/** Stands in for whatever holds a change that does not open may have placed. */
export const unreadableHold = (store: Reader, change: number): LegalHold => ({
  matter: "unreadable",
  since: isoTime(store.catalog.timeOf(change)),
});

/** For a party with a change that cannot be read. Empty if that leaves its keys as they are. */
export function keysInDoubt({ source_keys = [] }: PartyState): PartyState {
  const isLive = (logged: LoggedKey) => !logged.revoked_at && !logged.in_doubt;
  if (!source_keys.some(isLive)) return {};
  return { source_keys: source_keys.map((logged) => (isLive(logged) ? { ...logged, in_doubt: true } : logged)) };
}

/** A party's receipts do not say what changed. So if its newest state does not open, it counts as held and slashed. */
export function loadParty(store: Reader, seq: number): Party | undefined {
  const id = store.catalog.partyId(seq);
  if (id === undefined) return undefined;
  const asOf = (entry: number): Party | undefined => {
    const opened = store.bodies.open<PartyBody>(entry);
    if (opened?.owner !== id) return undefined;
    const { name, scope, state } = opened.body;
    return { seq, id, name, scope, state };
  };
  const change = store.catalog.lastChange(seq);
  const newest = asOf(change ?? seq);
  if (newest || change === undefined) return newest;
  const earlier = [seq, ...store.catalog.changes(seq)].map(asOf).findLast((party) => party !== undefined);
  if (!earlier) return undefined;
  const legal_holds = [...(earlier.state.legal_holds ?? []), unreadableHold(store, change)];
  return { ...earlier, state: { ...earlier.state, ...keysInDoubt(earlier.state), legal_holds, slashed: true } };
}

export function partyById(store: Reader, id: string): Party | undefined {
  const seq = store.catalog.partySeq(id);
  return seq === undefined ? undefined : loadParty(store, seq);
}

/** The parties of that name: in one scope, or in all. */
export function partiesNamed({ store, index }: Reading, name: string, scope?: string): Party[] {
  const named = index.lookup(store, scope === undefined ? lookup.party(name) : lookup.partyInScope(scope, name));
  // A party that the index lacks may still have its name in a later entry.
  return [...named, ...index.holes(store)]
    .flatMap((seq) => loadParty(store, seq) ?? [])
    .filter((party) => party.name === name && isInScope(scope, party.scope));
}

/** The parties of a scope, with any that the index lacks, or those of all scopes. Nothing is opened. */
export function partiesIn({ store, index }: Reading, scope: string | undefined): number[] {
  if (scope === undefined) return store.catalog.parties();
  return [...index.candidates(store, lookup.partiesOf(scope))].filter((seq) => store.catalog.kindOf(seq) === "party");
}

/** A hold, a slash, a case or a key comes with a change, so a party that has had none is not opened. */
export function* withStanding(store: Reader, seqs: Iterable<number>): Generator<Party> {
  for (const seq of seqs) {
    const party = store.catalog.lastChange(seq) === undefined ? undefined : loadParty(store, seq);
    if (party) yield party;
  }
}

/** The parties that a caller means by a name. In several scopes it may be several people, so the caller must choose. */
export function partiesSelected(
  context: Reading,
  name: string,
  { scope, allScopes }: { scope?: string; allScopes?: boolean },
): Party[] {
  if (scope !== undefined && allScopes)
    throw badInput((option) => `Give ${option("scope")} or ${option("allScopes")}, not both.`);
  const parties = partiesNamed(context, name, scopeFilter(context.caller, scope));
  if (!allScopes) refuseSeveralScopes(parties);
  return parties;
}

export function refuseSeveralScopes(uses: { scope: string }[]): void {
  const scopes = [...new Set(uses.map(({ scope }) => JSON.stringify(scope)))];
  if (scopes.length <= 1) return;
  throw badInput(
    (option) =>
      `That name occurs in ${scopes.length} scopes (${scopes.slice(0, 10).join(", ")}), which may be different people. Give ${option("scope")} or ${option("allScopes", true)}.`,
    "ambiguous_subject",
  );
}

function sealParty(
  store: Writer,
  { seq, id, name, scope, state }: Party,
  action: PartyAction,
  detail?: JsonObject,
): void {
  store.appendParty({ seq, id }, { name, scope, action, state, detail });
}

export function ensureParty(context: Writing, name: string, scope: string): Party {
  const [known] = partiesNamed(context, name, scope);
  if (known) return known;
  const id = randomId();
  const party = { seq: context.store.size, id, name, scope, state: {} };
  sealParty(context.store, party, "new");
  return party;
}

const ENTRIES_PER_OPENING = 16;

/** For what holds until a party changes. */
export class UntilPartyChanges<Value> extends MapCache<string, Value> {
  private read = 0;

  upTo({ catalog, size }: Reader): this {
    const mayHaveChanged = (seq: number) =>
      catalog.kindOf(seq) === "recovery" || (catalog.kindOf(seq) === "party" && catalog.partyId(seq) === undefined);
    // To open the parties again costs less than to read through many entries.
    if (size - this.read > ENTRIES_PER_OPENING * this.size) this.clear();
    for (let seq = this.read; seq < size && this.size > 0; seq++) if (mayHaveChanged(seq)) this.clear();
    this.read = size;
    return this;
  }
}

const MAX_KNOWN_PARTIES = 50_000;
/** Spares each write opening its parties. */
const partyIdsByName = () => new MapCache<string, string>();

/** As `ensureParty`, for a write that needs only the id. */
export function ensurePartyId(context: Writing, name: string, scope: string): string {
  const partyIds = context.store.cached(partyIdsByName);
  const key = `${scope.length} ${scope}${name}`;
  let id = partyIds.get(key);
  if (id === undefined) {
    id = ensureParty(context, name, scope).id;
    if (partyIds.size >= MAX_KNOWN_PARTIES) partyIds.clear();
    partyIds.set(key, id);
  }
  return id;
}

/** The entry shows neither the party nor the action. */
export function changeParty(store: Writer, party: Party, action: PartyAction, patch: PartyState, detail?: JsonObject) {
  const changed = { ...party, state: { ...party.state, ...patch } };
  sealParty(store, changed, action, detail);
  return changed;
}

/** Otherwise a source could shed a slash, a debt or its keys by having its records forgotten. */
export const outlivesItsRecords = ({ state }: Party) =>
  state.slashed === true || (state.spent ?? 0) > 0 || state.source_keys !== undefined;
