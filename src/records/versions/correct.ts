import * as z from "zod";
import * as field from "../../../base/fields.js";
import { detailOf, invalidate, invalidateDerived } from "../change.js";
import type { Writing } from "../context.js";
import { loadAll } from "../load.js";
import { type StoredRecord, statusAt } from "../model.js";
import { partiesSelected } from "../parties.js";
import { requireRecord } from "../visible.js";
import { draftOf, Redactor, rememberInput } from "../write/draft.js";
import { type WriteResult, writeRecord } from "../write/write.js";

export const correctInput = z.strictObject({
  id: field.anyId.describe("The record that is wrong"),
  text: field.text.describe("What is right"),
  object: rememberInput.shape.object,
  source: field.name.optional().describe("Who says so"),
  reason: field.shortText.optional().describe("Why it is being corrected"),
  capability: rememberInput.shape.capability,
});

/** The correction keeps the old record's place and labels. It does not keep its source or parents, which were wrong. */
export function correct(context: Writing, { id, reason, ...input }: z.output<typeof correctInput>): WriteResult {
  const old = requireRecord(context, id).body;
  const { scope, subject, session, collection, key, kind, importance, tags, meta } = old;
  const draft = draftOf(context, { ...input, scope, subject, session, collection, key, kind, importance });
  Object.assign(draft.content, {
    kind_stated: old.kind_stated,
    tags,
    meta,
    corrects: id,
    reason: new Redactor(context).text(reason),
  });
  if (old.private) Object.assign(draft.content, { private: true, agent: old.agent });
  if (draft.raw && reason) draft.raw += `\n${reason}`;
  return writeRecord(context, draft);
}

export const retractInput = z.strictObject({
  source: field.name.describe("The source that was wrong"),
  scope: field.name.optional().describe("The scope that the source is in"),
  allScopes: z.boolean().optional().describe("Retract that name in every scope"),
  reason: field.shortText.optional().describe("Why"),
});

/** Invalidates a source's records and all that derives from them. Nothing is erased. */
export function retractLineage(context: Writing, input: z.output<typeof retractInput>): { invalidated: string[] } {
  const { store } = context;
  const links = partiesSelected(context, input.source, input).flatMap(({ seq }) => store.catalog.recordsOf(seq));
  const withRole = (wanted: string) => links.flatMap(({ record, role }) => (role === wanted ? record : []));
  const detail = detailOf(context, input.reason);
  const retract = (records: StoredRecord[]) =>
    records.flatMap((record) => invalidate(context, [record], record.id, store.now(), detail));
  const hasFallen = (record: StoredRecord) =>
    record.state.invalidated_by !== undefined && statusAt(record, store.now()) !== "active";
  const own = new Set(withRole("source"));
  return {
    invalidated: [
      ...retract(loadAll(store, own)),
      ...invalidateDerived(context, loadAll(store, own), store.now(), (seq) => own.has(seq)),
      // What is left derives from records of that source which have been forgotten.
      ...retract(loadAll(store, withRole("inherited_source")).filter((record) => !hasFallen(record))),
    ],
  };
}
