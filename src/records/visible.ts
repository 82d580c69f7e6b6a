// Who may see a record.

import { badInput } from "../../base/error.js";
import type { Reader } from "../store/reader.js";
import { isInScope, isOpenTo, seesAll } from "./caller.js";
import type { Caller, Reading } from "./context.js";
import { isGone, load, loadAll } from "./load.js";
import { isAdmitted, type StoredRecord } from "./model.js";
import { isSlashed } from "./slashed.js";

declare const wasFoundVisible: unique symbol;

/** Only `isVisible` makes one, and `viewOf` takes nothing else. So the compiler finds a link that goes round it. */
export type VisibleRecord = StoredRecord & { readonly [wasFoundVisible]: true };

/**
 * The owner sees all within the scope that it is bound to. An agent sees nothing held, rejected or slashed, nothing
 * private to another, and no collection of the owner's. A hidden record is nobody's to see.
 */
export function isVisible(store: Reader, caller: Caller, record: StoredRecord): record is VisibleRecord {
  const { body } = record;
  const { agent } = caller;
  if (!isInScope(caller.scope, body.scope) || store.catalog.isHidden(record.seq)) return false;
  if (agent === undefined) return true;
  const isShared = (!body.private || body.agent === agent) && isOpenTo(caller, body.collection);
  // The record may be as it stood at an earlier time, and have been sent back to review since.
  const today = store.catalog.status(record.seq);
  return isShared && isAdmitted(record) && today !== "held" && today !== "rejected" && !isSlashed(store, record);
}

/** The records that the caller may see. Whatever follows a link for a caller gets its records here. */
export const loadVisible = ({ store, caller }: Reading, seqs: Iterable<number>) =>
  loadAll(store, seqs).filter((record) => isVisible(store, caller, record));

/** Whether a living record is the caller's to see. One too damaged to open is the whole store's owner's alone. */
export function canSee({ store, caller }: Reading, seq: number): boolean {
  if (seesAll(caller)) return !store.catalog.isHidden(seq);
  const record = load(store, seq);
  return record !== undefined && isVisible(store, caller, record);
}

/** Undefined alike for an id that is unknown, forgotten or not this caller's to see. */
export function findRecord({ store, caller }: Reading, id: string): VisibleRecord | undefined {
  const seq = store.catalog.seqOf(id);
  const record = seq === undefined ? undefined : load(store, seq);
  return record && isVisible(store, caller, record) ? record : undefined;
}

/** Whether a record is a hidden one that the caller may erase, export or disclose. */
export const ownsHidden = (store: Reader, { scope, agent }: Caller, record: StoredRecord) =>
  agent === undefined && store.catalog.isHidden(record.seq) && isInScope(scope, record.body.scope);

export function findHidden({ store, caller }: Reading, id: string): StoredRecord | undefined {
  const seq = store.catalog.seqOf(id) ?? -1;
  const record = store.catalog.isHidden(seq) ? load(store, seq) : undefined;
  return record && ownsHidden(store, caller, record) ? record : undefined;
}

export const unknownRecord = (id: string, code = "record_not_found") =>
  badInput(`There is no record ${JSON.stringify(id.slice(0, 64))}. It may have been forgotten.`, code);

export function requireRecord(context: Reading, id: string): VisibleRecord {
  const record = findRecord(context, id);
  if (record) return record;
  const { store, caller } = context;
  if (seesAll(caller) && store.catalog.isLost(store.catalog.seqOf(id) ?? -1)) {
    throw badInput(`Record ${id} is lost: a recovery found no key or no ciphertext for it.`, "record_lost");
  }
  throw unknownRecord(id);
}

/** The last record of a page may since have been forgotten. */
export function placeOfCursor(context: Reading, id: string): number {
  const seq = context.store.catalog.seqOf(id);
  if (seq === undefined || !(isGone(context.store, seq) || canSee(context, seq) || findHidden(context, id)))
    throw unknownRecord(id);
  return seq;
}
