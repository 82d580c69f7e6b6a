// What memseal notes about records is itself a record, derived from them, so that it is sealed and erased as they are.

import type { Reader } from "../../store/reader.js";
import type { Writing } from "../context.js";
import { loadAll } from "../load.js";
import { DEFAULT_SCOPE, type RecordContent, type StoredRecord } from "../model.js";
import type { Draft } from "./draft.js";
import { type WriteResult, writeRecord } from "./write.js";

type Note = Pick<RecordContent, "text"> & Partial<RecordContent>;

/** Writes a draft that is forgotten with any of its parents. It is private if any of `about` is. */
export function writeAnnotation(context: Writing, about: StoredRecord[], draft: Draft): WriteResult {
  const owned = about.find(({ body }) => body.private)?.body;
  const content: RecordContent = {
    made_by: "annotation",
    ...draft.content,
    ...(owned && { private: true, agent: owned.agent }),
  };
  return writeRecord(context, { ...draft, content });
}

/** For a note in memseal's own words, which need no redaction. */
export function annotate(context: Writing, about: StoredRecord[], note: Note, state?: Draft["state"]): WriteResult {
  const scope = about[0]?.body.scope ?? DEFAULT_SCOPE;
  const content: RecordContent = { scope, kind: "fact", origin: "user", importance: 0.5, ...note };
  const derivedFrom = about.map(({ id }) => id);
  return writeAnnotation(context, about, { content, state, derivedFrom, raw: "", redacted: [] });
}

/** An agent can write to any collection, so only the owner's notes count. */
export const isOwnersNote = ({ body }: StoredRecord) => body.made_by !== undefined && body.origin === "user";

export const annotationsOf = (store: Reader, record: StoredRecord, collection: string) =>
  loadAll(store, store.catalog.children(record.seq)).filter(
    (note) => note.body.collection === collection && isOwnersNote(note),
  );
