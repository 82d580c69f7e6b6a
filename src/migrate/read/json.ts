import { JSONParser, TokenType } from "@streamparser/json";
import { attempt } from "../../../base/attempt.js";
import { MemsealError } from "../../../base/error.js";
import { isObject } from "../../../base/json.js";
import { splitLines } from "../../../base/text.js";
import { fault, locate } from "../fault.js";
import { MAX_DEPTH, MAX_VALUES, parseBounded, TOO_DEEP, TOO_WIDE } from "./bounded-json.js";
import { type Item, MAX_RECORD_CHARS, type RawInput, textOf, tooLong } from "./text.js";

/** The fields under which exports list their records. */
const LISTS = ["records", "results", "memory", "links", "items", "memories", "entities", "relations", "result.points"];

const LIST_PATHS = LISTS.map((list) => list.split("."));
/** What lies around the lists may be a system's other tables, and is only held. */
const MAX_WRAPPER_VALUES = 4 * MAX_VALUES;

export type Fields = Record<string, unknown>;

const namesText = (name: unknown) => typeof name === "string" && name.length === 4 && name.toLowerCase() === "text";
const hasText = (value: Fields) => Object.keys(value).some(namesText);

function isWrapper(value: Fields): boolean {
  const at = (path: string[]) => path.reduce<unknown>((inner, name) => isObject(inner) && inner[name], value);
  return !hasText(value) && LIST_PATHS.some((path) => Array.isArray(at(path)));
}

function likelyCause(text: string): string {
  const word = /": ?-?(NaN|Infinity|None|True|False|undefined)\b/.exec(text)?.[1];
  return word ? `JSON has no ${word}` : "look for a missing comma, quote or bracket";
}

/** True if the first line is a record by itself. Anything else goes to the slower reader, which takes any layout. */
export function isJsonLines(head: string): boolean {
  const first: unknown = attempt(() => JSON.parse(splitLines(head.trimStart())[0] ?? ""));
  return isObject(first) && !isWrapper(first);
}

export async function* jsonLineItems(input: RawInput): AsyncGenerator<Item> {
  let line = 0;
  let rest = "";
  function* parsed(texts: string[]): Generator<Item> {
    for (const text of texts) {
      line++;
      if (!text.trim()) continue;
      const value = locate(input.name, line, () => parseBounded(text));
      if (value === undefined) {
        const cause = /,\s*(?:[}\]]\s*)?$/.test(text.slice(-100)) ? "it ends with a comma" : likelyCause(text);
        throw fault(input.name, line, `this line is not one JSON value: ${cause}.`);
      }
      yield { value, line };
    }
  }
  for await (const text of textOf(input)) {
    const lines = splitLines(text);
    lines[0] = rest + lines[0];
    if (lines[0].length > MAX_RECORD_CHARS) throw tooLong(input, line + 1);
    rest = lines.pop() ?? "";
    yield* parsed(lines);
  }
  yield* parsed([rest]);
}

/** The records of an array, of a wrapper such as `{ results }`, or of several of these in a row, as saved pages are. */
export async function* jsonItems(input: RawInput): AsyncGenerator<Item> {
  // Without a buffer, the parser drops a U+FEFF from inside a string, and keeps each digit of a number apart.
  const parser = new JSONParser({ separator: "", stringBufferSize: 2 ** 16, numberBufferSize: 2 ** 10 });
  const ready: Item[] = [];
  /** How much the parser holds, now and when each open bracket was met. */
  let [values, chars] = [0, 0];
  const opened: { line: number; values: number; chars: number }[] = [];
  let line = 1;
  let begins = 1;
  let afterComma = false;
  let listed = false;
  let rootHasText = false;
  let unspent = 0;

  const tooLarge = (at: number, cause: string) => fault(input.name, at, cause, "too_large");
  /** The parser has let go of all that came since the list, or the file, began. */
  function release(item: Item | undefined): void {
    const before = opened.at(-1) ?? { values: 0, chars: 0 };
    if (item && !item.around && values - before.values > MAX_VALUES) throw tooLarge(item.line, TOO_WIDE);
    if (item) ready.push(item);
    ({ values, chars } = before);
  }

  parser.onToken = ({ token, value }) => {
    const opens = token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET;
    const closes = token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET;
    if (closes && afterComma) throw fault(input.name, line, "JSON allows no comma after the last item.");
    afterComma = token === TokenType.COMMA;
    if ((opens || afterComma) && ++values > MAX_WRAPPER_VALUES) throw tooLarge(line, TOO_WIDE);
    if (token === TokenType.STRING) chars += String(value).length;
    if (chars > MAX_RECORD_CHARS) throw tooLong(input, line);
    if (opens && opened.push({ line, values, chars }) > MAX_DEPTH) throw tooLarge(line, TOO_DEEP);
    begins = (closes ? opened.pop()?.line : undefined) ?? line;
  };
  parser.onValue = ({ value, key, parent, stack }) => {
    if (stack.length === 0) {
      const wraps = isObject(value) && isWrapper(value);
      if (listed && !wraps && !Array.isArray(value)) {
        const advice = "If it is a record, put it in [ ].";
        throw fault(input.name, begins, `this has both "text" and a list of records. ${advice}`);
      }
      release(Array.isArray(value) ? undefined : { value, line: begins, around: wraps ? "wrapper" : undefined });
      [listed, rootHasText] = [false, false];
    } else if (stack.length <= 3 && Array.isArray(parent)) {
      const isHere = (path: string[]) =>
        path.length === stack.length - 1 && path.every((name, at) => name === stack[at + 1]?.key);
      const list = LISTS[LIST_PATHS.findIndex(isHere)];
      if (stack.length > 1 && (!list || rootHasText)) return;
      release({ value, line: begins, list });
      parent.pop();
      listed = true;
    } else if (stack.length === 1) rootHasText ||= namesText(key);
  };

  const refusal = (error: unknown, cause: string) =>
    error instanceof MemsealError ? error : fault(input.name, line, cause);
  function write(part: string): void {
    try {
      parser.write(part);
    } catch (error) {
      const cause = part === "\n" ? "a quotation mark is not closed on this line" : likelyCause(part);
      throw refusal(error, `this is not valid JSON: ${cause}.`);
    }
  }
  for await (const text of textOf(input)) {
    const parts = splitLines(text);
    for (const [index, part] of parts.entries()) {
      // One line end stands for a run of them.
      if (index === 1 || parts[index - 1]) write("\n");
      if (index > 0) line++;
      if (part) write(part);
    }
    unspent = ready.length > 0 ? 0 : unspent + text.length;
    if (unspent > MAX_RECORD_CHARS) throw tooLong(input, line);
    yield* ready.splice(0);
  }
  try {
    parser.end();
  } catch (error) {
    throw refusal(error, "the JSON ends before it is complete. Was the file cut short?");
  }
  yield* ready;
}
