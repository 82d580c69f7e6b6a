import { isDeepStrictEqual } from "node:util";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import { DAY_MS } from "../search/document.js";
import { fold } from "../search/terms.js";
import type { MemoryRecord } from "./view.js";

export type Test = (record: MemoryRecord) => boolean;

const TIMES = ["recordedAt", "lastConfirmedAt", "validFrom", "validTo"];
const NAMES = ["scope", "subject", "source", "session", "agent", "collection", "key"];
const OTHERS = "id text status kind origin confidence importance private object tags derivedFrom orphan policy";
export const FIELDS = new Set([...TIMES, ...NAMES, ...OTHERS.split(" ")]);

type Check = (value: unknown) => boolean;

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

export const lackCommonZone = (left: Moment, right: Moment) =>
  left.form !== right.form && left.form !== "day" && right.form !== "day";

/** A list, such as `tags`, equals each of its items too. One instant is the same in every zone. */
function equalTo(operand: Json): Check {
  const moment = momentOf(operand);
  const isSameMoment = (other?: Moment) => other?.form === moment?.form && other?.start === moment?.start;
  const isSame = (value: unknown) => value === operand || (moment !== undefined && isSameMoment(momentOf(value)));
  return (value) => isSame(value) || isDeepStrictEqual(value, operand) || (Array.isArray(value) && value.some(isSame));
}

function oneOf(operand: Json, name: string): Check {
  if (!Array.isArray(operand)) throw badInput(`where: ${name} takes a list.`);
  const checks = operand.map(equalTo);
  return (value) => checks.some((check) => check(value));
}

const ordered =
  (edge: "start" | "end", holds: (value: number | string, bound: number | string) => boolean) =>
  (bound: Json, name: string): Check => {
    if (typeof bound !== "number" && typeof bound !== "string")
      throw badInput(`where: ${name} takes a number or a string.`);
    const limit = momentOf(bound);
    if (!limit) return (value) => typeof value === typeof bound && holds(value as typeof bound, bound);
    return (value) => {
      const moment = momentOf(value);
      if (moment) return !lackCommonZone(moment, limit) && holds(moment.start, limit[edge]);
      // A year or a month alone sorts rightly as text. Other text is no time at all.
      return typeof value === "string" && /^\d{4}(-\d\d)?$/.test(value) && holds(value, bound);
    };
  };

const not =
  (check: Check): Check =>
  (value) =>
    !check(value);

const OPERATORS = new Map<string, (operand: Json, name: string) => Check>([
  ["$eq", equalTo],
  ["$ne", (operand) => not(equalTo(operand))],
  ["$in", oneOf],
  ["$nin", (operand, name) => not(oneOf(operand, name))],
  ["$gt", ordered("end", (value, bound) => value > bound)],
  ["$gte", ordered("start", (value, bound) => value >= bound)],
  ["$lt", ordered("start", (value, bound) => value < bound)],
  ["$lte", ordered("end", (value, bound) => value <= bound)],
  [
    "$contains",
    (operand) => (value) =>
      typeof value === "string"
        ? typeof operand === "string" && fold(value).includes(fold(operand))
        : Array.isArray(value) && value.some((item) => isDeepStrictEqual(item, operand)),
  ],
]);

/** A value of `meta`, by its exact name or else by a dotted path. */
export function metaValue(meta: JsonObject, name: string): Json | undefined {
  const own = (from: Json | undefined, part: string) =>
    isObject(from) && Object.hasOwn(from, part) ? from[part] : undefined;
  return Object.hasOwn(meta, name)
    ? meta[name]
    : name
        .replace(/^meta\./, "")
        .split(".")
        .reduce(own, meta);
}

/** Writes an operand as the record's field is written, so that the two can be compared. */
function normalised(name: string, operator: string, operand: Json): Json {
  if (Array.isArray(operand)) return operand.map((item) => normalised(name, operator, item));
  if (NAMES.includes(name) && typeof operand === "string") return operand.normalize("NFC");
  if (!TIMES.includes(name) || operator === "$contains") return operand;
  return parse(operator === "$lte" || operator === "$gt" ? field.endTime : field.time, operand, `where ${name}`);
}

export const fieldName = (asked: string) => asked.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());

/** Reads a field of the record, or else of its `meta`. */
export function readerOf(asked: string): (record: MemoryRecord) => unknown {
  const name = fieldName(asked);
  return (record) =>
    (FIELDS.has(name) ? record[name as keyof MemoryRecord] : undefined) ?? metaValue(record.meta, asked);
}

/** Each operator of a condition, with its operand. */
export const operatorsOf = (condition: Json) =>
  Object.entries(isObject(condition) ? condition : { [Array.isArray(condition) ? "$in" : "$eq"]: condition });

function compileCondition(asked: string, condition: Json): Test {
  const [name, read] = [fieldName(asked), readerOf(asked)];
  const unknown = (operator: string) =>
    badInput(
      `where: ${JSON.stringify(operator.slice(0, 40))} is not one of ${[...OPERATORS.keys()].join(" ")}. Name a nested field as a.b.`,
    );
  if (asked.startsWith("$")) throw badInput("where: each key names a field, and all must hold. Operators go inside.");
  const checks = operatorsOf(condition).map(([operator, operand]) => {
    const compile = OPERATORS.get(operator);
    if (!compile) throw unknown(operator);
    return compile(normalised(name, operator, operand), operator);
  });
  if (checks.length === 0) throw badInput(`where: ${JSON.stringify(asked.slice(0, 40))} has no condition.`);
  return (record) => {
    const value = read(record);
    return checks.every((check) => check(value));
  };
}

/** Throws `invalid_input` for an unknown operator, whether or not any record is tested. */
export function compileWhere(where: JsonObject): Test {
  const tests = Object.entries(where).map(([name, condition]) => compileCondition(name, condition));
  return (record) => tests.every((test) => test(record));
}

const hasHole = (value: unknown, depth: number): boolean =>
  value === undefined ||
  (depth > 0 && isObject(value) && Object.values(value).some((item) => hasHole(item, depth - 1)));

/** JSON would drop a condition that is `undefined`, and the filter would then match more than was meant. */
export const whereInput = field.anyObject
  .refine((value) => !hasHole(value, 2), "has a condition that is undefined")
  .pipe(field.jsonObject);
