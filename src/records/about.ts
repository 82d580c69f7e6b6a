// Whom a record is about, for what is handed to one subject: a turn's context, or an export.

import type { Reader } from "../store/reader.js";
import { parentSeqs, sourcesOf, subjectsOf } from "./lineage.js";
import { loadAll } from "./load.js";
import type { StoredRecord } from "./model.js";
import { partyById } from "./parties.js";

/** Whether each of a record's inherited subjects came from a parent, or from the record that it corrects. */
function canTrace(
  store: Reader,
  record: StoredRecord,
  subjects: string[],
  parents: StoredRecord[],
  corrected: StoredRecord[],
) {
  // A revert takes them from an earlier version, which the walk reaches by `supersedes`.
  if (record.body.made_by === "revert") return true;
  const passedOn = new Set([...subjectsOf(store, [...parents, ...corrected]), ...sourcesOf(store, corrected)]);
  return subjects.every((id) => passedOn.has(id));
}

/**
 * A correction counts the sources of what it corrects among its subjects, and passes them on. They are not its topic.
 * One that may have come through a record which is forgotten or damaged, or was left out of an import, is taken to be.
 */
function areMereSources(store: Reader, start: StoredRecord, parties: Set<string>): boolean {
  const sources = new Set<string>();
  const seqsOf = (id: string | undefined) => {
    const seq = id === undefined ? undefined : store.catalog.seqOf(id);
    return seq === undefined ? [] : [seq];
  };
  const above = new Set([start.seq]);
  for (const at of above) {
    for (const record of loadAll(store, [at])) {
      const { body, state } = record;
      if (body.parties?.subject?.some((id) => parties.has(id))) return false;
      const linked = parentSeqs(store, at);
      const [parents, corrected] = [loadAll(store, linked), loadAll(store, seqsOf(body.corrects))];
      const inherited = subjectsOf(store, [record]).filter((id) => parties.has(id));
      if (inherited.length > 0 && parents.length < linked.length) return false;
      if (!canTrace(store, record, inherited, parents, corrected)) return false;
      for (const id of sourcesOf(store, corrected)) sources.add(id);
      for (const next of [...linked, ...seqsOf(body.corrects), ...seqsOf(state.supersedes)]) above.add(next);
    }
  }
  return [...parties].every((id) => sources.has(id));
}

/** Whether a record has this subject, or has none and derives from no record that has another. */
export function isAboutNobodyElse(store: Reader, record: StoredRecord, subject: string): boolean {
  const { body } = record;
  if (body.subject !== undefined) return body.subject === subject;
  const others = subjectsOf(store, [record]).filter((id) => partyById(store, id)?.name !== subject);
  return others.length === 0 || areMereSources(store, record, new Set(others));
}
