import { pipeline, Readable } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseNow } from "csv-parse/sync";
import { attempt } from "../../../base/attempt.js";
import { splitLines } from "../../../base/text.js";
import { fault, shown } from "../fault.js";
import { fieldName } from "../formats/row.js";
import { unguardRow } from "../spreadsheet.js";
import { countLineEnds, type Item, MAX_RECORD_CHARS, type RawInput, textOf, tooLong } from "./text.js";

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_LINES = 20;
const DIALECT = { trim: true, relax_column_count: true, record_delimiter: ["\r\n", "\n", "\r"] } satisfies Options;

export interface Header {
  line: number;
  delimiter: string;
  names: string[];
}

const strictCells = (text: string, delimiter: string): string[] | undefined =>
  attempt(() => parseNow(text, { ...DIALECT, delimiter })[0]);

/** The header is the first line with a column named `text`, and the delimiter is the one that makes it so. */
export function findHeader(head: string): Header | undefined {
  const lines = splitLines(head).slice(0, MAX_TITLE_LINES + 1);
  const candidates = lines.flatMap((text, index) =>
    DELIMITERS.map((delimiter) => ({ line: index + 1, delimiter, names: strictCells(text, delimiter) ?? [] })),
  );
  const [first, ...others] = candidates.filter(({ names }) => names.some((name) => fieldName(name) === "text"));
  const filledCells = (header: Header) => header.names.filter(Boolean).length;
  if (!first || filledCells(first) > 1) return first;
  // A title or a group name may be the bare word "Text", too.
  return others.find((other) => filledCells(other) > 1 && other.line <= first.line + 2) ?? first;
}

async function* rowsOf(input: RawInput, header: Header): AsyncGenerator<{ cells: string[]; line: number }> {
  const { delimiter } = header;
  const options = { ...DIALECT, delimiter, relax_quotes: true, raw: true, max_record_size: MAX_RECORD_CHARS };
  let line = header.line + 1;
  // Rows are numbered as they are parsed, because a failing stream drops the rows that it has not yet handed over.
  const numbered = (parsed: unknown) => {
    const { record: cells, raw } = parsed as { record: string[]; raw: string };
    const row = { cells, line };
    const inner = cells.reduce((sum, cell) => sum + countLineEnds(cell), 0);
    // Quotes inside a cell are tolerated, but not where a stray one would swallow the rows after it.
    if (inner > 0 && !strictCells(raw.replace(/^\n/, ""), delimiter)) throw new CsvError("CSV_QUOTE_NOT_CLOSED", "");
    line += inner + 1;
    return row as unknown as string[];
  };
  const parser = parse({ ...options, on_record: numbered });
  try {
    yield* pipeline(Readable.from(below(input, header.line)), parser, () => {});
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === "CSV_MAX_RECORD_SIZE") throw tooLong(input, line);
    const advice = "Put the whole cell in quotes, and double each quote inside it.";
    throw fault(input.name, line, `a quotation mark does not enclose its cell. ${advice}`);
  }
}

async function* below(input: RawInput, lines: number): AsyncGenerator<string> {
  const above = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\r|\\n|$)){${lines}}`);
  let head: string | undefined = "";
  for await (const text of textOf(input)) {
    if (head === undefined) yield text;
    else if (countLineEnds(head + text) < lines) head += text;
    else {
      yield (head + text).replace(above, "");
      head = undefined;
    }
  }
}

export async function* csvItems(input: RawInput, head: string, header: Header): AsyncGenerator<Item> {
  const { names } = header;
  const fields = names.map(fieldName);
  const twice = names.find((name, at) => name && fields.indexOf(fieldName(name)) < at);
  if (twice) throw fault(input.name, header.line, `two columns are named ${shown(twice)}.`);
  const titles = splitLines(head).slice(0, header.line - 1);
  for (const [index, value] of titles.entries()) {
    if (/[\p{L}\p{N}]/u.test(value) && !value.startsWith("sep=")) yield { value, line: index + 1, around: "title" };
  }

  const width = names.findLastIndex(Boolean) + 1;
  const formatAt = fields.indexOf("format");
  let last: { cells: string[]; line: number } | undefined;
  for await (const row of rowsOf(input, header)) {
    const { cells, line } = row;
    if (!cells.some((cell) => cell.trim())) continue;
    if (cells.length < width || cells.slice(names.length).some(Boolean)) {
      const advice =
        cells.length < width ? "Is it cut short?" : `Quote any cell that holds ${shown(header.delimiter)}.`;
      const counted = `${cells.length} cell${cells.length > 1 ? "s" : ""}`;
      throw fault(input.name, line, `this row has ${counted}, but the header has ${names.length}. ${advice}`);
    }
    const repeatsHeader = names.every((name, at) => name === (cells[at] ?? ""));
    if (repeatsHeader) {
      yield { value: cells, line, around: "title" };
      continue;
    }
    last = row;
    // Spaces around a cell are invisible in a spreadsheet. Only in our own export are they known to be meant.
    const texts = unguardRow(cells, formatAt) ?? cells.map((cell) => cell.trim());
    yield { value: Object.fromEntries(texts.map((text, at) => [names[at] || `column ${at + 1}`, text])), line };
  }
  if (last && /^(grand )?totals?:?$/i.test(last.cells.find(Boolean) ?? "")) {
    throw fault(input.name, last.line, "the last row looks like a total, not a record. Remove it.");
  }
}
