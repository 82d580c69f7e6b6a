import * as z from "zod";
import type { Transaction } from "../memory/atomic.js";
import type { MemoryRecord } from "../records/view.js";
import { annotations } from "./collections.js";

export const CHECK_RESULTS = ["confirmed", "changed", "unavailable"] as const;
export type CheckResult = (typeof CHECK_RESULTS)[number];

export const WATCHES = {
  collection: "watch",
  ownerOnly: true,
  /** Without a maximum age, it ends the watch before it. */
  data: z.object({ max_age_ms: z.number().optional(), locator: z.string().optional() }),
};

export const CHECKS = {
  collection: "freshness_check",
  ownerOnly: true,
  /** `confirmed_at` is carried forward, so that the newest check says all. */
  data: z.object({ result: z.enum(CHECK_RESULTS), confirmed_at: z.string() }),
};

export interface Freshness {
  id: string;
  state: "unwatched" | "fresh" | "stale" | "changed";
  /** When a check last confirmed it or, before the first, when it was recorded. */
  confirmedAt: string;
  maxAgeMs?: number;
  locator?: string;
  lastCheck?: { result: CheckResult; at: string };
}

/** A new version is watched as the one before it was. */
function watchOf(transaction: Transaction, record: MemoryRecord) {
  for (let version: MemoryRecord | undefined = record; version; ) {
    const [watch] = annotations(transaction, WATCHES, version);
    if (watch) return watch.data;
    version = version.supersedes === undefined ? undefined : transaction.get(version.supersedes);
  }
  return undefined;
}

function stateOf(lastResult: CheckResult | undefined, age: number, maxAge: number | undefined): Freshness["state"] {
  if (lastResult === "changed") return "changed";
  if (maxAge === undefined) return "unwatched";
  return age > maxAge ? "stale" : "fresh";
}

export function freshnessOf(transaction: Transaction, record: MemoryRecord): Freshness {
  const { max_age_ms: maxAgeMs, locator } = watchOf(transaction, record) ?? {};
  const [check] = annotations(transaction, CHECKS, record);
  // Not `lastConfirmedAt`, which an agent can reset without looking at anything.
  const confirmedAt = check?.data.confirmed_at ?? record.recordedAt;
  const age = transaction.now.getTime() - Date.parse(confirmedAt);
  return {
    id: record.id,
    state: stateOf(check?.data.result, age, maxAgeMs),
    confirmedAt,
    maxAgeMs,
    locator,
    lastCheck: check && { result: check.data.result, at: check.record.recordedAt },
  };
}
