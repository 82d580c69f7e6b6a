// Checks what a caller gave against a schema.
import * as z from "zod";
import { badInput } from "./error.js";
import { label } from "./fields.js";

const LIMITS = ["subject", "scope", "scopes", "agent"];

/** Whether a field of an input says whose records a call reaches. It goes by name, so that none is open by omission. */
export const isLimit = (key: string, field: unknown) =>
  LIMITS.includes(key) && field instanceof z.ZodOptional && field.unwrap() !== label;

/** A limit that is given with no value is a user id that went missing, and must not come to mean everyone. */
function refuseMissingLimit(schema: z.ZodType, input: unknown): void {
  if (!(schema instanceof z.ZodObject) || typeof input !== "object" || input === null) return;
  for (const key of LIMITS) {
    if (!(key in input && isLimit(key, schema.shape[key]))) continue;
    const value = Reflect.get(input, key);
    if (value === undefined || value === null) throw badInput(`${key}: is ${value}. Name one, or leave it out.`);
  }
}

/** Throws `invalid_input` with the first fault, named by its field. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, where = ""): z.output<Schema> {
  refuseMissingLimit(schema, input);
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const issue = result.error.issues[0];
  const field = [where, issue?.path.join(".")].filter(Boolean).join(" ");
  const fault = issue?.message
    .replace(/^Invalid (input|option): /, "")
    .replace(/\s+/g, " ")
    .slice(0, 300);
  throw badInput(`${field || "The input"}: ${fault}.`);
}

/** For options that have no schema. A mistyped `passphrase` must not leave a store unprotected. */
export function refuseUnknown<Options extends object>(options: Options, known: readonly (keyof Options)[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name as keyof Options));
  if (unknown !== undefined) throw badInput(`There is no option ${JSON.stringify(unknown.slice(0, 64))}.`);
}
