// Opening records, and who may see them. Call these inside a transaction.

import { badInput, MemsealError } from "../../base/error.js";
import type { Reader } from "../store/reader.js";
import { storeDamaged } from "../store/sqlite/database.js";
import type { Caller, Reading } from "./context.js";
import {
  type ChangeBody,
  DEFAULT_SCOPE,
  EPISODES,
  HANDOFFS,
  isAdmitted,
  type RecordBody,
  type RecordContent,
  type StoredRecord,
} from "./model.js";
import { isSlashed } from "./slashed.js";

/** The record as it stood after the first `size` entries. Undefined if it is forgotten, damaged or no record. */
export function tryLoad(store: Reader, seq: number, size?: number): StoredRecord | undefined {
  const opened = store.bodies.open<RecordBody>(seq);
  if (!opened || !("text" in opened.body)) return undefined;
  const change = store.projections.lastChange(seq, size);
  const newest = change === undefined ? opened : store.bodies.open<ChangeBody>(change);
  const state = newest?.owner === opened.owner ? newest.body.state : undefined;
  return state && { seq, id: opened.owner, body: opened.body, state };
}

/** As `tryLoad`, but damage is an error, so that it never passes for an erasure. */
export function load(store: Reader, seq: number, size?: number): StoredRecord | undefined {
  const record = tryLoad(store, seq, size);
  if (record || isGone(store, seq) || store.projections.isLost(seq)) return record;
  throw storeDamaged(`Record ${store.log.row(seq).id} does not open.`, "record_damaged");
}

export function isGone(store: Reader, seq: number): boolean {
  return (store.projections.status(seq) ?? "forgotten") === "forgotten";
}

/** The records that open, in the order given. */
export function loadAll(store: Reader, seqs: Iterable<number>, size?: number): StoredRecord[] {
  return [...seqs].flatMap((seq) => tryLoad(store, seq, size) ?? []);
}

export const seesAll = ({ scope, agent }: Caller) => scope === undefined && agent === undefined;

/** What agents' own operations read and write. Every other collection is the owner's, until the owner opens it. */
const SHARED_COLLECTIONS = new Set([
  ...[EPISODES, "alias", HANDOFFS, "skill", "skill_trial", "entity", "relation"],
  ...["profile_definition", "profile_field", "watch", "freshness_check"],
]);

const isOpenTo = ({ agent, collections = [] }: Caller, collection: string | undefined) =>
  agent === undefined ||
  collection === undefined ||
  SHARED_COLLECTIONS.has(collection) ||
  collections.includes(collection);

export function requireOpen(caller: Caller, collection: string | undefined): void {
  if (isOpenTo(caller, collection)) return;
  throw new MemsealError(
    "owner_only",
    (option) => `That collection is the owner's, who can open it to an agent with ${option("collections")}.`,
  );
}

/**
 * The one gate. The owner sees all within the scope that it is bound to. An agent sees nothing held, rejected or slashed,
 * nothing private to another, and no collection of the owner's.
 */
export function isVisible(store: Reader, caller: Caller, record: StoredRecord): boolean {
  const { body } = record;
  const { scope, agent } = caller;
  if (scope !== undefined && body.scope !== scope) return false;
  if (agent === undefined) return true;
  const isShared = (!body.private || body.agent === agent) && isOpenTo(caller, body.collection);
  // The record may be as it stood at an earlier time, and have been sent back to review since.
  const today = store.projections.status(record.seq);
  return isShared && isAdmitted(record) && today !== "held" && today !== "rejected" && !isSlashed(store, record);
}

/** The records that open and that the caller may see. Whatever follows a link for a caller gets its records here. */
export const loadVisible = ({ store, caller }: Reading, seqs: Iterable<number>) =>
  loadAll(store, seqs).filter((record) => isVisible(store, caller, record));

/** Whether a living record is the caller's to see. One too damaged to open is the whole store's owner's alone. */
export const canSee = (context: Reading, seq: number) =>
  seesAll(context.caller) || loadVisible(context, [seq]).length > 0;

type Place = Pick<RecordContent, "scope" | "private" | "agent">;

/** Whoever sees one of two versions may see the other, review aside. */
export const canBeVersions = (left: Place, right: Place) =>
  left.scope === right.scope && (left.private ? left.agent : undefined) === (right.private ? right.agent : undefined);

/**
 * The version that a record names as the one before or after it. Stores hold imports that name any id there, so a link that
 * leaves the record's scope or privacy leads nowhere, for the owner too, who would otherwise carry text or an erasure across.
 */
export function linkedVersion(store: Reader, from: StoredRecord, id: string | undefined): StoredRecord | undefined {
  const version = id === undefined ? undefined : tryLoad(store, store.log.seqOf(id) ?? -1);
  return version && canBeVersions(from.body, version.body) ? version : undefined;
}

/** Undefined alike for an id that is unknown, forgotten or not this caller's to see. */
export function findRecord({ store, caller }: Reading, id: string): StoredRecord | undefined {
  const seq = store.log.seqOf(id);
  const record = seq === undefined ? undefined : load(store, seq);
  // The id that an entry is filed under is not signed. The one that its body opens with is.
  if (record && record.id !== id) throw storeDamaged(`Another record stands in the place of ${id}.`, "record_damaged");
  return record && isVisible(store, caller, record) ? record : undefined;
}

export const unknownRecord = (id: string, code = "record_not_found") =>
  badInput(`There is no record ${JSON.stringify(id.slice(0, 64))}. It may have been forgotten.`, code);

export function requireRecord(context: Reading, id: string): StoredRecord {
  const record = findRecord(context, id);
  if (record) return record;
  const { store, caller } = context;
  if (seesAll(caller) && store.projections.isLost(store.log.seqOf(id) ?? -1)) {
    throw badInput(`Record ${id} is lost: a recovery found no key or no ciphertext for it.`, "record_lost");
  }
  throw unknownRecord(id);
}

/** The scope to filter by, if any. A bound caller cannot name another. */
export function scopeFilter({ scope }: Caller, asked: string | undefined): string | undefined {
  if (scope !== undefined && asked !== undefined && asked !== scope) {
    throw new MemsealError("scope_forbidden", "This memory is bound to another scope.");
  }
  return scope ?? asked;
}

/** The one scope to write to or search in. */
export const scopeFor = (caller: Caller, asked: string | undefined) => scopeFilter(caller, asked) ?? DEFAULT_SCOPE;
