// A destroyed key stays on disk until the WAL has been copied into the database and truncated.

import { setTimeout as sleep } from "node:timers/promises";
import { randomId } from "../../../keys/random.js";
import { waitingAtMost } from "./database.js";
import type { Sql } from "./sql.js";

const ATTEMPTS = 20;
const ATTEMPT_WAIT_MS = 100;

/** Call in the transaction that destroys keys, so that a crash cannot lose the debt. */
export function markPurgePending(sql: Sql): void {
  sql.run("UPDATE head SET purge_pending = ?", randomId());
}

const purgeMark = (sql: Sql) => sql.value<string>("SELECT purge_pending FROM head") ?? null;

export const isPurgePending = (sql: Sql) => purgeMark(sql) !== null;

function truncateWal({ database }: Sql): boolean {
  const [result] = database.pragma("wal_checkpoint(TRUNCATE)") as { busy: number }[];
  return result?.busy === 0;
}

/** One try, outside any transaction. True if every key destroyed before the call is now gone from the files. */
export function tryPurge(sql: Sql, { waitMs = 0, evenUnmarked = false } = {}): boolean {
  const truncate = (mark: string | null) => {
    if (!truncateWal(sql)) return false;
    // Another process may have destroyed more since; its own mark must stay.
    sql.run("UPDATE head SET purge_pending = NULL WHERE purge_pending = ?", mark);
    return true;
  };
  try {
    const mark = purgeMark(sql);
    return (mark === null && !evenUnmarked) || waitingAtMost(sql, waitMs, () => truncate(mark));
  } catch {
    // The erasure itself is committed. Whatever stopped the purge, the mark stays and the next write tries again.
    return false;
  }
}

/** Waits a few seconds for readers to finish. */
export async function purge(sql: Sql): Promise<boolean> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    // The mark is not sealed, so the first try does not take its word that another process has purged.
    if (tryPurge(sql, { waitMs: ATTEMPT_WAIT_MS, evenUnmarked: attempt === 0 })) return true;
    await sleep(20);
  }
  return false;
}
