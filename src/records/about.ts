// Whom a record is about, for what is handed to one subject: a turn's context, or an export.
import type { Store } from "../store/store.js";
import type { StoredRecord } from "./model.js";
import { partyById } from "./parties.js";
import { loadAll } from "./read.js";

/** A correction counts the sources of what it corrects among its subjects, and passes them on. They are not its topic. */
function areMereSources(store: Store, record: StoredRecord, parties: string[]): boolean {
  const sources = new Set<string>();
  const seqOf = (id: string | undefined) => (id === undefined ? [] : (store.log.seqOf(id) ?? []));
  const above = new Set([record.seq]);
  for (const at of above) {
    for (const { body, state } of loadAll(store, [at])) {
      if (body.parties?.subject?.some((id) => parties.includes(id))) return false;
      const corrected = seqOf(body.corrects);
      for (const { body: old } of loadAll(store, [corrected].flat())) {
        for (const id of [...(old.parties?.source ?? []), ...(old.parties?.inherited_source ?? [])]) sources.add(id);
      }
      const parents = store.projections.parents(at).map(({ seq }) => seq);
      for (const next of [parents, corrected, seqOf(state.supersedes)].flat()) above.add(next);
    }
  }
  return parties.every((id) => sources.has(id));
}

/** Whether a record has this subject, or has none and derives from no record that has another. */
export function isAboutNobodyElse(store: Store, record: StoredRecord, subject: string): boolean {
  const { body } = record;
  if (body.subject !== undefined) return body.subject === subject;
  const others = body.parties?.inherited_subject?.filter((id) => partyById(store, id)?.name !== subject) ?? [];
  return others.length === 0 || areMereSources(store, record, others);
}
