// What a procedure was used together with, as the host has reported it.

import { parentSeqs } from "../records/lineage.js";
import { loadAll } from "../records/load.js";
import { hasEnded, type StoredRecord, statusAt, validTo } from "../records/model.js";
import { confirmedAt } from "../records/modulation.js";
import { asOwnerLeftIt } from "../records/review/protection.js";
import { annotationsOf } from "../records/write/annotations.js";
import type { Reader } from "../store/reader.js";

export const TASK_OUTCOMES = "task_outcome";

const isConfirmedSince = (record: StoredRecord, time: number) =>
  record.state.confirmed_at !== undefined && confirmedAt(record) >= time;

/** Whether a procedure was used with something that has changed since it was last confirmed. */
export function wasUsedWithChangedPremise(store: Reader, record: StoredRecord): boolean {
  if (record.body.kind !== "procedure") return false;
  const tasks = annotationsOf(store, record, TASK_OUTCOMES);
  const coUsed = new Set(tasks.flatMap(({ seq }) => parentSeqs(store, seq)));
  return loadAll(store, coUsed).some(
    (premise) =>
      hasEnded(statusAt(premise, store.now())) &&
      premise.body.kind !== "procedure" &&
      !isConfirmedSince(asOwnerLeftIt(record), validTo(premise)) &&
      !record.state.not_premises?.includes(premise.id),
  );
}
