import * as z from "zod";
import * as field from "../../base/fields.js";

export const LEAST_COHERENCE = 0.18;

/** Each of these makes it harder for a witness to count. */
export const gateOptions = z.strictObject({
  attestedOnly: z.boolean().optional().describe("Count only witnesses that are attested, one for each key"),
  coherence: z
    .union([z.literal(true), field.share.min(LEAST_COHERENCE)], { error: `must be from ${LEAST_COHERENCE} to 1` })
    .optional()
    .describe(
      `The share of words that a witness must have in common with the record (default and least: ${LEAST_COHERENCE})`,
    ),
  burstSeconds: z
    .union([z.boolean(), z.number().min(0)])
    .optional()
    .describe("Witnesses recorded this close together count as one (60)"),
  seeds: z.array(field.name).max(1000).optional().describe("Count only these sources, and those that they have cited"),
  hops: z.int().min(0).max(8).optional().describe("How many citations away from a seed a witness may be (default: 1)"),
});

export type GateOptions = z.input<typeof gateOptions>;

/** Why a record may be acted on: outcomes have borne it out, independent sources have, or nothing has. */
export type Warrant = "earned" | "corroborated" | "unwarranted";
