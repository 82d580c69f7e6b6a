// What can still be read of a record when part of the store is damaged.

import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import { STATUSES } from "../ledger/entry.js";
import type { Body } from "../store/bodies.js";
import type { Reader } from "../store/reader.js";
import { load } from "./load.js";
import type { ChangeBody, RecordBody, StoredRecord } from "./model.js";

/** Whether an entry is, or may be, a record that should open. */
export function shouldOpen({ catalog }: Reader, seq: number): boolean {
  const kind = catalog.kindOf(seq);
  return kind === "unreadable" || (kind === "record" && catalog.hasBody(seq));
}

/** For exports, which count damage, and for erasure, which has rules of its own for it. */
export function intact(store: Reader, seq: number, size?: number): StoredRecord | undefined {
  try {
    return load(store, seq, size);
  } catch (error) {
    if (error instanceof MemsealError && error.code === "record_damaged") return undefined;
    throw error;
  }
}

/** A damaged page counts as a body that does not open, so that it hides no other. */
function openOrMeet<Content extends Body>(store: Reader, seq: number) {
  const opened = attempt(() => store.bodies.open<Content>(seq));
  if (!opened && store.catalog.hasBody(seq)) store.meetDamage(seq);
  return opened;
}

/** The record in the newest of its states that opens, and with its logged status. Outside `despiteDamage`, damage throws. */
export function lastReadable(store: Reader, seq: number): StoredRecord | undefined {
  const { catalog } = store;
  const status = STATUSES.find((known) => known === catalog.status(seq));
  const opened = status && openOrMeet<RecordBody>(store, seq);
  if (!opened) return undefined;
  const changes = catalog.changes(seq).flatMap((change) => openOrMeet<ChangeBody>(store, change) ?? []);
  const { state } = changes.at(-1)?.body ?? opened.body;
  return { seq, id: opened.owner, body: opened.body, state: { ...state, status } };
}

/** The records whose text opens, in the order given. Outside `despiteDamage`, damage throws. */
export const readable = (store: Reader, seqs: Iterable<number>): StoredRecord[] =>
  [...seqs].flatMap((seq) => intact(store, seq) ?? lastReadable(store, seq) ?? []);
