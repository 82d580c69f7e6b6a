// Source keys in an owner's export. Anyone can write such a file, so unasked it can only refuse a key that is not in use here.

import { attempt } from "../../../base/attempt.js";
import { withoutUndefined } from "../../../base/json.js";
import { canonicalJson } from "../../ledger/entry.js";
import type { Reading, Writing } from "../context.js";
import { DEFAULT_SCOPE, type LoggedKey } from "../model.js";
import { partiesNamed, withStanding } from "../parties.js";
import { keysOf } from "./keys.js";
import { earlierOf, keysAmong, mayAddKey, placesOf, putKey } from "./source-keys.js";

export interface CarriedKey extends LoggedKey {
  name: string;
  scope: string;
}

export function carriedKeys({ store }: Reading, within: string | undefined, parties: number[]): CarriedKey[] {
  // An export goes on in spite of damage, and counts it elsewhere.
  const opened = parties.flatMap((seq) => attempt(() => [...withStanding(store, [seq])]) ?? []);
  return keysAmong(opened, within).map(({ source, scope = DEFAULT_SCOPE, logged }) => ({
    name: source,
    scope,
    ...logged,
  }));
}

export interface KeyChoices {
  /** The owner vouches for the file. */
  withSourceKeys?: boolean;
  /** The import wrote a record. One that was here already must not bring back a name that has been forgotten since. */
  isNew: boolean;
}

/** All that either knows against a key. So no file lifts a revocation, or moves one later. */
function merged(here: LoggedKey | undefined, carried: LoggedKey): LoggedKey {
  const revoked_at = here?.revoked_at ?? carried.revoked_at;
  return withoutUndefined({
    ...carried,
    added_at: here?.added_at ?? carried.added_at,
    revoked_at,
    compromised_since: earlierOf(here?.compromised_since, carried.compromised_since),
    in_doubt: revoked_at ? undefined : (here ?? carried).in_doubt,
  });
}

/** Returns how many keys it left as they are, for want of the owner's word. */
export function takeKeys(context: Writing, keys: CarriedKey[], { withSourceKeys, isNew }: KeyChoices): number {
  const { caller } = context;
  let left = 0;
  for (const { name, scope: partyScope, ...carried } of keys) {
    const scope = carried.all_scopes ? undefined : partyScope;
    if (caller.scope !== undefined && scope !== caller.scope) continue;
    if (!isNew && !withSourceKeys && partiesNamed(context, name, scope).length === 0) continue;
    const places = placesOf(context, name, carried.key, scope);
    const here = places.find((place) => place.scope === scope);
    const logged = merged(here?.logged, carried);
    const changesNothing = canonicalJson(logged) === canonicalJson(here?.logged ?? {});
    if (changesNothing || !(logged.added_at ?? logged.revoked_at)) continue;
    if (withSourceKeys && (here?.logged.added_at || mayAddKey(context, name))) {
      putKey(context, { source: here?.source ?? name, scope, logged });
      continue;
    }
    const isNamedHere = places.length > 0 || keysOf(context, { source: name, scope: partyScope }).names(carried.key);
    const isMereRefusal = logged.revoked_at !== undefined && !isNamedHere;
    if (isMereRefusal) putKey(context, { source: name, scope, logged: { ...logged, added_at: undefined } });
    if (!isMereRefusal || logged.added_at) left++;
  }
  return left;
}
