import { badInput, type Wording } from "../../base/error.js";
import { isObject } from "../../base/json.js";
import { normalize } from "../../base/normalize.js";
import type { ImportedRecord } from "../records/transfer/import-draft.js";
import { fault, locate, shown } from "./fault.js";
import * as flat from "./formats/flat.js";
import { mcpMemory, mnemo, padam } from "./formats/linked.js";
import { memseal, plain } from "./formats/plain.js";
import { type Format, Row, type RowPart, type TimeReader } from "./formats/row.js";
import { FORMAT_NAMES, type FormatName } from "./options.js";
import type { ParsedInput } from "./read/open.js";
import type { Item } from "./read/text.js";

const FORMATS: Record<FormatName, Format> = { plain, memseal, mnemo, padam, "mcp-memory": mcpMemory, ...flat };

const ROWS_TO_RECOGNISE = 200;

export const located = <Result>(input: ParsedInput, item: Pick<Item, "file" | "line">, work: () => Result) =>
  locate(item.file ?? input.name, item.line, work);

function rowOf({ value }: Item, readTime: TimeReader): Row {
  if (!isObject(value)) throw badInput(`a record must be an object such as {"text": "…"}, not ${shown(value)}.`);
  return new Row(value, readTime);
}

/** Another system's format is chosen only if the first rows agree on it, and on no other. */
export async function recognise(input: ParsedInput, readTime: TimeReader): Promise<FormatName> {
  if (input.syntax === "markdown") return "markdown";
  const votes = new Map<FormatName, number>();
  let rows = 0;
  for await (const item of input.items()) {
    if (item.around) continue;
    const row = located(input, item, () => rowOf(item, readTime));
    for (const name of FORMAT_NAMES) {
      if (FORMATS[name].recognises(row, item.list)) votes.set(name, (votes.get(name) ?? 0) + 1);
    }
    rows++;
    if (rows === ROWS_TO_RECOGNISE) break;
  }
  if (votes.has("memseal")) return "memseal";
  if (input.syntax === "csv") return "plain";
  // Rows with a "text" could be plain, so there every row must show the other system's mark.
  const fitting = [...votes].filter(([name, count]) => name !== "plain" && (count === rows || !votes.has("plain")));
  const [only = "plain", other] = fitting.map(([name]) => name);
  if (!other) return only;
  const cause: Wording = (option) => `this could be ${only} or ${other}. Say which with ${option("from")}.`;
  throw fault(input.name, undefined, cause);
}

/** A file whose format is settled. */
export interface OpenedFile {
  input: ParsedInput;
  format: FormatName;
  readTime: TimeReader;
  /** For records that name none. */
  defaults: Pick<ImportedRecord, "scope" | "subject" | "source">;
}

/** Leaves out what changes when a file is sorted, renamed or tagged. A time counts as written, whatever zone it is read in. */
function whatItSays(record: ImportedRecord, writtenTimes: Map<unknown, unknown>): string {
  const { text, subject, session, collection, key, object, validFrom, own } = record;
  const words = normalize(text.trim().replaceAll("\r\n", "\n"));
  const time = writtenTimes.get(validFrom) ?? validFrom;
  return JSON.stringify([words, subject, session, collection, key, object, time, (own as { id?: string })?.id]);
}

function readRow({ format, defaults, readTime }: OpenedFile, item: Item): { row: Row; parts: RowPart[] } {
  const { list } = item;
  const writtenTimes = new Map<unknown, unknown>();
  const row = rowOf(item, (written, field) => {
    const time = readTime(written, field);
    if (!writtenTimes.has(time)) writtenTimes.set(time, written);
    return time;
  });
  // Read as anything else, our own rows would lose their ids, and bring back what was forgotten since.
  if (format !== "memseal" && FORMATS.memseal.recognises(row, list)) {
    throw badInput((option) => `this row is from a memseal export. Import it with ${option("from", "memseal")}.`);
  }
  const parts = [FORMATS[format].read(row, list)].flat();
  for (const part of parts) {
    if (!("record" in part)) continue;
    part.says = whatItSays(part.record, writtenTimes);
    part.record.scope ??= defaults.scope;
    part.record.subject ??= defaults.subject;
    part.record.source ??= defaults.source;
  }
  return { row, parts };
}

/** Each item with what the format makes of it. What surrounds the records has no row and no parts. */
export async function* readRows(file: OpenedFile): AsyncGenerator<{ item: Item; parts: RowPart[]; row?: Row }> {
  for await (const item of file.input.items()) {
    if (item.around) yield { item, parts: [] };
    else yield { item, ...located(file.input, item, () => readRow(file, item)) };
  }
}

/** The file's records, numbered in its own order. */
export async function* fileRecords(file: OpenedFile) {
  let number = 0;
  for await (const { item, parts } of readRows(file)) {
    for (const found of parts) if ("record" in found) yield { found, line: item.line, number: number++ };
  }
}
