// The library is camelCase and the network doors are snake_case. This carries operations across.
import * as z from "zod";
import { asLibraryOption, MemsealError, type OptionSpeller } from "../../base/error.js";
import { isObject } from "../../base/json.js";
import { isLimit, parse } from "../../base/parse.js";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export const snakeCase = (name: string) =>
  /^[a-z][a-zA-Z0-9]*$/.test(name) ? name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`) : name;

export const asArgument: OptionSpeller = (name, value) => asLibraryOption(snakeCase(name), value);

const KEYED_BY_DATA = new Set(["meta", "payload", "body"]);

/** Keys that are data are never respelt: those of users' own JSON, and of a signed body. */
export function isKeptAsWritten(field: string, holder: object): boolean {
  const isResultOfJob = field === "result" && "payload" in holder;
  return isResultOfJob || KEYED_BY_DATA.has(field);
}

export function toWire(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toWire);
  if (!isObject(value) || value instanceof Date) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [snakeCase(name), isKeptAsWritten(name, value) ? item : toWire(item)]),
  );
}

/**
 * Respells only the names that the schema declares. `null` stands for a field left out, as many clients send it, except
 * in a limit, where `parse` refuses it.
 */
export function fromWire(schema: z.core.$ZodType, value: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodNullable) {
    return fromWire(schema.unwrap(), value);
  }
  if (schema instanceof z.ZodPipe) return fromWire(schema.in instanceof z.ZodTransform ? schema.out : schema.in, value);
  if (schema instanceof z.ZodUnion) {
    const readings = schema.options.map((option) => fromWire(option, value));
    return readings.find((reading) => schema.safeParse(reading).success) ?? value;
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) return value.map((item) => fromWire(schema.element, item));
  if (!(schema instanceof z.ZodObject && isObject(value))) return value;
  const declared = new Map(Object.keys(schema.shape).map((name) => [snakeCase(name), name]));
  return Object.fromEntries(
    Object.entries(value).flatMap(([given, item]) => {
      const name = declared.get(given);
      if (name === undefined) return [[given, item]];
      const field = schema.shape[name];
      const isLeftOut = item === null && !isLimit(name, field) && !field.safeParse(null).success;
      return isLeftOut ? [] : [[name, fromWire(field, item)]];
    }),
  );
}

/** What a caller must send, as JSON Schema in snake_case. */
export function wireSchema(schema: z.ZodType): JsonSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      const { properties, required } = jsonSchema;
      if (required) jsonSchema.required = required.map(snakeCase);
      if (!properties) return;
      jsonSchema.properties = Object.fromEntries(Object.entries(properties).map(([name, of]) => [snakeCase(name), of]));
    },
  });
  return described;
}

/** As `parse`, for snake_case input, and naming the faulty field as the caller spelt it. */
export function parseWire<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  try {
    return parse(schema, fromWire(schema, input));
  } catch (error) {
    if (!(error instanceof MemsealError)) throw error;
    const message = error.message.replace(/^[\w.]+(?=:)/, (path) => path.split(".").map(snakeCase).join("."));
    throw new MemsealError(error.code, message, error.kind);
  }
}
