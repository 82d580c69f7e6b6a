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
  source: field.name.optional().describe("Who says so (with an attestation, by default the old record's source)"),
  attestation: rememberInput.shape.attestation,
  reason: field.shortText.optional().describe("Why it is being corrected"),
  capability: rememberInput.shape.capability,
});

/** The correction keeps the old record's place and labels. It does not keep its source or parents, which were wrong. */
export function correct(context: Writing, { id, reason, ...input }: z.output<typeof correctInput>): WriteResult {
  const old = requireRecord(context, id).body;
  const { scope, subject, session, collection, key, kind, importance, tags, meta } = old;
  const source = input.source ?? (input.attestation && old.source);
  const draft = draftOf(context, { ...input, source, scope, subject, session, collection, key, kind, importance });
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

function retract(context: Writing, records: StoredRecord[], reason: string | undefined): string[] {
  const detail = detailOf(context, reason);
  return records.flatMap((record) => invalidate(context, [record], record.id, context.store.now(), detail));
}

/** Invalidates records as wrong in themselves, and then all that derives from them. */
export function retractWithDerived(context: Writing, records: StoredRecord[], reason: string | undefined): string[] {
  const own = new Set(records.map(({ seq }) => seq));
  return [
    ...retract(context, records, reason),
    ...invalidateDerived(context, records, context.store.now(), (seq) => own.has(seq)),
  ];
}

/** Invalidates a source's records and all that derives from them. Nothing is erased. */
export function retractLineage(context: Writing, input: z.output<typeof retractInput>): { invalidated: string[] } {
  const { store } = context;
  const links = partiesSelected(context, input.source, input).flatMap(({ seq }) => store.catalog.recordsOf(seq));
  const withRole = (wanted: string) => links.flatMap(({ record, role }) => (role === wanted ? record : []));
  const hasFallen = (record: StoredRecord) =>
    record.state.invalidated_by !== undefined && statusAt(record, store.now()) !== "active";
  const own = retractWithDerived(context, loadAll(store, new Set(withRole("source"))), input.reason);
  // What is left derives from records of that source which have been forgotten.
  const left = loadAll(store, withRole("inherited_source")).filter((record) => !hasFallen(record));
  return { invalidated: [...own, ...retract(context, left, input.reason)] };
}
