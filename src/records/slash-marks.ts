// Puts a slash on records, or takes it off.

import { changeRecord, detailOf, isReported } from "./change.js";
import type { Writing } from "./context.js";
import { descendantsOf } from "./lineage.js";
import { loadAll } from "./load.js";

/** Each descendant carries the mark itself, so that forgetting the slashed record does not clear them. */
export function markRecords(context: Writing, root: string, seqs: number[], slashed: boolean, reason?: string) {
  const { store } = context;
  return loadAll(store, new Set([...seqs, ...descendantsOf(store, seqs)])).flatMap((record) => {
    const { slashed_by = [] } = record.state;
    const reported = record.id === root || isReported(context, record) ? record.id : [];
    const settlesDoubt = record.id === root && record.state.slashed_in_doubt;
    if (slashed_by.includes(root) === slashed && !settlesDoubt) return slashed ? reported : [];
    const others = slashed_by.filter((id) => id !== root);
    const marks = slashed ? [...others, root] : others;
    const detail = record.id === root ? detailOf(context, reason) : undefined;
    const patch = {
      slashed_by: marks.length > 0 ? marks : undefined,
      ...(settlesDoubt && { slashed_in_doubt: undefined }),
    };
    changeRecord(store, record, slashed ? "slash" : "reinstate", patch, { detail });
    return reported;
  });
}
