// An agent's wish to archive a protected record. It waits in the review queue as a held note on that record.

import type { Reader } from "../../store/reader.js";
import type { Writing } from "../context.js";
import { load, loadAll } from "../load.js";
import type { RecordState, StoredRecord } from "../model.js";
import { annotate } from "../write/annotations.js";

const ARCHIVE_REQUESTS = "archive_request";

/** An agent can write into any collection, but cannot set `made_by`. */
export const isArchiveRequest = ({ body }: StoredRecord) =>
  body.collection === ARCHIVE_REQUESTS && body.made_by === "annotation";

export const requestsToArchive = (store: Reader, record: StoredRecord) =>
  loadAll(store, store.catalog.children(record.seq)).filter(
    (note) => isArchiveRequest(note) && note.state.status === "held",
  );

/** Returns the request's id: the same one for as long as it waits. */
export function requestArchiving(context: Writing, record: StoredRecord, reason: string | undefined): string {
  const { store, caller } = context;
  const waiting = requestsToArchive(store, record).find(({ body }) => body.agent === caller.agent);
  if (waiting) return waiting.id;
  // It quotes nothing of its record, which retention may erase without it.
  const note = { collection: ARCHIVE_REQUESTS, text: `Archive record ${record.id}`, agent: caller.agent, reason };
  const held: Partial<RecordState> = { status: "held", held_for: ["archives_protected"] };
  return annotate(context, [record], { ...note, origin: "agent" }, held).id;
}

/** The record that a request is about. Undefined if it is forgotten, or this is no request. */
export function recordToArchive(store: Reader, request: StoredRecord): StoredRecord | undefined {
  const [parent] = isArchiveRequest(request) ? store.catalog.parents(request.seq) : [];
  return parent && load(store, parent.seq);
}
