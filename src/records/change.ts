import type { ChangeAction, Links } from "../ledger/entry.js";
import type { Store } from "../store/store.js";
import { reach } from "./lineage.js";
import { isoTime, type JsonObject, type RecordState, type StoredRecord, statusAt, validTo } from "./model.js";
import { loadAll } from "./read.js";

/** Logs one decision about a record. `record` must be fresh: its whole state is sealed again. */
export function changeRecord(
  store: Store,
  record: StoredRecord,
  action: ChangeAction,
  patch: Partial<RecordState>,
  { detail, links }: { detail?: JsonObject; links?: Links } = {},
): StoredRecord {
  const state = { ...record.state, ...patch };
  const status = state.status === record.state.status ? undefined : state.status;
  store.appendSealed({ type: "change", record: record.id, action, status, ...links }, record.id, { state, detail });
  return { ...record, state };
}

/**
 * Ends records as of `time`, and returns the ids of those that were active. One that is held or archived is only
 * marked, so that approving or restoring it later does not bring a stale conclusion back.
 */
export function invalidate(
  store: Store,
  records: StoredRecord[],
  cause: string,
  time: number,
  detail?: JsonObject,
): string[] {
  const invalidated = [];
  for (const record of records) {
    const status = statusAt(record, store.now());
    const mark = { invalidated_by: cause, valid_to: isoTime(time) };
    if (status === "active" && time < validTo(record)) {
      changeRecord(store, record, "invalidate", { ...mark, status: "invalidated" }, { detail });
      invalidated.push(record.id);
    } else if ((status === "held" || status === "archived") && !record.state.invalidated_by) {
      changeRecord(store, record, "invalidate", mark, { detail });
    }
  }
  return invalidated;
}

/** Invalidates all that derives from `roots`, however far down, except the records `spared`. */
export function invalidateDerived(store: Store, roots: StoredRecord[], time: number, spared: Set<number>): string[] {
  // Shared between roots, so that a chain of them is walked once.
  const seen = new Set<number>();
  const unseenChildren = (seq: number) => (seen.has(seq) ? [] : seen.add(seq) && store.projections.children(seq));
  return roots.flatMap((root) => {
    const derived = [...reach([root.seq], unseenChildren)].filter((seq) => !spared.has(seq)).sort((a, b) => a - b);
    return invalidate(store, loadAll(store, derived), root.id, time);
  });
}
