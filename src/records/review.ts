// The owner's decisions on held writes.
import { MemsealError } from "../../keys/error.js";
import { changeRecord } from "./change.js";
import type { Context } from "./context.js";
import { type StoredRecord, validFrom } from "./model.js";
import { place, requireCorrectable, settle } from "./placement.js";
import { requireRecord } from "./read.js";
import { findDuplicate, outcomeOf, type WriteResult } from "./write.js";

function requireHeld(context: Context, id: string): StoredRecord {
  const record = requireRecord(context, id);
  if (record.state.status === "held") return record;
  throw new MemsealError("not_held", `Record ${id} is not waiting for review: it is ${record.state.status}.`);
}

/** Puts a held write through the ordinary rules, against the memory as it is now. */
export function approve(context: Context, id: string): WriteResult {
  const { store } = context;
  const record = requireHeld(context, id);
  const { body } = record;
  const corrected = body.corrects === undefined ? undefined : requireRecord(context, body.corrects);
  if (corrected) requireCorrectable(corrected, store.now());

  const parentIds = store.projections.parents(record.seq).map((parent) => parent.id);
  const duplicate = corrected ? undefined : findDuplicate(context, body, parentIds);
  if (duplicate) {
    changeRecord(store, record, "approve", { status: "rejected" }, { detail: { duplicate_of: duplicate.id } });
    return { id: duplicate.id, outcome: "duplicate", invalidated: [], redacted: [] };
  }
  if (record.state.invalidated_by) {
    // What it rests on was corrected while it waited, so it replaces nothing.
    changeRecord(store, record, "approve", {
      status: "invalidated",
      valid_to: body.valid_from ?? body.at,
      held_for: undefined,
    });
    return { id, outcome: "retired", invalidated: [id], redacted: [] };
  }
  const placement = place(context, body, validFrom(record), corrected);
  const { supersedes, policy } = placement.state;
  changeRecord(
    store,
    record,
    "approve",
    { ...placement.state, held_for: undefined },
    { links: { supersedes, policy } },
  );
  const invalidated = settle(context, placement, record);
  return { id, outcome: outcomeOf(placement.state), policy, supersedes, invalidated, redacted: [] };
}

export function reject(context: Context, id: string, reason?: string): StoredRecord {
  const detail = reason === undefined ? undefined : { reason };
  return changeRecord(context.store, requireHeld(context, id), "reject", { status: "rejected" }, { detail });
}
