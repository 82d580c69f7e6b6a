// The building blocks of every input schema. Parsing a parsed value changes nothing, so doors may parse first.
import * as z from "zod";
import { isObject, type JsonObject } from "./json.js";
import { normalize } from "./normalize.js";

export const MAX_TEXT_BYTES = 1024 * 1024;
export const MAX_NAME_LENGTH = 1024;
const MAX_META_BYTES = 256 * 1024;
const MAX_META_DEPTH = 32;

const string = z.string().refine((value) => value.isWellFormed(), "must be valid Unicode, with no lone surrogate");
const filled = string.refine((value) => value.trim() !== "", "must not be empty");

const TEXT_TOO_LONG = { error: "must be at most 1 MiB", abort: true };

export const text = filled
  .max(MAX_TEXT_BYTES, TEXT_TOO_LONG)
  .refine((value) => Buffer.byteLength(value) <= MAX_TEXT_BYTES, TEXT_TOO_LONG);

/** A subject, source, scope or key: an exact string in NFC. */
export const name = filled.max(MAX_NAME_LENGTH).overwrite(normalize);

/** The subject or scope of a record that is being written. It limits nothing, so it may be given as `undefined`. */
export const label = name.clone();

export const MAX_SHORT_LENGTH = 4096;
export const shortText = filled.max(MAX_SHORT_LENGTH);

/** A date, a time or a time zone, before it is read. */
export const timeText = z.string().max(64);

export const id = z.string().regex(/^[0-9a-f]{32}$/, "must be an id of 32 hex digits");

/** An id to look up. One that cannot exist is simply not found. */
export const anyId = z.string().min(1).max(MAX_NAME_LENGTH);

export const share = z.number().min(0).max(1);

/** Undefined unless it is plain JSON. It stops once past `most`, since a value may hold one part many times over. */
function leastJsonBytes(value: unknown, depth: number, most: number): number | undefined {
  if (typeof value === "string") return value.isWellFormed() ? 1 + value.length : undefined;
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return 1;
  if (typeof value !== "object" || depth === 0) return undefined;
  const isList = Array.isArray(value);
  if (!isList && ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return undefined;
  let bytes = 1;
  for (const part of isList ? value : fieldsAndValues(value)) {
    const more = leastJsonBytes(part, depth - 1, most - bytes);
    if (more === undefined) return undefined;
    bytes += more;
    if (bytes > most) break;
  }
  return bytes;
}

const fieldsAndValues = (value: object) =>
  Object.entries(value).flatMap((entry) => (entry[1] === undefined ? [] : entry));

function jsonFault(value: unknown): string | undefined {
  const least = leastJsonBytes(value, MAX_META_DEPTH + 1, MAX_META_BYTES);
  if (least === undefined) return `must be plain JSON, at most ${MAX_META_DEPTH} levels deep`;
  const isTooLarge = least > MAX_META_BYTES || Buffer.byteLength(JSON.stringify(value)) > MAX_META_BYTES;
  return isTooLarge ? "must be at most 256 KiB" : undefined;
}

/** An object with every key that it was given. `z.record` would drop `__proto__`. */
export const anyObject = z
  .custom<Record<string, unknown>>(z.util.isPlainObject, "must be an object")
  .meta({ type: "object", propertyNames: { type: "string" }, additionalProperties: {} });

export const jsonObject = anyObject
  .superRefine((value, context) => {
    const message = jsonFault(value);
    if (message) context.addIssue({ code: "custom", message, continue: false });
  })
  .overwrite((value) => JSON.parse(JSON.stringify(value))) as z.ZodType<JsonObject, { [key: string]: unknown }>;

/** An object whose fields the caller names. They are counted before any is read. */
export const recordOf = <Value extends z.ZodType>(key: z.ZodString, value: Value, most: number) =>
  z.preprocess(
    (given: Record<string, z.input<Value>>, context) => {
      if (isObject(given) && Object.keys(given).length > most) context.addIssue(`must name at most ${most} fields`);
      return given;
    },
    z.record(key, value).meta({ maxProperties: most }),
  );

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

function timeField(timeOfBareDate: string) {
  const parsed = timeText.transform((value, context) => {
    const refuse = (message: string) => {
      context.addIssue({ code: "custom", message });
      return z.NEVER;
    };
    const [, date, clock, zone] = ISO_TIME.exec(value.trim()) ?? [];
    if (!date) return refuse("must be an ISO 8601 date or time, such as 2026-03-01 or 2026-03-01T09:30:00Z");
    if (clock && !zone) return refuse("has a time but no zone: add Z, or an offset such as +02:00");
    const offset = (zone ?? "Z").toUpperCase().replace(/^([+-]\d\d):?(\d\d)?$/, (_, h, m) => `${h}:${m ?? "00"}`);
    const time = new Date(`${date}T${clock ?? timeOfBareDate}${offset}`);
    // Date would read 30 February as a day in March.
    if (!z.iso.date().safeParse(date).success || Number.isNaN(time.getTime())) return refuse("is not a real date");
    return time.toISOString();
  });
  const fromDate = (value: unknown) => (value instanceof Date ? (value.toJSON() ?? "") : value);
  return z.preprocess(fromDate, parsed) as unknown as z.ZodType<string, string | Date>;
}

/** A bare date is the start of that UTC day. */
export const time = timeField("00:00:00");

/** A bare date is the end of that UTC day. */
export const endTime = timeField("23:59:59.999");
