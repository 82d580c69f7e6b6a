// Typed tests of untrusted JSON. An object has exactly the members named, so nothing rides along unchecked.
import { isObject } from "../core/encoding.js";

export type Shape<Value> = (value: unknown) => value is Value;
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

export function objectOf<Members extends Record<string, Shape<unknown>>>(members: Members) {
  const tests = Object.entries(members);
  return (value: unknown): value is { [Name in keyof Members]: Of<Members[Name]> } =>
    isObject(value) && Object.keys(value).length === tests.length && tests.every(([name, test]) => test(value[name]));
}
