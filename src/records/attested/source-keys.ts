// Adds, revokes and lists a source's keys. A key for every scope lies with the source's party in the default scope.

import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { withoutUndefined } from "../../../base/json.js";
import { isoTime } from "../../ledger/entry.js";
import type { Writer } from "../../store/writer.js";
import { isCompromised, publicKeyField, requireSoundKey } from "../attestation.js";
import { scopeFilter } from "../caller.js";
import { changeRecord, isReported } from "../change.js";
import type { Reading, Writing } from "../context.js";
import { reasonField } from "../list.js";
import { loadAll } from "../load.js";
import { lookup, recordsWith } from "../lookups.js";
import { DEFAULT_SCOPE, type LoggedKey, type Party, type StoredRecord } from "../model.js";
import { changeParty, ensureParty, partiesIn, withStanding } from "../parties.js";
import { markRecords } from "../slash-marks.js";
import { foldName } from "../source-spellings.js";
import { retractWithDerived } from "../versions/correct.js";
import { isAhead } from "./admission.js";
import { keysOf, partiesWithKeys, pinsOf } from "./keys.js";

const MAX_KEYS_OF_A_PARTY = 1000;

export const keyInput = z.strictObject({
  source: field.name.describe("The name that the source goes by"),
  scope: field.name.optional().describe("Only in this scope (default: every scope)"),
  publicKey: publicKeyField.describe("Its public key"),
});
export const revokeInput = keyInput.extend({
  compromisedSince: field.time.optional().describe("What the log received under it from then on loses its standing"),
});
export const retractInput = keyInput.extend({
  reason: reasonField,
  dryRun: z.boolean().optional().describe("Show what would happen, and change nothing"),
});
export const listInput = keyInput.omit({ publicKey: true }).partial();

export interface ListedKey {
  source: string;
  publicKey: string;
  /** Absent if it holds in every scope. */
  scope?: string;
  /** `in_doubt`: a change that cannot be read may have revoked it, so it is refused until it is added again. */
  status: "active" | "revoked" | "in_doubt";
  addedAt?: string;
  revokedAt?: string;
  compromisedSince?: string;
}

export interface Revocation extends ListedKey {
  /** The ids of the records that it attested while it was compromised. */
  compromised: string[];
}

/** A key, and where it holds: in one scope or, without one, in all. */
export interface Placed {
  source: string;
  scope: string | undefined;
  logged: LoggedKey;
}

/** Those of some parties' keys that concern one scope, or any. A key for every scope is no one scope's to see. */
export const keysAmong = (parties: Iterable<Party>, within: string | undefined): Placed[] =>
  [...parties]
    .flatMap(({ name, scope, state }) =>
      (state.source_keys ?? []).map((logged) => ({
        source: name,
        scope: logged.all_scopes ? undefined : scope,
        logged,
      })),
    )
    .filter(({ scope }) => within === undefined || scope === within);

export const placesOf = (context: Reading, source: string, key: string, scope: string | undefined) =>
  keysAmong(partiesWithKeys(context, source, scope), scope).filter(({ logged }) => logged.key === key);

/** Seals a key in the place of what that source and scope had of it. */
export function putKey(context: Writing, { source, scope, logged }: Placed): Placed {
  const party = ensureParty(context, source, scope ?? DEFAULT_SCOPE);
  const kept = withoutUndefined({ ...logged, all_scopes: scope === undefined || undefined });
  const keys = [...(party.state.source_keys ?? [])];
  const place = keys.findIndex(({ key, all_scopes }) => key === kept.key && all_scopes === kept.all_scopes);
  if (place < 0 && keys.length >= MAX_KEYS_OF_A_PARTY) {
    throw badInput(`A source can have had at most ${MAX_KEYS_OF_A_PARTY} keys in a scope.`);
  }
  keys[place < 0 ? keys.length : place] = kept;
  changeParty(context.store, party, kept.revoked_at ? "revoke_key" : "add_key", { source_keys: keys });
  return { source, scope, logged: kept };
}

function listed({ source, scope, logged }: Placed): ListedKey {
  const { key, added_at, revoked_at, compromised_since, in_doubt } = logged;
  const unlessRevoked = in_doubt ? "in_doubt" : "active";
  return withoutUndefined({
    source,
    publicKey: key,
    scope,
    status: revoked_at ? "revoked" : unlessRevoked,
    addedAt: added_at,
    revokedAt: revoked_at,
    compromisedSince: compromised_since,
  });
}

export function listKeys(context: Reading, { source, scope: asked }: z.output<typeof listInput>): ListedKey[] {
  const scope = scopeFilter(context.caller, asked);
  const parties =
    source === undefined
      ? withStanding(context.store, partiesIn(context, scope))
      : partiesWithKeys(context, source, scope);
  return keysAmong(parties, scope).map(listed);
}

/** Or the owner of a scope could write under a name whose keys the owner of the whole store has fixed. */
export function mayAddKey(context: Reading, source: string): boolean {
  if (context.caller.scope === undefined) return true;
  const inDefaultScope = partiesWithKeys(context, source, DEFAULT_SCOPE).flatMap(
    ({ state }) => state.source_keys ?? [],
  );
  return !pinsOf(context, source) && !inDefaultScope.some(({ all_scopes, added_at }) => all_scopes && added_at);
}

