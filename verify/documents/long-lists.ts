// A report lists every erasure, and parsed whole it would take several times its bytes. So its long lists are cut out of
// its text, and parsed a run of items at a time. `JSON.parse` still judges every byte but the commas between runs.
import { concatBytes } from "@noble/hashes/utils.js";
import { fromUtf8, parseJson, utf8 } from "../core/encoding.js";

const [QUOTE, BACKSLASH, COMMA, COLON, BRACKET, BRACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x5b, 0x7b];
const [END_BRACKET, END_BRACE, SPACE] = [0x5d, 0x7d, 0x20];
const RUN_BYTES = 32 * 1024;
/** Each has a name of its own, in the document or in one of its few members. */
const MOST_LISTS = 100;

/** A list that stays in the file's bytes, and is parsed again whenever it is gone through. */
export class LongList implements Iterable<unknown> {
  constructor(private readonly runs: Uint8Array[]) {}

  /** The JSON of each run, as a list. */
  *texts(): Generator<Uint8Array> {
    for (const run of this.runs) yield concatBytes(Uint8Array.of(BRACKET), run, Uint8Array.of(END_BRACKET));
  }

  *[Symbol.iterator]() {
    for (const text of this.texts()) yield* JSON.parse(fromUtf8(text));
  }
}

/** The position of the quote that ends the string which begins at `start`. */
function endOfString(json: Uint8Array, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== QUOTE) at += json[at] === BACKSLASH ? 2 : 1;
  return at;
}

function nonBlankBefore(json: Uint8Array, position: number): number {
  let at = position - 1;
  while (at >= 0 && (json[at] ?? 0) <= SPACE) at--;
  return at;
}

const nesting = (byte: number | undefined) =>
  Number(byte === BRACKET || byte === BRACE) - Number(byte === END_BRACKET || byte === END_BRACE);

/** The items from `start` on, in runs, and the position of the bracket that ends their list. */
function listFrom(json: Uint8Array, start: number): { list: LongList; end: number } {
  const runs = [];
  let [from, at, depth] = [start, start, 0];
  for (; at < json.length; at++) {
    if (json[at] === QUOTE) at = endOfString(json, at);
    depth += nesting(json[at]);
    if (depth < 0) break;
    if (json[at] !== COMMA || depth > 0 || at - from < RUN_BYTES) continue;
    runs.push(json.subarray(from, at));
    from = at + 1;
  }
  return { list: new LongList([...runs, json.subarray(from, at)]), end: at };
}

/**
 * Cuts out the lists that have one of these names, in the outermost object or in an object just within it. In `rest`,
 * each is replaced by a list of one number, its place in `lists`. Undefined if there are more than a document has.
 */
export function cutLongLists(json: Uint8Array, names: string[]): { rest: Uint8Array; lists: LongList[] } | undefined {
  const [kept, lists]: [Uint8Array[], LongList[]] = [[], []];
  let [from, depth, lastString] = [0, 0, { start: 0, end: 0 }];
  /** Whether a colon, and nothing else but blanks, lies between the last string and this position. */
  function isAfterName(position: number): boolean {
    const colon = nonBlankBefore(json, position);
    return json[colon] === COLON && nonBlankBefore(json, colon) === lastString.end;
  }
  const lastName = () => String(parseJson(json.subarray(lastString.start, lastString.end + 1)));
  for (let at = 0; at < json.length; at++) {
    if (json[at] === QUOTE) {
      lastString = { start: at, end: endOfString(json, at) };
      at = lastString.end;
    } else if (json[at] === BRACKET && isAfterName(at) && depth <= 2 && names.includes(lastName())) {
      if (lists.length === MOST_LISTS) return undefined;
      const { list, end } = listFrom(json, at + 1);
      kept.push(json.subarray(from, at + 1), utf8(String(lists.length)));
      lists.push(list);
      from = at = end;
    } else depth += nesting(json[at]);
  }
  return { rest: concatBytes(...kept, json.subarray(from)), lists };
}
