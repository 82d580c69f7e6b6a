// Every consolidation leaves a receipt in the log, and can be taken back.

import { createHash } from "node:crypto";
import { MemsealError } from "../../base/error.js";
import { canonicalJson, isoTime } from "../ledger/entry.js";
import { isInScope } from "../records/caller.js";
import { changeRecord } from "../records/change.js";
import type { Reading, Writing } from "../records/context.js";
import { loadAll } from "../records/load.js";
import { recordsIn } from "../records/lookups.js";
import { statusAt } from "../records/model.js";
import type { Body } from "../store/bodies.js";
import type { Reader } from "../store/reader.js";
import type { Writer } from "../store/writer.js";

export interface ConsolidationReceipt {
  id: string;
  at: string;
  kept: boolean;
  /** Why it was rolled back. */
  reasons: ("coverage_fell" | "unsourced_words")[];
  /** The ids of the records that it added. */
  links: string[];
  hubs: string[];
  summaries: string[];
  /** Summaries left out because they would have passed the gate when their sources do not. */
  droppedForTrust: number;
  coverageBefore?: number;
  coverageAfter?: number;
  stateBefore: string;
  stateAfter: string;
}

type Facts = Omit<ConsolidationReceipt, "id" | "at">;

interface ReceiptBody extends Body {
  receipt: Facts;
  /** Its hashes are of one scope. An event may name none, so the records that it added tell which. */
  one_scope?: true;
}

/**
 * Over the id and state of every active record, of one scope or of all. Text is fixed by its id, and a receipt must
 * outlive it, so none is hashed.
 */
export function visibleStateHash(context: Reading, scope: string | undefined): string {
  const { store } = context;
  const digest = createHash("sha256");
  for (const seq of recordsIn(context, scope)) {
    for (const record of loadAll(store, [seq])) {
      const { confidence, good, bad, valid_to, slashed_by } = record.state;
      if (isInScope(scope, record.body.scope) && statusAt(record, store.now()) === "active")
        digest.update(canonicalJson({ id: record.id, confidence, good, bad, valid_to, slashed_by }));
    }
  }
  return digest.digest("hex");
}

export function logReceipt(store: Writer, receipt: Facts, scope: string | undefined): ConsolidationReceipt {
  const { id } = store.appendEvent("consolidation", { receipt, one_scope: scope === undefined ? undefined : true });
  return { id, at: isoTime(store.now()), ...receipt };
}

/** All receipts, the newest first, or only one. An undoing follows its receipt, so none is opened before it is needed. */
function* newestReceipts({ catalog, bodies }: Reader, only?: string) {
  const undone = new Set<string | undefined>();
  let seq = only === undefined ? catalog.lastEvent("consolidation") : catalog.seqOf(only);
  for (let end = Infinity; seq !== undefined && catalog.kindOf(seq) === "consolidation"; ) {
    for (const undo of catalog.events("undo", seq, end))
      undone.add(bodies.open<Body & { receipt: string }>(undo)?.body.receipt);
    const [id, body] = [catalog.idOf(seq), bodies.open<ReceiptBody>(seq)?.body];
    if (body) yield { receipt: { id, at: body.at, ...body.receipt, undone: undone.has(id) }, body };
    if (only !== undefined) return;
    [end, seq] = [seq, catalog.lastEvent("consolidation", seq)];
  }
}

export const receiptsOf = (store: Reader): (ConsolidationReceipt & { undone: boolean })[] =>
  Array.from(newestReceipts(store), ({ receipt }) => receipt).reverse();

const added = ({ links, hubs, summaries }: ConsolidationReceipt) => [...links, ...hubs, ...summaries];

function receiptToUndo(store: Reader, id: string | undefined) {
  for (const { receipt, body } of newestReceipts(store, id)) {
    if (!receipt.undone && added(receipt).length > 0) return { receipt, isOfOneScope: body.one_scope };
  }
  throw new MemsealError("nothing_to_undo", "There is no such consolidation left to undo.");
}

export interface Undoing {
  receipt: string;
  /** The ids of the added records, now archived. */
  archived: string[];
  state: string;
  /** False if anything else has changed since the consolidation, within its scope if it had one. */
  restored: boolean;
}

/** A consolidation only adds, so undoing it only archives. It cannot bring back anything that was forgotten since. */
export function undo(context: Writing, id: string | undefined): Undoing {
  const { store } = context;
  const { receipt, isOfOneScope } = receiptToUndo(store, id);
  const seqs = added(receipt).flatMap((record) => store.catalog.seqOf(record) ?? []);
  const records = loadAll(store, seqs);
  const archived = records
    .filter(({ state }) => state.status === "active" || (state.status === "invalidated" && !state.superseded_by))
    .map((record) => changeRecord(store, record, "archive", { status: "archived" }).id);
  store.appendEvent("undo", { receipt: receipt.id });
  const state = visibleStateHash(context, isOfOneScope && records[0]?.body.scope);
  return { receipt: receipt.id, archived, state, restored: state === receipt.stateBefore };
}
