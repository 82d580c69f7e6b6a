// Terms for the values that `where` can ask for: of `meta`, and of the fields that have no lookup of their own.

import * as field from "../../base/fields.js";
import { isObject, type Json } from "../../base/json.js";
import { DAY_MS } from "../search/document.js";
import type { Selection } from "../search/selection.js";
import { flag } from "../search/text-keys.js";
import type { RecordContent } from "./model.js";

export interface Moment {
  /** A `local` time has no zone, so it compares with days and other local times, and not with instants. */
  form: "instant" | "day" | "local";
  start: number;
  end: number;
}

/** What an ISO 8601 text stands for. */
export function momentOf(value: unknown): Moment | undefined {
  if (typeof value !== "string" || value.length > 40 || !/^\d{4}-\d\d-\d\d/.test(value)) return undefined;
  const zoned = field.time.safeParse(value).data;
  const time = zoned ?? field.time.safeParse(`${value}Z`).data;
  if (time === undefined) return undefined;
  const start = Date.parse(time);
  if (value.trim().length === "2026-03-01".length) return { form: "day", start, end: start + DAY_MS - 1 };
  return { form: zoned ? "instant" : "local", start, end: start };
}

/** The most terms of one record's `meta`: one for each field, and one for each value. */
const MOST_META_TERMS = 64;
/** It has more than that, so any condition on `meta` may hold of it. */
const LARGE_META = flag("large meta");
export const ANY_META = flag("any meta");

const isScalar = (value: Json) => value === null || typeof value !== "object";
const fieldTerm = (path: string) => `field:${path}`;

/** One time has one term, however it is written. */
function valueTerm(path: string, value: Json): string {
  const moment = momentOf(value);
  return `value:${path.length} ${path}${moment ? `${moment.form} ${moment.start}` : `${typeof value} ${value}`}`;
}

function* metaTerms(value: Json, path: string): Generator<string> {
  yield fieldTerm(path);
  if (isObject(value)) for (const name in value) yield* metaTerms(value[name] as Json, `${path}.${name}`);
  else for (const item of Array.isArray(value) ? value : [value]) if (isScalar(item)) yield valueTerm(path, item);
}

function pushMetaTerms({ meta }: RecordContent, terms: string[]): void {
  const end = terms.length + MOST_META_TERMS;
  for (const name in meta) {
    for (const term of metaTerms(meta[name] as Json, name)) {
      if (terms.length === end) return void terms.push(LARGE_META);
      terms.push(term);
    }
  }
}

/** These have lookups, which know a name only as it is written. */
export const LOOKED_UP = ["scope", "subject", "source", "session", "collection", "key"] as const;
export const VALUED = ["agent", "object", "orphan", "private"] as const;

export function pushValueTerms(body: RecordContent, terms: string[]): void {
  for (const name of LOOKED_UP) if (momentOf(body[name])) terms.push(valueTerm(name, body[name] as string));
  for (const name of VALUED) if (body[name] !== undefined) terms.push(valueTerm(name, body[name]));
  // Most records are the user's, and save a term.
  if (body.origin !== "user") terms.push(valueTerm("origin", body.origin));
  for (const tag of body.tags ?? []) terms.push(valueTerm("tags", tag));
  if (body.meta === undefined) return;
  terms.push(ANY_META);
  pushMetaTerms(body, terms);
}

/** As `metaValue` reads a name. */
const pathsOf = (asked: string) => [...new Set([asked, asked.replace(/^meta\./, "")])];

/** The records whose `meta` may have a field. */
export const withField = (asked: string): Selection => ({ any: [LARGE_META, ...pathsOf(asked).map(fieldTerm)] });

/** The records in which a field may be, or list, one of some values. Undefined if one is a list or an object. */
export function withValue(asked: string, values: Json[]): Selection | undefined {
  if (!values.every(isScalar)) return undefined;
  return { any: [LARGE_META, ...pathsOf(asked).flatMap((path) => values.map((value) => valueTerm(path, value)))] };
}
