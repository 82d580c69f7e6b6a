import { pipeline, Readable } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseNow } from "csv-parse/sync";
import { attempt } from "../../../base/attempt.js";
import { countLineEnds, LINE_END, splitLines } from "../../../base/text.js";
import { fault, shown } from "../fault.js";
import { fieldName } from "../formats/row.js";
import { unguardRow } from "../spreadsheet.js";
import { type Item, MAX_RECORD_CHARS, type RawInput, textOf, tooLong } from "./text.js";

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_LINES = 20;
/** As many as a spreadsheet has. */
const [MAX_COLUMNS, MAX_EMPTY_ROWS] = [2 ** 14, 2 ** 20];
const DIALECT = {
  trim: true,
  relax_column_count: true,
  record_delimiter: ["\r\n", "\n", "\r"],
  // All that lies past the last column becomes one more cell.
  ignore_last_delimiters: MAX_COLUMNS + 1,
} satisfies Options;

export interface Header {
  line: number;
  delimiter: string;
  names: string[];
}

const strictCells = (text: string, delimiter: string): string[] | undefined =>
  attempt(() => parseNow(text, { ...DIALECT, delimiter })[0]);

/** The header is the first line with a column named `text`, and the delimiter is the one that makes it so. */
export function findHeader(head: string, isCutShort: boolean): Header | undefined {
  const wholeLines = splitLines(head).slice(0, isCutShort ? -1 : undefined);
  const lines = wholeLines.slice(0, MAX_TITLE_LINES + 1);
  const candidates = lines.flatMap((text, index) =>
    DELIMITERS.map((delimiter) => ({ line: index + 1, delimiter, names: strictCells(text, delimiter) ?? [] })),
  );
  const [first, ...others] = candidates.filter(({ names }) => names.some((name) => fieldName(name) === "text"));
  const filledCells = (header: Header) => header.names.filter(Boolean).length;
  if (!first || filledCells(first) > 1) return first;
  // A title or a group name may be the bare word "Text", too.
  return others.find((other) => filledCells(other) > 1 && other.line <= first.line + 2) ?? first;
}

const tooWide = (input: RawInput, line: number) =>
  fault(input.name, line, `this row has more than ${MAX_COLUMNS.toLocaleString("en")} cells.`, "too_large");

/** Those that hold something. */
async function* rowsOf(input: RawInput, header: Header): AsyncGenerator<{ cells: string[]; line: number }> {
  const { delimiter } = header;
  const options = { ...DIALECT, delimiter, relax_quotes: true, raw: true, skip_empty_lines: true };
  let [linesTaken, emptyRows, unspent] = [header.line, 0, 0];
  const nextLine = (): number => linesTaken + parser.info.empty_lines + 1;
  // Rows are numbered as they are parsed, because a failing stream drops the rows that it has not yet handed over.
  const numbered = (parsed: unknown) => {
    const { record: cells, raw } = parsed as { record: string[]; raw: string };
    const line = nextLine();
    if (cells.length > MAX_COLUMNS) throw tooWide(input, line);
    const inner = cells.reduce((sum, cell) => sum + countLineEnds(cell), 0);
    // Quotes inside a cell are tolerated, but not where a stray one would swallow the rows after it.
    if (inner > 0 && !strictCells(raw.trimStart(), delimiter)) throw new CsvError("CSV_QUOTE_NOT_CLOSED", "");
    linesTaken += inner + 1;
    unspent = 0;
    if (cells.some((cell) => cell.trim())) return { cells, line } as unknown as string[];
    if (++emptyRows <= MAX_EMPTY_ROWS) return null;
    throw fault(input.name, line, `it has more than ${MAX_EMPTY_ROWS.toLocaleString("en")} empty rows.`, "too_large");
  };
  // The parser's own limit leaves out blanks, which it holds all the same. This count runs some pieces ahead of it.
  async function* pieces() {
    for await (const text of below(input, header.line)) {
      unspent += text.length;
      if (unspent > 1.25 * MAX_RECORD_CHARS) throw tooLong(input, nextLine());
      yield text;
    }
  }
  const parser = parse({ ...options, max_record_size: MAX_RECORD_CHARS, on_record: numbered });
  try {
    yield* pipeline(Readable.from(pieces()), parser, () => {});
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === "CSV_MAX_RECORD_SIZE") throw tooLong(input, nextLine());
    const advice = "Put the whole cell in quotes, and double each quote inside it.";
    throw fault(input.name, nextLine(), `a quotation mark does not enclose its cell. ${advice}`);
  }
}

function afterLines(text: string, lines: number): string {
  const last = [...text.matchAll(LINE_END)][lines - 1];
  return last ? text.slice(last.index + last[0].length) : text;
}

async function* below(input: RawInput, lines: number): AsyncGenerator<string> {
  let head: string | undefined = "";
  for await (const text of textOf(input)) {
    if (head === undefined) yield text;
    else if (countLineEnds(head + text) < lines) head += text;
    else {
      yield afterLines(head + text, lines);
      head = undefined;
    }
  }
}

export async function* csvItems(input: RawInput, head: string, header: Header): AsyncGenerator<Item> {
  const { names } = header;
  if (names.length > MAX_COLUMNS) throw tooWide(input, header.line);
  const fields = names.map(fieldName);
  const firstAt = new Map(fields.map((field, at) => [field, at] as const).reverse());
  const twice = names.find((name, at) => name && firstAt.get(fieldName(name)) !== at);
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
    if (cells.length < width || cells.slice(names.length).some(Boolean)) {
      const advice =
        cells.length < width ? "Is it cut short?" : `Quote any cell that holds ${shown(header.delimiter)}.`;
      const counted = `${cells.length} cell${cells.length > 1 ? "s" : ""}`;
      throw fault(input.name, line, `this row has ${counted}, but the header has ${names.length}. ${advice}`);
    }
    const repeatsHeader = cells.every((cell, at) => cell === (names[at] ?? ""));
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
