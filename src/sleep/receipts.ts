// Every consolidation leaves a receipt in the log, and can be taken back.

import { createHash } from "node:crypto";
import { MemsealError } from "../../base/error.js";
import { canonicalJson, isoTime } from "../ledger/entry.js";
import { changeRecord } from "../records/change.js";
import type { Reading, Writing } from "../records/context.js";
import { loadAll } from "../records/load.js";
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

/** Over the id and state of every active record. Text is fixed by its id, and a receipt must outlive it, so none is hashed. */
export function visibleStateHash({ store }: Reading): string {
  const digest = createHash("sha256");
  for (const { seq } of store.catalog.records()) {
    for (const record of loadAll(store, [seq])) {
      const { confidence, good, bad, valid_to, slashed_by } = record.state;
      if (statusAt(record, store.now()) === "active")
        digest.update(canonicalJson({ id: record.id, confidence, good, bad, valid_to, slashed_by }));
    }
  }
  return digest.digest("hex");
}

export function logReceipt(store: Writer, receipt: Facts): ConsolidationReceipt {
  const { id } = store.appendEvent("consolidation", { receipt });
  return { id, at: isoTime(store.now()), ...receipt };
}

export function receiptsOf(store: Reader): (ConsolidationReceipt & { undone: boolean })[] {
  const undone = new Set(
    store.catalog.events("undo").map((seq) => store.bodies.open<Body & { receipt: string }>(seq)?.body.receipt),
  );
  return store.catalog.events("consolidation").flatMap((seq) => {
    const body = store.bodies.open<Body & { receipt: Facts }>(seq)?.body;
    const id = store.catalog.idOf(seq);
    return body ? { id, at: body.at, ...body.receipt, undone: undone.has(id) } : [];
  });
}

export interface Undoing {
  receipt: string;
  /** The ids of the added records, now archived. */
  archived: string[];
  state: string;
  /** False if anything else has changed since the consolidation. */
  restored: boolean;
}

/** A consolidation only adds, so undoing it only archives. It cannot bring back anything that was forgotten since. */
export function undo(context: Writing, id: string | undefined): Undoing {
  const { store } = context;
  const added = ({ links, hubs, summaries }: ConsolidationReceipt) => [...links, ...hubs, ...summaries];
  const receipt = receiptsOf(store).findLast(
    (each) => !each.undone && added(each).length > 0 && (id ?? each.id) === each.id,
  );
  if (!receipt) throw new MemsealError("nothing_to_undo", "There is no such consolidation left to undo.");
  const seqs = added(receipt).flatMap((record) => store.catalog.seqOf(record) ?? []);
  const archived = loadAll(store, seqs)
    .filter(({ state }) => state.status === "active" || (state.status === "invalidated" && !state.superseded_by))
    .map((record) => changeRecord(store, record, "archive", { status: "archived" }).id);
  store.appendEvent("undo", { receipt: receipt.id });
  const state = visibleStateHash(context);
  return { receipt: receipt.id, archived, state, restored: state === receipt.stateBefore };
}
