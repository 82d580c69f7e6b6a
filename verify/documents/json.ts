// A document's JSON, which must read the same to a parser and to a person: docs/formats.md, "Documents".
import { hasMoreValues, isObject, parseJson, repeatsAMember, respellsANumber, utf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { failed, unchecked } from "../core/problem.js";

const MAX_DEPTH = 64;

export const malformed = (why: string) => failed("document_malformed", `The file ${why}.`);

/** RFC 8785, for a value that came from JSON. */
export function canonical(value: unknown, depth = 0): string {
  if (depth > MAX_DEPTH) throw malformed(`nests more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, depth + 1)).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const member = (name: string) => `${JSON.stringify(name)}:${canonical(value[name], depth + 1)}`;
  return `{${Object.keys(value).sort().map(member).join(",")}}`;
}

export const isSame = (left: unknown, right: unknown) => canonical(left) === canonical(right);

export function parseDocument(json: string): Record<string, unknown> | undefined {
  const bytes = utf8(json);
  if (hasMoreValues(bytes, LIMITS.fileValues)) {
    throw unchecked("too_large", `The file holds more than ${LIMITS.fileValues} values.`);
  }
  const value = parseJson(json);
  if (!isObject(value)) return undefined;
  canonical(value); // Refuses what nests too deep.
  if (repeatsAMember(bytes, value)) throw malformed("gives a member twice");
  if (respellsANumber(bytes)) throw malformed("spells a number so that it reads as another");
  return value;
}

/** A typed test of untrusted JSON. */
type Shape<Value> = (value: unknown) => value is Value;
export type Of<Test> = Test extends Shape<infer Value> ? Value : never;

export const isText = (value: unknown): value is string => typeof value === "string";
export const isFlag = (value: unknown): value is boolean => typeof value === "boolean";
export const isTime = (value: unknown): value is string =>
  isText(value) && /^\d{4}-/.test(value) && new Date(value).toJSON() === value;

export const oneOf =
  <const Word extends string>(...words: Word[]): Shape<Word> =>
  (value): value is Word =>
    words.some((word) => word === value);

export const orNull =
  <Value>(test: Shape<Value>): Shape<Value | null> =>
  (value): value is Value | null =>
    value === null || test(value);

export const listOf =
  <Value>(test: Shape<Value>): Shape<Value[]> =>
  (value): value is Value[] =>
    Array.isArray(value) && value.every((item) => test(item));

/** An object has exactly the members named, so nothing rides along unchecked. */
export function objectOf<Members extends Record<string, Shape<unknown>>>(members: Members) {
  const tests = Object.entries(members);
  return (value: unknown): value is { [Name in keyof Members]: Of<Members[Name]> } =>
    isObject(value) && Object.keys(value).length === tests.length && tests.every(([name, test]) => test(value[name]));
}
