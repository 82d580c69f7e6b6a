// A document's JSON, which must read the same to a parser and to a person: docs/formats.md, "Documents".
import { hasMoreValues, isObject, parseJson, repeatsAMember, respellsANumber, utf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { failed, unchecked } from "../core/problem.js";
import { cutLongLists } from "./long-lists.js";

const MAX_DEPTH = 64;
const CHUNK_LENGTH = 32 * 1024;

export const malformed = (why: string) => failed("document_malformed", `The file ${why}.`);

/** RFC 8785, for a value that came from JSON. */
export function canonical(value: unknown, depth = 0): string {
  if (depth > MAX_DEPTH) throw malformed(`nests more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, depth + 1)).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const member = (name: string) => `${JSON.stringify(name)}:${canonical(value[name], depth + 1)}`;
  return `{${Object.keys(value).sort().map(member).join(",")}}`;
}

/** An array, or a list that is not held as one. */
export const isList = (value: unknown): value is Iterable<unknown> =>
  typeof value === "object" && value !== null && Symbol.iterator in value;

/** As `canonical`, for a whole document. `encode` is given no more than one item of a long list at a time. */
export function* canonicalPieces(
  value: unknown,
  encode: (part: unknown) => string = canonical,
  depth = 0,
): Generator<string> {
  let comma = "";
  if (isList(value)) {
    yield "[";
    for (const item of value) {
      yield comma + encode(item);
      comma = ",";
    }
    yield "]";
  } else if (isObject(value) && depth < 2) {
    yield "{";
    for (const name of Object.keys(value).sort()) {
      yield `${comma}${encode(name)}:`;
      yield* canonicalPieces(value[name], encode, depth + 1);
      comma = ",";
    }
    yield "}";
  } else yield encode(value);
}

/** The same text in fewer pieces. */
export function* inChunks(pieces: Iterable<string>): Generator<string> {
  let chunk = "";
  for (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

export function* inUtf8(pieces: Iterable<string>): Generator<Uint8Array> {
  for (const chunk of inChunks(pieces)) yield utf8(chunk);
}

export function isSame(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (!Array.isArray(left) || !Array.isArray(right)) return canonical(left) === canonical(right);
  return left.length === right.length && left.every((item, i) => isSame(item, right[i]));
}

function checkValues(json: Uint8Array, most: number, where = ""): void {
  if (hasMoreValues(json, most)) throw unchecked("too_large", `The file holds more than ${most} values${where}.`);
}

/** Undefined if it is not JSON. */
function parsePart(json: Uint8Array, depth: number): unknown {
  checkValues(json, LIMITS.partValues, " outside its long lists, or in one of their items");
  const value = parseJson(json);
  if (value === undefined) return undefined;
  canonical(value, depth); // Refuses what nests too deep.
  if (repeatsAMember(json, value)) throw malformed("gives a member twice");
  if (respellsANumber(json)) throw malformed("spells a number so that it reads as another");
  return value;
}

/** A run of no items is a comma too many, unless it is the whole list. */
function isWellFormed(runs: Iterable<Uint8Array>, depth: number): boolean {
  const lengths = Array.from(runs, (run) => (parsePart(run, depth) as unknown[] | undefined)?.length);
  return lengths.every((length) => length !== undefined && (length > 0 || lengths.length === 1));
}

/** What a member that is a long list is to hold. */
export type ListReader = (list: Iterable<unknown>) => Iterable<unknown>;

/** Undefined unless it is a JSON object. `longLists` go by the names of members, of the object or of one within it. */
export function parseDocument(json: Uint8Array, longLists: Record<string, ListReader> = {}) {
  checkValues(json, LIMITS.fileValues);
  const cut = cutLongLists(json, Object.keys(longLists));
  const document = cut && parsePart(cut.rest, 0);
  if (!cut || !isObject(document)) return undefined;
  for (const holder of [document, ...Object.values(document).filter(isObject)]) {
    for (const [name, read] of Object.entries(longLists)) {
      const list = Array.isArray(holder[name]) ? cut.lists[holder[name][0]] : undefined;
      if (!list) continue;
      if (!isWellFormed(list.texts(), holder === document ? 1 : 2)) return undefined;
      holder[name] = read(list);
    }
  }
  return document;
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

export const longListOf =
  <Value>(test: Shape<Value>): Shape<Iterable<Value>> =>
  (value): value is Iterable<Value> => {
    if (!isList(value)) return false;
    for (const item of value) if (!test(item)) return false;
    return true;
  };

/** Reads a list into an array. It stops after an item that does not fit, which is enough to have the list refused. */
export const arrayOf =
  (test: Shape<unknown>): ListReader =>
  (list) => {
    const items = [];
    for (const item of list) {
      items.push(item);
      if (!test(item)) break;
    }
    return items;
  };

/** An object has exactly the members named, so nothing rides along unchecked. A later version builds on `members`. */
export function objectOf<Members extends Record<string, Shape<unknown>>>(members: Members) {
  const tests = Object.entries(members);
  const hasThem = (value: unknown): value is { [Name in keyof Members]: Of<Members[Name]> } =>
    isObject(value) && Object.keys(value).length === tests.length && tests.every(([name, test]) => test(value[name]));
  return Object.assign(hasThem, { members });
}
