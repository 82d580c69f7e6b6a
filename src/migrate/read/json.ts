import { JSONParser, TokenType } from "@streamparser/json";
import { attempt } from "../../../base/attempt.js";
import { MemsealError } from "../../../base/error.js";
import { isObject } from "../../../base/json.js";
import { splitLines } from "../../../base/text.js";
import { fault } from "../fault.js";
import { type Item, MAX_RECORD_CHARS, type RawInput, textOf, tooLong } from "./text.js";

/** The fields under which exports list their records. */
const LISTS = ["records", "results", "memory", "links", "items", "memories", "entities", "relations", "result.points"];

export type Fields = Record<string, unknown>;

const hasText = (value: Fields) => Object.keys(value).some((name) => name.toLowerCase() === "text");

function isWrapper(value: Fields): boolean {
  const at = (list: string) => list.split(".").reduce<unknown>((inner, name) => isObject(inner) && inner[name], value);
  return !hasText(value) && LISTS.some((list) => Array.isArray(at(list)));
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
      const value: unknown = attempt(() => JSON.parse(text));
      if (value === undefined) {
        const cause = /,\s*[}\]]?\s*$/.test(text.slice(-100)) ? "it ends with a comma" : likelyCause(text);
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
  // Without a buffer, the parser drops a U+FEFF from inside a string.
  const parser = new JSONParser({ separator: "", stringBufferSize: 2 ** 16 });
  const ready: Item[] = [];
  const openedAt: number[] = [];
  let line = 1;
  let begins = 1;
  let afterComma = false;
  let listed = false;
  let unspent = 0;

  parser.onToken = ({ token }) => {
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) openedAt.push(line);
    const closes = token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET;
    if (closes && afterComma) throw fault(input.name, line, "JSON allows no comma after the last item.");
    begins = (closes ? openedAt.pop() : undefined) ?? line;
    afterComma = token === TokenType.COMMA;
  };
  parser.onValue = ({ value, parent, stack }) => {
    if (stack.length === 0) {
      const wraps = isObject(value) && isWrapper(value);
      if (listed && !wraps && !Array.isArray(value)) {
        const advice = "If it is a record, put it in [ ].";
        throw fault(input.name, begins, `this has both "text" and a list of records. ${advice}`);
      }
      if (!Array.isArray(value)) ready.push({ value, line: begins, around: wraps ? "wrapper" : undefined });
      listed = false;
    } else if (stack.length <= 3 && Array.isArray(parent)) {
      const list = stack
        .slice(1)
        .map((level) => level.key)
        .join(".");
      const root = stack[1]?.value;
      if (stack.length > 1 && !(LISTS.includes(list) && isObject(root) && !hasText(root))) return;
      ready.push({ value, line: begins, list: list || undefined });
      parent.pop();
      listed = true;
    }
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
    for (const [index, part] of splitLines(text).entries()) {
      if (index > 0) {
        write("\n");
        line++;
      }
      write(part);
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
