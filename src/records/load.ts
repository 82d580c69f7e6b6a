// Opening records, whoever asks. What is shown to a caller comes through visible.ts.

import { bodyDamaged } from "../store/damage.js";
import type { Reader } from "../store/reader.js";
import type { ChangeBody, RecordBody, RecordContent, RecordState, StoredRecord } from "./model.js";

function stateAfter(store: Reader, change: number): RecordState | undefined {
  const sealed = store.bodies.open<ChangeBody>(change)?.body.state;
  if (sealed?.as_in === undefined) return sealed;
  const { as_in, ...guessed } = sealed;
  const state = store.catalog.isLost(as_in) ? guessed : stateAfter(store, as_in);
  return state && { ...state, legal_holds: sealed.legal_holds };
}

/** Or asking about the past would give an attestation its standing back. A change that does not open may have taken it. */
function withTodaysVoid(store: Reader, record: StoredRecord): StoredRecord {
  const today = load(store, record.seq);
  const attestation_void = today ? today.state.attestation_void : "compromised";
  return attestation_void ? { ...record, state: { ...record.state, attestation_void } } : record;
}

/** The record as it stood after the first `size` entries. Undefined if it is forgotten, lost or no record. */
export function load(store: Reader, seq: number, size?: number): StoredRecord | undefined {
  const { catalog, bodies } = store;
  if (isGone(store, seq) || catalog.isLost(seq)) return undefined;
  const opened = bodies.open<RecordBody>(seq);
  const change = catalog.lastChange(seq, size);
  const state = opened && change !== undefined ? stateAfter(store, change) : opened?.body.state;
  if (opened && state) {
    const record = { seq, id: opened.owner, body: opened.body, state };
    return opened.body.attestation && change !== catalog.lastChange(seq) ? withTodaysVoid(store, record) : record;
  }
  // Damage is not absence, even to work that deals with a damaged body itself.
  if (store.passesOverDamage) return undefined;
  throw bodyDamaged();
}

export function isGone(store: Reader, seq: number): boolean {
  return (store.catalog.status(seq) ?? "forgotten") === "forgotten";
}

/** The records among these entries, in the order given. */
export function loadAll(store: Reader, seqs: Iterable<number>, size?: number): StoredRecord[] {
  return [...seqs].flatMap((seq) => load(store, seq, size) ?? []);
}

type Place = Pick<RecordContent, "scope" | "private" | "agent">;

/** Whoever sees one of two versions may see the other, review aside. */
export const canBeVersions = (left: Place, right: Place) =>
  left.scope === right.scope && (left.private ? left.agent : undefined) === (right.private ? right.agent : undefined);

/**
 * The version that a record names as the one before or after it. Stores hold imports that name any id there, so a link that
 * leaves the record's scope or privacy leads nowhere, for the owner too, who would otherwise carry text or an erasure across.
 */
export function linkedVersion(store: Reader, from: StoredRecord, id: string | undefined): StoredRecord | undefined {
  const version = id === undefined ? undefined : load(store, store.catalog.seqOf(id) ?? -1);
  return version && canBeVersions(from.body, version.body) ? version : undefined;
}
