// What can still be read of a record when part of the store is damaged.

import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import { STATUSES } from "../ledger/entry.js";
import type { Reader } from "../store/reader.js";
import { load } from "./load.js";
import type { ChangeBody, RecordBody, StoredRecord } from "./model.js";

/** Whether an entry is, or may be, a record that should open. The log speaks where the projection has no row. */
export function shouldOpen(store: Reader, seq: number): boolean {
  const status = attempt(() => store.projections.status(seq));
  if (status === "forgotten" || status === "lost") return false;
  return status !== undefined || (attempt(() => store.log.entry(seq).type) ?? "record") === "record";
}

/** Undefined if the work meets a record that does not open. */
export function unlessDamaged<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof MemsealError && error.code === "record_damaged") return undefined;
    throw error;
  }
}

/** For recall, lists and exports, which pass over damage, and for erasure, which has rules of its own for it. */
export const intact = (store: Reader, seq: number, size?: number) => unlessDamaged(() => load(store, seq, size));

export const allIntact = (store: Reader, seqs: Iterable<number>, size?: number): StoredRecord[] =>
  [...seqs].flatMap((seq) => intact(store, seq, size) ?? []);

/** The record in the newest of its states that opens, and with its logged status. */
export function lastReadable(store: Reader, seq: number): StoredRecord | undefined {
  const opened = attempt(() => store.bodies.open<RecordBody>(seq));
  if (!opened || !("text" in opened.body)) return undefined;
  const changes = (attempt(() => store.projections.changes(seq)) ?? [])
    .map((change) => attempt(() => store.bodies.open<ChangeBody>(change)))
    .filter((change) => change?.owner === opened.owner);
  const { state } = changes.at(-1)?.body ?? opened.body;
  const logged = attempt(() => store.projections.status(seq));
  const status = STATUSES.find((known) => known === logged) ?? state.status;
  return { seq, id: opened.owner, body: opened.body, state: { ...state, status } };
}

/** The records whose text opens, in the order given. */
export const readable = (store: Reader, seqs: Iterable<number>): StoredRecord[] =>
  [...seqs].flatMap((seq) => intact(store, seq) ?? lastReadable(store, seq) ?? []);
