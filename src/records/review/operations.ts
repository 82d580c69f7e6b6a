import type * as z from "zod";
import { MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { operation } from "../../operations/declare.js";
import { isCompromised } from "../attestation.js";
import { noteAttestedAgain, refuseReplay } from "../attested/replay.js";
import { scopeFilter } from "../caller.js";
import { changeRecord } from "../change.js";
import type { Reading, Writing } from "../context.js";
import { parentSeqs, partiesOf } from "../lineage.js";
import { idInput, listInput, reasonField, scopeInput } from "../list.js";
import { loadAll } from "../load.js";
import { lookup } from "../lookups.js";
import { type StoredRecord, statusAt, validFrom } from "../model.js";
import { type MemoryRecord, viewOf } from "../view.js";
import { isVisible, loadVisible, placeOfCursor, requireRecord, type VisibleRecord } from "../visible.js";
import { Redactor } from "../write/draft.js";
import { endWithParents, place, requireCorrectable, settle } from "../write/placement.js";
import { findDuplicate, outcomeOf, sentToReview, type WriteResult } from "../write/write.js";
import { isArchiveRequest, recordToArchive } from "./archive-request.js";

function requireHeld(context: Reading, id: string): VisibleRecord {
  const record = requireRecord(context, id);
  if (record.state.status === "held") return record;
  throw new MemsealError("not_held", `Record ${id} is not waiting for review: it is ${record.state.status}.`);
}

/** A record that has left use since the agent asked stays as it is. */
function grantArchiving({ store }: Writing, request: StoredRecord): WriteResult {
  const record = recordToArchive(store, request);
  const isInUse = record !== undefined && statusAt(record, store.now()) === "active";
  changeRecord(store, request, "approve", { status: "archived", held_for: undefined });
  if (isInUse) changeRecord(store, record, "refute", { confidence: 0, status: "archived", before_agents: undefined });
  return { id: request.id, outcome: isInUse ? "archived" : "retired", invalidated: [], redacted: [] };
}

/** Puts a held write through the ordinary rules, against the memory as it is now. */
export function approve(context: Writing, id: string): WriteResult {
  const { store } = context;
  const record = requireHeld(context, id);
  if (isArchiveRequest(record)) return grantArchiving(context, record);
  if (isCompromised(record)) {
    throw new MemsealError("attestation_compromised", `Record ${id} came while its key was compromised. Reject it.`);
  }
  const { body } = record;
  // A correction that was sent back to the queue has been made already, and is a version like any other.
  const corrects = body.state.status === "held" ? body.corrects : undefined;
  const corrected = corrects === undefined ? undefined : requireRecord(context, corrects);
  if (corrected) requireCorrectable(context, corrected);

  const newcomer = { content: body, from: validFrom(record), corrected, isOwners: true };
  const parentIds = store.catalog.parents(record.seq).map((parent) => parent.id);
  const duplicate = corrected ? undefined : findDuplicate(context, newcomer, parentIds, partiesOf(store, record));
  if (duplicate) {
    changeRecord(store, record, "approve", { status: "rejected" }, { detail: { duplicate_of: duplicate.id } });
    noteAttestedAgain(store, duplicate.seq, body);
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
  refuseReplay(context, body);
  const placement = place(context, newcomer);
  const { supersedes, policy } = placement.state;
  const admitted = { ...placement.state, held_for: undefined, vouched: true } as const;
  changeRecord(store, record, "approve", admitted, { links: { supersedes, policy } });
  const invalidated = settle(context, placement, record);
  endWithParents(context, record.seq, body, loadAll(store, parentSeqs(store, record.seq)));
  const outcome = outcomeOf(placement.state);
  return { id, outcome, policy, supersedes, ...sentToReview(placement), invalidated, redacted: [] };
}

export function reject(context: Writing, id: string, reason?: string): VisibleRecord {
  const detail = reason === undefined ? undefined : { reason };
  return changeRecord(context.store, requireHeld(context, id), "reject", { status: "rejected" }, { detail });
}

export interface HeldRecord extends MemoryRecord {
  /** If this is an agent's request to archive a record: that record. */
  archives?: MemoryRecord;
}

function heldView(context: Reading, held: VisibleRecord): HeldRecord {
  const record = recordToArchive(context.store, held);
  const isShown = record !== undefined && isVisible(context.store, context.caller, record);
  return { ...viewOf(context, held), ...(isShown && { archives: viewOf(context, record) }) };
}

const reviewInput = scopeInput.extend({
  limit: listInput.shape.limit.describe("Records on a page (default: all)"),
  after: field.id.optional().describe("The id of the last record of the page before"),
});

/** The held records from an entry on that may be in a scope. Those of other scopes are not opened. */
function* heldIn({ store, index }: Reading, scope: string | undefined, from: number): Generator<number> {
  const { catalog } = store;
  if (scope === undefined) yield* catalog.heldRecords().filter((seq) => seq >= from);
  else if (catalog.anyHeld) {
    for (const seq of index.candidates(store, lookup.scope(scope), from)) if (catalog.status(seq) === "held") yield seq;
  }
}

function listHeld(context: Reading, { limit = Infinity, after, ...input }: z.output<typeof reviewInput>): HeldRecord[] {
  const scope = scopeFilter(context.caller, input.scope);
  const within = { ...context, caller: { ...context.caller, scope } };
  const page: HeldRecord[] = [];
  for (const seq of heldIn(context, scope, after === undefined ? 0 : placeOfCursor(context, after) + 1)) {
    if (page.length === limit) break;
    const [record] = loadVisible(within, [seq]);
    if (record?.state.status === "held") page.push(heldView(context, record));
  }
  return page;
}

export const reviewOperations = {
  /** The agents' writes that wait for the owner, oldest first, of every collection. A page shorter than `limit` is the last. */
  list: operation({
    name: "review",
    summary: "List the agents' writes that wait for approval",
    access: "owner",
    input: reviewInput,
    read: listHeld,
  }),

  /** Admits a held write, under the ordinary rules, or archives the record that an agent asked to. */
  approve: operation({
    summary: "Admit a held write, or grant a request to archive",
    access: "owner",
    input: idInput,
    parameters: (id: string) => ({ id }),
    write: (context, { id }) => approve(context, id),
  }),

  reject: operation({
    summary: "Turn a held write down",
    access: "owner",
    input: idInput.extend({ reason: reasonField }),
    parameters: (id: string, options: { reason?: string } = {}) => ({ ...options, id }),
    write: (context, { id, reason }) => viewOf(context, reject(context, id, new Redactor(context).text(reason))),
  }),
};
