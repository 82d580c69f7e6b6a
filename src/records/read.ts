// Opening records, and who may see them. Call these inside a transaction.
import { badInput, MemsealError } from "../../keys/error.js";
import { storeDamaged } from "../store/database.js";
import type { Store } from "../store/store.js";
import type { Caller, Context } from "./context.js";
import { type ChangeBody, DEFAULT_SCOPE, type RecordBody, type StoredRecord } from "./model.js";

/** The record as it stood after the first `size` entries. Undefined if it is forgotten, damaged or no record. */
export function tryLoad(store: Store, seq: number, size?: number): StoredRecord | undefined {
  const opened = store.bodies.open<RecordBody>(seq);
  if (!opened || !("text" in opened.body)) return undefined;
  const change = store.projections.lastChange(seq, size);
  const newest = change === undefined ? opened : store.bodies.open<ChangeBody>(change);
  const state = newest?.owner === opened.owner ? newest.body.state : undefined;
  return state && { seq, id: opened.owner, body: opened.body, state };
}

/** As `tryLoad`, but damage is an error, so that it never passes for an erasure. */
export function load(store: Store, seq: number, size?: number): StoredRecord | undefined {
  const record = tryLoad(store, seq, size);
  if (record || isGone(store, seq) || store.projections.isLost(seq)) return record;
  throw storeDamaged(`Record ${store.log.row(seq).id} does not open.`, "record_damaged");
}

export function isGone(store: Store, seq: number): boolean {
  return (store.projections.status(seq) ?? "forgotten") === "forgotten";
}

/** The records that open, in the order given. */
export function loadAll(store: Store, seqs: Iterable<number>, size?: number): StoredRecord[] {
  return [...seqs].flatMap((seq) => tryLoad(store, seq, size) ?? []);
}

/** The owner sees all within the scope that it is bound to. An agent sees nothing held, rejected or another's own. */
export function isVisible({ scope, agent }: Caller, { body, state }: StoredRecord): boolean {
  if (scope !== undefined && body.scope !== scope) return false;
  if (agent === undefined) return true;
  return state.status !== "held" && state.status !== "rejected" && (!body.private || body.agent === agent);
}

/** Undefined alike for an id that is unknown, forgotten or not this caller's to see. */
export function findRecord({ store, caller }: Context, id: string): StoredRecord | undefined {
  const seq = store.log.seqOf(id);
  const record = seq === undefined ? undefined : load(store, seq);
  // The id that an entry is filed under is not signed. The one that its body opens with is.
  if (record && record.id !== id) throw storeDamaged(`Another record stands in the place of ${id}.`, "record_damaged");
  return record && isVisible(caller, record) ? record : undefined;
}

export const unknownRecord = (id: string, code = "record_not_found") =>
  badInput(`There is no record ${JSON.stringify(id.slice(0, 64))}. It may have been forgotten.`, code);

export function requireRecord(context: Context, id: string): StoredRecord {
  const record = findRecord(context, id);
  if (record) return record;
  const { store, caller } = context;
  if (caller.scope === undefined && caller.agent === undefined && store.projections.isLost(store.log.seqOf(id) ?? -1)) {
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
