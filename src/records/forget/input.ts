// What an erasure is asked with.
import * as z from "zod";
import * as field from "../../../base/fields.js";
import { requestIdField } from "../requests/answers.js";
import { whereInput } from "../where.js";

/** The first six are the grounds of GDPR Art. 17(1). */
const GROUNDS = [
  "no_longer_necessary",
  "consent_withdrawn",
  "objection",
  "unlawful_processing",
  "legal_obligation",
  "child_data",
  "request",
  "retention",
  "other",
] as const;
export type Ground = (typeof GROUNDS)[number];

const request = {
  requestId: requestIdField.optional(),
  ground: z.enum(GROUNDS).optional().describe("Why it is being erased"),
  receivedAt: field.time.optional().describe("When the request came"),
  dryRun: z.boolean().optional().describe("Show what would go, and change nothing"),
};

export const forgetInput = z.strictObject({
  ids: z.array(field.anyId).max(1_000_000).describe("The records to forget"),
  withDerived: z.boolean().optional().describe("Whether all that derives from them goes too. Needed if there is any"),
  withVersions: z
    .boolean()
    .optional()
    .describe(
      "Whether their other versions and exact copies go too. Needed if a filter, or a write that never stood, has any",
    ),
  ...request,
});

export const forgetWhereInput = forgetInput.omit({ ids: true }).extend({
  where: whereInput
    .refine((where) => Object.keys(where).length > 0, "must have a condition")
    .describe("Forget the records that meet these conditions, as in recall"),
  scope: field.name.optional().describe("The scope to look in (default: global, or those that `where` names)"),
});

export const forgetSubjectInput = z.strictObject({
  subject: field.name.describe("Forget all about or by this subject"),
  scope: field.name.optional().describe("The scope that the subject is in"),
  allScopes: z.boolean().optional().describe("Forget that name in every scope"),
  withSourced: z
    .boolean()
    .optional()
    .describe("Whether records about others, of which the subject was only a source, go too. Needed if there are any"),
  skipMentions: z.boolean().optional().describe("In a dry run, do not read every record for mentions of the name"),
  ...request,
});

export type ErasureRequest = z.output<z.ZodObject<typeof request>> & { scope?: string; subject?: string };
