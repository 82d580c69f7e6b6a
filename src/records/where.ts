import { isDeepStrictEqual } from "node:util";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { normalize } from "../../base/normalize.js";
import { parse } from "../../base/parse.js";
import { canonicalJson } from "../ledger/entry.js";
import { fold } from "../search/terms.js";
import { type Moment, momentOf } from "./value-terms.js";
import type { MemoryRecord } from "./view.js";

export type Test = (record: MemoryRecord) => boolean;

export const TIMES = ["recordedAt", "lastConfirmedAt", "validFrom", "validTo"];
const NAMES = ["scope", "subject", "source", "session", "agent", "collection", "key"];
const OTHERS = "id text status kind origin confidence importance private object tags derivedFrom orphan policy";
export const FIELDS = new Set([...TIMES, ...NAMES, ...OTHERS.split(" ")]);

const MAX_CONDITIONS = 256;

type Check = (value: unknown) => boolean;

export const lackCommonZone = (left: Moment, right: Moment) =>
  left.form !== right.form && left.form !== "day" && right.form !== "day";

const isComposite = (value: unknown) => typeof value === "object" && value !== null;

/** One instant is the same in every zone. */
function momentKey(value: unknown): string | undefined {
  const moment = momentOf(value);
  return moment && `${moment.form} ${moment.start}`;
}

/** A list, such as `tags`, equals each of its items too. A test costs the size of the value, however many the operands. */
function oneOf(operands: Json, name: string): Check {
  if (!Array.isArray(operands)) throw badInput(`where: ${name} takes a list.`);
  const plain = new Set<unknown>(operands);
  const moments = new Set<string | undefined>(operands.flatMap((operand) => momentKey(operand) ?? []));
  const composites = new Set(operands.filter(isComposite).map(canonicalJson));
  const isSame = (value: unknown) => plain.has(value) || (moments.size > 0 && moments.has(momentKey(value)));
  return (value) =>
    isSame(value) ||
    (composites.size > 0 && isComposite(value) && composites.has(canonicalJson(value))) ||
    (Array.isArray(value) && value.some(isSame));
}

const equalTo = (operand: Json, name: string) => oneOf([operand], name);

function containing(operand: Json, name: string): Check {
  if (typeof operand === "string" && operand.length > field.MAX_SHORT_LENGTH)
    throw badInput(`where: ${name} takes at most ${field.MAX_SHORT_LENGTH} characters.`);
  const part = typeof operand === "string" ? fold(operand) : undefined;
  return (value) =>
    typeof value === "string"
      ? part !== undefined && fold(value).includes(part)
      : Array.isArray(value) && value.some((item) => isDeepStrictEqual(item, operand));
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
  ["$ne", (operand, name) => not(equalTo(operand, name))],
  ["$in", oneOf],
  ["$nin", (operand, name) => not(oneOf(operand, name))],
  ["$gt", ordered("end", (value, bound) => value > bound)],
  ["$gte", ordered("start", (value, bound) => value >= bound)],
  ["$lt", ordered("start", (value, bound) => value < bound)],
  ["$lte", ordered("end", (value, bound) => value <= bound)],
  ["$contains", containing],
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
  if (NAMES.includes(name) && typeof operand === "string") return normalize(operand);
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

/** One operator of a filter, on the field that was `asked` for and that a record knows by `name`. */
export interface Clause {
  asked: string;
  name: string;
  operator: string;
  operand: Json;
  check: Check;
}

function clausesOn(asked: string, condition: Json): Clause[] {
  const name = fieldName(asked);
  const unknown = (operator: string) =>
    badInput(
      `where: ${JSON.stringify(operator.slice(0, 40))} is not one of ${[...OPERATORS.keys()].join(" ")}. Name a nested field as a.b.`,
    );
  if (asked.startsWith("$")) throw badInput("where: each key names a field, and all must hold. Operators go inside.");
  const clauses = operatorsOf(condition).map(([operator, given]) => {
    const compile = OPERATORS.get(operator);
    if (!compile) throw unknown(operator);
    const operand = normalised(name, operator, given);
    return { asked, name, operator, operand, check: compile(operand, operator) };
  });
  if (clauses.length === 0) throw badInput(`where: ${JSON.stringify(asked.slice(0, 40))} has no condition.`);
  return clauses;
}

export const clausesOf = (where: JsonObject) =>
  Object.entries(where).flatMap(([asked, condition]) => clausesOn(asked, condition));

/** Throws `invalid_input` for an unknown operator, whether or not any record is tested. */
export function compileWhere(where: JsonObject): Test {
  const tests = clausesOf(where).map(({ asked, check }) => ({ read: readerOf(asked), check }));
  return (record) => tests.every(({ read, check }) => check(read(record)));
}

const hasHole = (value: unknown, depth: number): boolean =>
  value === undefined ||
  (depth > 0 && isObject(value) && Object.values(value).some((item) => hasHole(item, depth - 1)));

/** JSON would drop a condition that is `undefined`, and the filter would then match more than was meant. */
export const whereInput = field.anyObject
  .refine((value) => Object.keys(value).length <= MAX_CONDITIONS, {
    error: `must name at most ${MAX_CONDITIONS} fields`,
    abort: true,
  })
  .refine(
    (value) => Object.keys(value).every((name) => name.length <= field.MAX_NAME_LENGTH),
    `must name each field in at most ${field.MAX_NAME_LENGTH} characters`,
  )
  .refine((value) => !hasHole(value, 2), "has a condition that is undefined")
  .pipe(field.jsonObject);
