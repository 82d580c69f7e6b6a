import { stringify } from "csv-stringify/sync";
import { badInput } from "../../base/error.js";
import { splitLines } from "../../base/text.js";
import type { Memory } from "../memory/memory.js";
import type { ExportDamage, ExportedRecord, ExportSelection } from "../records/transfer/export.js";
import { exportIncomplete } from "../records/transfer/export.js";
import { shown } from "./fault.js";
import { EXPORT_FORMAT } from "./formats/plain.js";
import { EXPORT_FORMATS } from "./options.js";
import { CSV_EXPORT_FORMAT, guardCell } from "./spreadsheet.js";

export type ExportFormat = (typeof EXPORT_FORMATS)[number];
export type ExportOptions = ExportSelection & { format?: ExportFormat };

/** A record as exports write it: in snake_case, and marked as ours. */
export type ExportRow = Record<string, unknown> & { id: string; text: string };

export interface ExportDocument {
  format: string;
  /** Given for an access request. */
  subject?: string;
  records: ExportRow[];
  /** Given if a limit cut it short: the `cursor` of the next page. */
  next?: string;
  /** Given if damage kept anything from it. */
  damaged?: ExportDamage;
}

const COLUMNS =
  `id text status kind scope subject source session collection key object origin confidence importance tags
  meta valid_from valid_to recorded_at last_confirmed_at derived_from inherited_subjects inherited_sources supersedes
  superseded_by invalidated_by policy corrects reason made_by agent private orphan held_for attestation
  kind_stated vouched legal_holds slashed_by party_standings attestation_void source_keys format`.split(/\s+/);

function rowOf(record: ExportedRecord): ExportRow {
  const fields = Object.entries(record).map(([name, value]) => [name.replace(/[A-Z]/g, "_$&").toLowerCase(), value]);
  return { ...Object.fromEntries(fields), format: EXPORT_FORMAT };
}

function cellOf(value: unknown): string {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  return typeof value === "object" && (text === "[]" || text === "{}") ? "" : text;
}

const csvLine = (cells: string[]) =>
  stringify([cells], { quoted_match: /^\s|\s$|[\r\n;\t|]/, record_delimiter: "windows" });

/** Every character that Markdown or HTML could act on is escaped, so that text stays text. */
const literal = (text: string) => text.replace(/[\\`*_[\]<>&#|~!$=+-]|[.)](?<=^\s*\d+.)/gm, "\\$&");

function markdownSection({ id, text, format: _, ...fields }: ExportRow): string {
  const quoted = splitLines(literal(text)).map((line) => `> ${line.trim()}`.trimEnd());
  const filled = Object.entries(fields).filter(([, value]) => cellOf(value) !== "");
  const listed = filled.map(
    ([name, value]) => `- ${name.replaceAll("_", " ")}: ${literal(cellOf(value).replace(/\s+/g, " "))}`,
  );
  return `\n## ${id}\n\n${quoted.join("\n")}\n\n${listed.join("\n")}\n`;
}

interface Layout {
  head(subject: string | undefined): string;
  row(row: ExportRow, index: number): string;
  tail?: string;
}

const LAYOUTS: Record<ExportFormat, Layout> = {
  json: {
    head: (subject) => `${JSON.stringify({ format: EXPORT_FORMAT, subject }).slice(0, -1)},"records":[`,
    row: (row, index) => `${index > 0 ? "," : ""}\n${JSON.stringify(row)}`,
    tail: "\n]}\n",
  },
  jsonl: { head: () => "", row: (row) => `${JSON.stringify(row)}\n` },
  csv: {
    head: () => csvLine(COLUMNS),
    row: (row) =>
      csvLine(COLUMNS.map((name) => (name === "format" ? CSV_EXPORT_FORMAT : guardCell(cellOf(row[name]))))),
  },
  markdown: {
    head: (subject) =>
      `<!-- ${EXPORT_FORMAT} -->\n# ${subject ? `Records on ${literal(subject.replace(/\s+/g, " "))}` : "Records"}\n`,
    row: markdownSection,
  },
};

/** The export as pieces of text, for a stream of any length. Damage is thrown only after its last piece. */
export async function* exportText(
  memory: Memory,
  { format = "json", ...selection }: ExportOptions = {},
): AsyncGenerator<string> {
  if (!EXPORT_FORMATS.includes(format)) throw badInput(`${shown(format)} is not one of ${EXPORT_FORMATS.join(", ")}.`);
  const layout = LAYOUTS[format];
  // Nothing is yielded until the selection has been accepted.
  let text = layout.head(selection.subject);
  let index = 0;
  const damage = { unreadable: 0, partial: 0 };
  for await (const record of memory.imports.records(selection, damage)) {
    text += layout.row(rowOf(record), index++);
    if (text.length < 2 ** 16) continue;
    yield text;
    text = "";
  }
  yield text + (layout.tail ?? "");
  if (damage.unreadable + damage.partial > 0) throw exportIncomplete(damage);
}

const MAX_DOCUMENT_CHARS = 64 * 2 ** 20;

/** The JSON export as one value, for a selection small enough to hold. */
export async function exportDocument(
  memory: Memory,
  { limit, ...selection }: ExportSelection & { limit?: number } = {},
): Promise<ExportDocument> {
  const records: ExportRow[] = [];
  const { subject } = selection;
  const document = { format: EXPORT_FORMAT, ...(subject !== undefined && { subject }), records };
  let chars = 0;
  const damaged = { unreadable: 0, partial: 0 };
  const finished = () => (damaged.unreadable + damaged.partial > 0 ? { ...document, damaged } : document);
  for await (const record of memory.imports.records(selection, damaged)) {
    if (records.length === limit) return { ...finished(), next: records.at(-1)?.id };
    records.push(rowOf(record));
    chars += JSON.stringify(record).length;
    if (chars > MAX_DOCUMENT_CHARS) {
      const advice = "Give a limit, a subject or a scope, or run `memseal export`.";
      throw badInput(`This export is over 64 MiB. ${advice}`, "too_large");
    }
  }
  return finished();
}