export function addKey(context: Writing, input: z.output<typeof keyInput>): ListedKey {
  const { source, publicKey: key } = input;
  const scope = scopeFilter(context.caller, input.scope);
  requireSoundKey(key);
  const places = placesOf(context, source, key, scope);
  const isRevokedHere = scope !== undefined && keysOf(context, { source, scope }).refusalOf(key) === "key_revoked";
  if (isRevokedHere || places.some(({ logged }) => logged.revoked_at)) {
    throw new MemsealError("source_key_revoked", "That key has been revoked, which is for good. Make a new one.");
  }
  const known = places.find((place) => place.scope === scope);
  if (known && !known.logged.in_doubt) return listed(known);
  if (!mayAddKey(context, source)) {
    const message = "That source has keys for every scope, so only the owner of the whole store can add one.";
    throw new MemsealError("scope_forbidden", message);
  }
  const added_at = known?.logged.added_at ?? isoTime(context.store.now());
  return listed(putKey(context, { source: known?.source ?? source, scope, logged: { key, added_at } }));
}

export const earlierOf = (left: string | undefined, right: string | undefined) =>
  [left, right].filter((time) => time !== undefined).sort()[0];

/** The mark is the record's own, so that it travels in an export and outlives the source's name. */
export function markCompromised(store: Writer, record: StoredRecord): void {
  if (record.body.attestation && !isCompromised(record))
    changeRecord(store, record, "slash", { attestation_void: "compromised" });
}

const attestedBy = (context: Reading, key: string, scope: string | undefined) =>
  recordsWith(context, lookup.attestedBy(key), loadAll, scope);

/** Or a mistyped name or key would pass for a revocation. */
function requireUsed(context: Reading, source: string, key: string, scope: string | undefined): void {
  const isTheirs = ({ body }: StoredRecord) => foldName(body.source ?? "") === foldName(source);
  if (pinsOf(context, source)?.includes(key) || attestedBy(context, key, scope).some(isTheirs)) return;
  throw badInput("That key was never added for that source, and attested none of its records.", "source_key_not_found");
}

/**
 * Whether a key held for its source without being in the log: it is pinned, or no key is named. Its revocation then counts
 * as its addition too, so that its earlier records keep their standing and its source must sign from now on.
 */
function heldUnlogged(context: Reading, source: string, key: string, scope: string | undefined): boolean {
  const pins = pinsOf(context, source);
  if (pins) return pins.includes(key);
  if (scope !== undefined) return !keysOf(context, { source, scope }).mustSign;
  return !keysAmong(partiesWithKeys(context, source), undefined).some(({ logged }) => logged.added_at);
}

export function revokeKey(context: Writing, input: z.output<typeof revokeInput>): Revocation {
  const { store } = context;
  const { source, publicKey: key, compromisedSince } = input;
  const scope = scopeFilter(context.caller, input.scope);
  if (compromisedSince !== undefined && isAhead(store, compromisedSince))
    throw badInput((option) => `${option("compromisedSince")} is in the future.`);
  const now = isoTime(store.now());
  const places = placesOf(context, source, key, scope);
  if (places.length === 0) requireUsed(context, source, key, scope);

  function revoke(place: Placed): Placed {
    const { revoked_at, compromised_since } = place.logged;
    const since = earlierOf(compromised_since, compromisedSince);
    if (revoked_at && since === compromised_since) return place;
    const logged = { ...place.logged, revoked_at: revoked_at ?? now, compromised_since: since, in_doubt: undefined };
    return putKey(context, { ...place, logged });
  }
  const unlisted = {
    source,
    scope,
    logged: { key, added_at: heldUnlogged(context, source, key, scope) ? now : undefined },
  };
  const revoked = places.map(revoke).find((place) => place.scope === scope) ?? revoke(unlisted);

  // By the log's own time, since a thief signs any time that they like.
  const signed = compromisedSince === undefined ? [] : attestedBy(context, key, scope);
  const lost = signed.filter((record) => isCompromised(record) || record.body.at >= (compromisedSince as string));
  const newlyLost = lost.filter((record) => !isCompromised(record));
  for (const record of newlyLost) markCompromised(store, record);
  // A slash keeps each from every model, with all that derives from it.
  for (const { id, seq } of newlyLost) markRecords(context, id, [seq], true);
  return { ...listed(revoked), compromised: lost.filter((record) => isReported(context, record)).map(({ id }) => id) };
}

export function retractCompromised(context: Writing, input: z.output<typeof retractInput>) {
  const { source, publicKey: key, reason, dryRun = false } = input;
  const scope = scopeFilter(context.caller, input.scope);
  const lost = attestedBy(context, key, scope).filter(isCompromised);
  if (lost.length === 0 && !placesOf(context, source, key, scope).some(({ logged }) => logged.compromised_since)) {
    throw badInput(
      (option) => `That key is not known to be compromised. Revoke it with ${option("compromisedSince")} first.`,
      "source_key_not_found",
    );
  }
  return { invalidated: retractWithDerived(context, lost, reason), dryRun };
}
