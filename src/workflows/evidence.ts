// Whether what a record rests on still holds. It is asked again at every read, because forgetting, archiving and the
// passing of time leave derived records marked active.

import { badInput, MemsealError } from "../../base/error.js";
import type { Transaction } from "../memory/atomic.js";
import type { RememberOptions } from "../records/operations.js";
import type { MemoryRecord } from "../records/view.js";
import { unknownRecord } from "../records/visible.js";
import { fold } from "../search/terms.js";
import { freshnessOf } from "./watches.js";

/** Whether a record can be relied on. `stale` can be cured by a check of the overdue evidence. */
export type Footing = "holds" | "stale" | "retired" | "held";

export const isCurrent = (transaction: Transaction, { status, key, validFrom }: MemoryRecord) =>
  status === "active" && (key === undefined || Date.parse(validFrom) <= transaction.now.getTime());

const valueIn = ({ object, text }: MemoryRecord) => fold(object ?? text).trim();

/** The record, or the version that has merely restated its value. */
function currentVersionOf(transaction: Transaction, id: string): MemoryRecord | undefined {
  let record = transaction.get(id);
  while (record?.status === "superseded" && record.supersededBy !== undefined) {
    const next = transaction.get(record.supersededBy);
    record = next?.policy === "keyed" && valueIn(next) === valueIn(record) ? next : undefined;
  }
  return record && isCurrent(transaction, record) ? record : undefined;
}

export function footingOf(transaction: Transaction, record: MemoryRecord): Footing {
  if (record.status !== "active") return record.status === "held" ? "held" : "retired";
  if (transaction.isSlashed(record.id)) return "retired";
  let footing: Footing = "holds";

  for (const id of record.derivedFrom) {
    const evidence = currentVersionOf(transaction, id);
    if (!evidence) return "retired";
    if (freshnessOf(transaction, evidence).state === "stale") footing = "stale";
  }
  return footing;
}

export function requireRecord(transaction: Transaction, id: string): MemoryRecord {
  const record = transaction.get(id);
  if (record) return record;
  throw unknownRecord(id);
}

export function requireCurrent(transaction: Transaction, id: string): MemoryRecord {
  const record = requireRecord(transaction, id);
  if (isCurrent(transaction, record)) return record;
  const state = record.status === "active" ? "not valid yet" : record.status;
  throw new MemsealError("not_current", `Record ${id} is ${state}. Read the current one, and use its id.`);
}

/** Returns the ids, for `derivedFrom`. */
export function requireEvidence(transaction: Transaction, ids: string[], scope: string): string[] {
  for (const id of ids) {
    if (requireCurrent(transaction, id).scope !== scope) {
      throw badInput(`Record ${id} is in another scope. Evidence must be in the scope of what rests on it.`);
    }
  }
  return ids;
}

type Lineage = Pick<RememberOptions, "subject" | "source"> & { scope: string; evidence: string[] };

/** Writes a record that rests on its evidence. */
export function rememberOn(transaction: Transaction, lineage: Lineage, text: string, fields: RememberOptions) {
  const { scope, subject, source } = lineage;
  const derivedFrom = requireEvidence(transaction, lineage.evidence, scope);
  return transaction.remember(text, { scope, subject, source, derivedFrom, ...fields });
}
