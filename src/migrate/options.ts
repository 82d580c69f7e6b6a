import * as z from "zod";
import { MAX_NAME_LENGTH, timeText } from "../../base/fields.js";
import { normalize } from "../../base/normalize.js";

/** They are listed apart from their readers, so that the doors can name them without loading one. */
export const FORMAT_NAMES = [
  "plain",
  "memseal",
  "mem0",
  "mcp-memory",
  "mnemo",
  "padam",
  "letta",
  "langgraph",
  "graphiti",
  "hindsight",
  "supermemory",
  "mnemosyne",
  "markdown",
] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];
/** What `from` takes: a format, or a syntax. */
export const IMPORT_FORMATS = [...FORMAT_NAMES, "json", "jsonl", "csv"] as const;
export const EXPORT_FORMATS = ["json", "jsonl", "csv", "markdown"] as const;

const name = z.string().trim().min(1).max(MAX_NAME_LENGTH).overwrite(normalize);

export const importOptions = z.strictObject({
  /** Recognised by the file's shape when omitted. */
  from: z.enum(IMPORT_FORMATS).optional().describe("The file's format (default: recognised by its shape)"),
  /** These three apply to records that have none of their own. */
  scope: name.optional().describe("The scope of records that name none"),
  subject: name.optional().describe("The subject of records that name none"),
  source: name.optional().describe("The source of records that name none"),
  /** How to read a date such as 01/02/2024: day first or month first. */
  dateOrder: z.enum(["dmy", "mdy"]).optional().describe("Whether 01/02/2024 has the day or the month first"),
  /** The zone of times that name none, such as `UTC` or `Europe/Oslo`. */
  timeZone: timeText.optional().describe("The zone of times that name none, such as UTC or Europe/Oslo"),
  withSourceKeys: z.boolean().optional().describe("The file is your own export: add the source keys that it lists"),
  dryRun: z.boolean().optional().describe("Show what would happen, and change nothing"),
});
export type ImportInput = z.input<typeof importOptions>;
