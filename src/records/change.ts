import type { JsonObject } from "../../base/json.js";
import { type ChangeAction, isoTime, type Links } from "../ledger/entry.js";
import type { Writer } from "../store/writer.js";
import type { Calling, Reading, Writing } from "./context.js";
import { unwalkedBelow } from "./lineage.js";
import { loadAll } from "./load.js";
import { EPISODES, isRetired, type RecordState, type StoredRecord, statusAt, validTo } from "./model.js";
import { isActiveAt, outlineOf } from "./versions/outlines.js";
import { isVisible } from "./visible.js";
import { Redactor } from "./write/draft.js";

/** Logs one decision about a record. `record` must be fresh: its whole state is sealed again. */
export function changeRecord<Changed extends StoredRecord>(
  store: Writer,
  record: Changed,
  action: ChangeAction,
  patch: Partial<RecordState>,
  { detail, links }: { detail?: JsonObject; links?: Links } = {},
): Changed {
  const state = { ...record.state, ...patch };
  const status = state.status === record.state.status ? undefined : state.status;
  store.appendSealed({ type: "change", record: record.id, action, status, ...links }, record.id, { state, detail });
  return { ...record, state };
}

/** A reason, as a change keeps it. */
export const detailOf = (context: Calling, reason: string | undefined): JsonObject | undefined =>
  reason === undefined ? undefined : { reason: new Redactor(context).text(reason) };

/** What memseal keeps for itself: episodes, ratifications, task outcomes, links. */
const isBookkeeping = ({ body }: StoredRecord) =>
  body.collection === EPISODES || (body.collection !== undefined && body.made_by !== undefined);

/** Whether a result names a record that a decision reached. The decision reaches it either way. */
export const isReported = ({ store, caller }: Reading, record: StoredRecord) =>
  isVisible(store, caller, record) && !isBookkeeping(record);

/**
 * Ends records as of `time`, and returns the ids of those that were active and are the caller's to hear of. One that
 * is out of use already is only marked, so that no approval, restore, revert or rederivation brings it back as true.
 */
export function invalidate(
  context: Writing,
  records: StoredRecord[],
  cause: string,
  time: number,
  detail?: JsonObject,
) {
  const { store } = context;
  const invalidated = [];
  for (const record of records) {
    const status = statusAt(record, store.now());
    const { invalidated_by, valid_to = isoTime(time) } = record.state;
    // To be wrong in itself outweighs resting on something wrong, which can be mended.
    const isNews = invalidated_by === undefined || (cause === record.id && invalidated_by !== cause);
    if (status === "active" && time < validTo(record)) {
      const patch = { invalidated_by: cause, valid_to: isoTime(time), status: "invalidated" as const };
      changeRecord(store, record, "invalidate", patch, { detail });
      if (isReported(context, record)) invalidated.push(record.id);
    } else if (isNews && status !== "active" && status !== "rejected" && !isRetired(record)) {
      changeRecord(store, record, "invalidate", { invalidated_by: cause, valid_to }, { detail });
    }
  }
  return invalidated;
}

/** Invalidates all that derives from `roots`, however far down, except the records that are spared. */
export function invalidateDerived(
  context: Writing,
  roots: { seq: number; id: string }[],
  time: number,
  isSpared = (_: number) => false,
) {
  const { store } = context;
  const hasFallen = (seq: number) => {
    const outline = outlineOf(store, seq);
    return outline?.hasInvalidator === true && !isActiveAt(outline, store.now());
  };
  const walked = new Set<number>();
  return roots.flatMap((root) => {
    const derived = unwalkedBelow(store, [root.seq], walked).filter((seq) => !hasFallen(seq) && !isSpared(seq));
    return invalidate(
      context,
      loadAll(
        store,
        derived.sort((a, b) => a - b),
      ),
      root.id,
      time,
    );
  });
}
