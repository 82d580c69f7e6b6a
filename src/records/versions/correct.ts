import * as z from "zod";
import * as field from "../../../base/fields.js";
import type { Writing } from "../context.js";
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
