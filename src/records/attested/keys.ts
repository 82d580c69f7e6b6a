// The keys that hold for a source in a scope: those in the log, and those that this process pins.

import { entryOf } from "../../../base/maps.js";
import { isCompromised, standingKey } from "../attestation.js";
import type { Reading } from "../context.js";
import { lookup } from "../lookups.js";
import { DEFAULT_SCOPE, type LoggedKey, type Party, type RecordContent, type StoredRecord } from "../model.js";
import { UntilPartyChanges, withStanding } from "../parties.js";
import { foldName } from "../source-spellings.js";

type Label = Pick<RecordContent, "source" | "scope">;
export type KeyRefusal = "required" | "unknown_key" | "key_revoked" | "key_in_doubt";

/** The parties that have keys under a name, in any case or width: in one scope, or in all. */
export function partiesWithKeys({ store, index }: Reading, source: string, scope?: string): Party[] {
  const folded = foldName(source);
  const exact = scope === undefined ? lookup.party(folded) : lookup.partyInScope(scope, folded);
  const named = [exact, lookup.recased(folded, scope)].flatMap((term) => index.lookupFrom(store, term, 0));
  // A party that the index lacks may still have its name in a later entry.
  const holes = index.holes(store).filter((seq) => store.catalog.kindOf(seq) === "party");
  return [...withStanding(store, new Set([...named, ...holes]))].filter(
    (party) => party.state.source_keys && foldName(party.name) === folded && party.scope === (scope ?? party.scope),
  );
}

const MOST_SOURCES_KEPT = 50_000;
const keysBySource = () => new UntilPartyChanges<LoggedKey[]>();

function loggedKeys(context: Reading, source: string, scope: string): LoggedKey[] {
  const known = context.store.cached(keysBySource).upTo(context.store);
  if (known.size >= MOST_SOURCES_KEPT) known.clear();
  const keysIn = (within: string) =>
    entryOf(known, `${within.length} ${within}${source}`, () =>
      partiesWithKeys(context, source, within).flatMap(({ state }) => state.source_keys ?? []),
    );
  const ofAllScopes = scope === DEFAULT_SCOPE ? [] : keysIn(DEFAULT_SCOPE).filter((logged) => logged.all_scopes);
  return [...keysIn(scope), ...ofAllScopes];
}

/** Undefined if `openMemory` was given no list for the source. */
export function pinsOf({ settings: { sourceKeys = {} } }: Reading, source: string): string[] | undefined {
  const pinned = Object.entries(sourceKeys).filter(([name]) => foldName(name) === foldName(source));
  return pinned.length > 0 ? pinned.flatMap(([, keys]) => keys.map((key) => key.trim().toLowerCase())) : undefined;
}

class SourceKeys {
  /** Whether each write under the source's name needs its signature. To revoke every key does not end that. */
  readonly mustSign: boolean;

  constructor(
    private readonly logged: LoggedKey[],
    private readonly pins?: string[],
  ) {
    this.mustSign = pins !== undefined || logged.some(({ added_at }) => added_at !== undefined);
  }

  /** Whether the owner has named a key for the source, be it revoked since. Undefined if none is named. */
  names(key: string | undefined): boolean | undefined {
    if (!this.mustSign) return undefined;
    const added = this.logged.filter(({ added_at }) => added_at !== undefined).map((logged) => logged.key);
    return key !== undefined && [...(this.pins ?? []), ...added].includes(key);
  }

  isInDoubt(key: string | undefined): boolean {
    return this.logged.some((logged) => logged.key === key && logged.in_doubt);
  }

  /** Why a new write is refused that is signed with this key, or with none. A revocation outweighs any pin. */
  refusalOf(key: string | undefined): KeyRefusal | undefined {
    if (key === undefined) return this.mustSign ? "required" : undefined;
    if (this.logged.some((logged) => logged.key === key && logged.revoked_at)) return "key_revoked";
    if (this.isInDoubt(key)) return "key_in_doubt";
    return this.names(key) === false ? "unknown_key" : undefined;
  }
}

const NO_KEYS = new SourceKeys([]);

export const keysOf = (context: Reading, { source, scope }: Label) =>
  source === undefined ? NO_KEYS : new SourceKeys(loggedKeys(context, source, scope), pinsOf(context, source));

/** Whether a record may be taken for its source's word. It may be older than the source's keys, or than a revocation. */
export function speaksForSource(context: Reading, record: StoredRecord): boolean {
  const [keys, key] = [keysOf(context, record.body), standingKey(record)];
  return !isCompromised(record) && keys.names(key) !== false && !keys.isInDoubt(key);
}

/** The label that words may bear which their source did not sign: none, if it must sign. */
export const unsignedSource = (context: Reading, label: Label) =>
  keysOf(context, label).mustSign ? undefined : label.source;
