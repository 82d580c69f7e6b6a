// What records are worth today, and making room by it.

import * as z from "zod";
import { entryOf } from "../../base/maps.js";
import { changeRecord } from "../records/change.js";
import type { Reading, Writing } from "../records/context.js";
import { HALF_LIFE_DAYS } from "../records/kinds.js";
import { listInput, selectRecords } from "../records/list.js";
import { loadAll } from "../records/load.js";
import type { StoredRecord } from "../records/model.js";
import { confirmedAt } from "../records/modulation.js";
import { asOwnerLeftIt, fallsWithParents, isOwners } from "../records/review/protection.js";
import { DAY_MS } from "../search/document.js";

const SAFE_SHARE = 0.3;

export const capacityInput = z.strictObject({
  limit: z.int().min(0).describe("How many active records to keep"),
  scope: listInput.shape.scope,
  dryRun: z.boolean().optional().describe("Report, and change nothing"),
});

export interface Cohort {
  /** Absent for the records that have no tag. */
  tag?: string;
  records: number;
  /** The sum of importance × confidence × decay. */
  value: number;
  good: number;
  bad: number;
}

function valueAt(record: StoredRecord, now: number): number {
  const { importance, kind } = record.body;
  const days = Math.max(0, now - confirmedAt(record)) / DAY_MS;
  return importance * record.state.confidence * 2 ** (-days / HALF_LIFE_DAYS[kind]);
}

function surplusOf<Item extends { seq: number; importance: number; value: number }>(items: Item[], limit: number) {
  const byValue = items.toSorted((a, b) => b.value - a.value || b.seq - a.seq);
  const safe = new Set(byValue.toSorted((a, b) => b.importance - a.importance).slice(0, Math.ceil(SAFE_SHARE * limit)));
  return byValue.filter((item) => !safe.has(item)).slice(limit - safe.size);
}

/**
 * Archives the surplus. Agents choose their records' importance, so theirs go before any of the owner's.
 * Nothing is erased, and `restore` brings any of it back.
 */
export function capacity(context: Writing, { limit, scope }: z.output<typeof capacityInput>) {
  const { store } = context;
  // Numbers alone are kept, so that a large store fits.
  const records = Array.from(selectRecords(context, { scope, status: "active" }), (record) => ({
    seq: record.seq,
    importance: record.body.importance,
    value: valueAt(asOwnerLeftIt(record), store.now()),
    isOwners: isOwners(record) && !fallsWithParents(record),
  }));
  const owners = records.filter((item) => item.isOwners);
  const others = records.filter((item) => !item.isOwners);
  const surplus = [...surplusOf(owners, limit), ...surplusOf(others, Math.max(0, limit - owners.length))];
  const archived = surplus.flatMap(({ seq }) =>
    loadAll(store, [seq]).map((record) => changeRecord(store, record, "archive", { status: "archived" }).id),
  );
  return { kept: records.length - archived.length, archived };
}

export function valueByCohort(context: Reading, scope: string | undefined): Cohort[] {
  const cohorts = new Map<string | undefined, Cohort>();
  for (const record of selectRecords(context, { scope, status: "active" })) {
    for (const tag of record.body.tags ?? [undefined]) {
      const cohort = entryOf(cohorts, tag, () => ({ ...(tag && { tag }), records: 0, value: 0, good: 0, bad: 0 }));
      cohort.records++;
      cohort.value += valueAt(record, context.store.now());
      cohort.good += record.state.good ?? 0;
      cohort.bad += record.state.bad ?? 0;
    }
  }
  return [...cohorts.values()].sort((a, b) => b.value - a.value);
}
