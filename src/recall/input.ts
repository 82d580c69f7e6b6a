import * as z from "zod";
import * as field from "../../base/fields.js";
import { gateOptions } from "../records/gate-options.js";
import { whereInput } from "../records/where.js";

export const DEFAULT_LIMIT = 10;
const MAX_LIMIT = 10_000;
export const MAX_QUERY_LENGTH = 100_000;

const weight = z.number().min(0).max(10).optional();

export const recallInput = z.strictObject({
  query: z.string().max(MAX_QUERY_LENGTH).describe("What to look for, in plain words"),
  limit: z.int().min(1).max(MAX_LIMIT).optional().describe(`The most hits to return (default: ${DEFAULT_LIMIT})`),
  subject: field.name.optional().describe("Only records about this subject"),
  withShared: z.boolean().optional().describe("With a subject, also the records that are about nobody"),
  scope: field.name.optional().describe("The scope to search (default: global)"),
  scopes: z.array(field.name).min(1).max(1000).optional().describe("Several scopes to search together"),
  allScopes: z.boolean().optional().describe("Search every scope"),
  collection: field.name.optional().describe("This collection, in place of the ordinary records"),
  asOf: field.endTime.optional().describe("What was true at this time"),
  knownAt: field.endTime.optional().describe("What had been recorded by this time"),
  where: whereInput.optional().describe('Conditions on fields and meta, such as {"kind":"fact","year":{"$gte":2024}}'),
  prefer: z
    .array(z.strictObject({ where: whereInput, trust: field.share.optional() }))
    .max(32)
    .optional()
    .describe("Soft conditions: each that holds multiplies a score by 1 + 3·trust"),
  preferCap: z.number().min(1).optional().describe("The most that all of `prefer` may multiply a score by"),
  near: z
    .strictObject({
      target: field
        .recordOf(field.name, z.number(), 32)
        .refine((target) => Object.keys(target).length > 0, "must name a field"),
      trust: field.share.optional(),
      half: z.number().positive().optional(),
    })
    .optional()
    .describe("Favour records whose numeric meta fields lie close to `target`"),
  tieRecent: field.share.optional().describe("Order hits within this share of the best score newest first"),
  compact: z.boolean().optional().describe("Shorten replies, and keep the user's words whole"),
  minRelevance: field.share.optional().describe("Leave out hits whose relevance, from 0 to 1, is below this"),
  nameGate: z.boolean().optional().describe("Return only hits that mention a name or identifier of the query"),
  fuzzy: z.boolean().optional().describe("Respell words that no record has, by one edit"),
  weights: z
    .strictObject({
      neighbours: weight,
      session: weight,
      date: weight,
      speaker: weight,
      meaning: weight,
      rerank: weight,
    })
    .optional()
    .describe("Multiples of each signal's usual share; 0 turns one off"),
  influenceOnly: z
    .boolean()
    .optional()
    .describe("Only records that pass the gate: earned, or borne out by two other sources"),
  gate: gateOptions.optional().describe('What it takes for a witness to count, such as {"attestedOnly":true}'),
  explain: z.boolean().optional().describe("Show each factor of each score"),
});

export type RecallOptions = Omit<z.input<typeof recallInput>, "query">;
export type RecallRequest = z.output<typeof recallInput>;
