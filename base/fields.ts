// The building blocks of every input schema. Parsing a parsed value changes nothing, so doors may parse first.
import * as z from "zod";
import type { Json, JsonObject } from "./json.js";

const MAX_TEXT_BYTES = 1024 * 1024;
export const MAX_NAME_LENGTH = 1024;
const MAX_META_BYTES = 256 * 1024;
const MAX_META_DEPTH = 32;

const string = z.string().refine((value) => value.isWellFormed(), "must be valid Unicode, with no lone surrogate");
const filled = string.refine((value) => value.trim() !== "", "must not be empty");

export const text = filled.refine((value) => Buffer.byteLength(value) <= MAX_TEXT_BYTES, "must be at most 1 MiB");

/** A subject, source, scope or key: an exact string in NFC. */
export const name = filled.max(MAX_NAME_LENGTH).normalize("NFC");

/** The subject or scope of a record that is being written. It limits nothing, so it may be given as `undefined`. */
export const label = name.clone();

export const shortText = filled.max(4096);

export const id = z.string().regex(/^[0-9a-f]{32}$/, "must be an id of 32 hex digits");

/** An id to look up. One that cannot exist is simply not found. */
export const anyId = z.string().min(1).max(MAX_NAME_LENGTH);

export const share = z.number().min(0).max(1);

function isJson(value: unknown, depth: number): value is Json {
  if (value === null || typeof value === "boolean") return true;
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || depth === 0) return false;
  if (Array.isArray(value)) return value.every((item) => isJson(item, depth - 1));
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) return false;
  return Object.entries(value).every(
    ([key, item]) => key.isWellFormed() && (item === undefined || isJson(item, depth - 1)),
  );
}

/** An object with every key that it was given. `z.record` would drop `__proto__`. */
export const anyObject = z
  .custom<Record<string, unknown>>(z.util.isPlainObject, "must be an object")
  .meta({ type: "object", propertyNames: { type: "string" }, additionalProperties: {} });

export const jsonObject = anyObject
  .refine((value) => isJson(value, MAX_META_DEPTH + 1), {
    error: `must be plain JSON, at most ${MAX_META_DEPTH} levels deep`,
    abort: true,
  })
  .refine((value) => Buffer.byteLength(JSON.stringify(value)) <= MAX_META_BYTES, "must be at most 256 KiB")
  .overwrite((value) => JSON.parse(JSON.stringify(value))) as z.ZodType<JsonObject, { [key: string]: unknown }>;

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

function timeField(timeOfBareDate: string) {
  const parsed = z.string().transform((value, context) => {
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
