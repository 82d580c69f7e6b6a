// What memseal notes about records is itself a record, derived from them, so that it is sealed and erased as they are.
import type { Store } from "../store/store.js";
import type { Context } from "./context.js";
import type { Draft } from "./draft.js";
import { DEFAULT_SCOPE, type RecordContent, type StoredRecord } from "./model.js";
import { loadAll } from "./read.js";
import { type WriteResult, writeRecord } from "./write.js";

type Note = Pick<RecordContent, "text"> & Partial<RecordContent>;

/** Writes a record that is forgotten with any of `about`. It takes the scope and privacy of the first of them. */
export function annotate(context: Context, about: StoredRecord[], note: Note, state?: Draft["state"]): WriteResult {
  const owned = about.find(({ body }) => body.private)?.body;
  const content: RecordContent = {
    scope: about[0]?.body.scope ?? DEFAULT_SCOPE,
    kind: "fact",
    origin: "user",
    importance: 0.5,
    made_by: "annotation",
    ...(owned && { private: true, agent: owned.agent }),
    ...note,
  };
  return writeRecord(context, { content, state, derivedFrom: about.map(({ id }) => id), raw: "", redacted: [] });
}

/** An agent can write to any collection, so only the owner's notes count. */
export const isOwnersNote = ({ body }: StoredRecord) => body.made_by !== undefined && body.origin === "user";

export const annotationsOf = (store: Store, record: StoredRecord, collection: string) =>
  loadAll(store, store.projections.children(record.seq)).filter(
    (note) => note.body.collection === collection && isOwnersNote(note),
  );
