// Opening records, whoever asks. What is shown to a caller comes through visible.ts.

import type { Reader } from "../store/reader.js";
import { storeDamaged } from "../store/sqlite/database.js";
import type { ChangeBody, RecordBody, RecordContent, StoredRecord } from "./model.js";

/** The record as it stood after the first `size` entries. Undefined if it is forgotten, lost or no record. */
export function load(store: Reader, seq: number, size?: number): StoredRecord | undefined {
  const opened = store.bodies.open<RecordBody>(seq);
  if (opened && "text" in opened.body) {
    const change = store.projections.lastChange(seq, size);
    const newest = change === undefined ? opened : store.bodies.open<ChangeBody>(change);
    const state = newest?.owner === opened.owner ? newest.body.state : undefined;
    if (state) return { seq, id: opened.owner, body: opened.body, state };
  }
  if (isGone(store, seq) || store.projections.isLost(seq)) return undefined;
  // Damage is not absence. The id is left to `verify`, since the record may not be the caller's to know of.
  throw storeDamaged("A record that this needs does not open.", "record_damaged");
}

export function isGone(store: Reader, seq: number): boolean {
  return (store.projections.status(seq) ?? "forgotten") === "forgotten";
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
  const version = id === undefined ? undefined : load(store, store.log.seqOf(id) ?? -1);
  return version && canBeVersions(from.body, version.body) ? version : undefined;
}
