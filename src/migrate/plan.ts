import { hash } from "node:crypto";
import type { ImportedRecord } from "../records/transfer/import-draft.js";
import type { Dropped } from "./dropped.js";
import { fault } from "./fault.js";
import type { FormatName } from "./formats/index.js";
import { type TimeOptions, timeReader } from "./formats/times.js";
import type { IMPORT_FORMATS } from "./options.js";
import { type ImportSource, openInput } from "./read/open.js";
import { fileRecords, type OpenedFile, recognise } from "./rows.js";
import { FileSurvey } from "./survey.js";

export interface PlanOptions extends TimeOptions {
  /** Recognised by the file's shape when omitted. */
  from?: (typeof IMPORT_FORMATS)[number];
  /** These three apply to records that have none of their own. */
  scope?: string;
  subject?: string;
  source?: string;
}

export interface PlannedRecord {
  record: ImportedRecord;
  says: string;
  line: number;
}

/** A file that has been read to its end and found sound. Making one needs no store. */
export interface ImportPlan {
  name: string;
  format: FormatName;
  /** Names the import: a hash of the file's bytes, and of the options that change what it becomes. */
  digest: string;
  /** A hash of the file's bytes alone, and the subject of the rows that name none. */
  origin: { file: string; subject?: string };
  count: number;
  byStatus: Record<string, number>;
  dropped: Dropped[];
  warnings: string[];
  /** Parents that a plain file names and does not hold. The store must. */
  needs: { id: string; line: number }[];
  /** Some record could be refused for what only the store knows: its source keys, its revert authority, a private parent. */
  needsTrial: boolean;
  /** Up to two of the scopes that its records name, which is enough to tell whether they keep to one. */
  scopes: string[];
  /** The records in writing order, which is the same on every reading. */
  records(): AsyncIterable<PlannedRecord>;
}

async function open(given: ImportSource, options: PlanOptions): Promise<{ file: OpenedFile; digest: string }> {
  const { from } = options;
  const readTime = await timeReader(options);
  const isSyntax = from === "json" || from === "jsonl" || from === "csv";
  const input = await openInput(given, isSyntax || from === "markdown" ? from : undefined);
  const format = input.syntax === "markdown" || !from || isSyntax ? await recognise(input, readTime) : from;
  if (format === "markdown" && from && from !== format)
    throw fault(input.name, undefined, `this is Markdown, not ${from}.`);
  const defaults = { scope: options.scope, subject: options.subject, source: options.source };
  const identity = JSON.stringify(["memseal-import/1", input.digest, format, defaults]);
  return {
    file: { input, format, readTime, defaults },
    digest: hash("sha256", identity),
  };
}

export const importDigest = async (given: ImportSource, options: PlanOptions) => (await open(given, options)).digest;

/** Reads and checks a whole file. Memory grows with its links, not with its records. */
export async function planImport(given: ImportSource, options: PlanOptions = {}): Promise<ImportPlan> {
  const { file, digest } = await open(given, options);
  const { links, count, byStatus, dropped, morePages, needs, needsTrial, scopes } = await FileSurvey.of(file);
  async function* records() {
    const place = links.orderer<PlannedRecord>();
    for await (const { found, line, number } of fileRecords(file)) {
      const planned = { record: found.record, says: found.says ?? "", line };
      for (const { item, derivedFrom, supersedes } of place(number, planned)) {
        Object.assign(item.record, { derivedFrom, supersedes });
        yield item;
      }
    }
  }
  return {
    name: file.input.name,
    format: file.format,
    digest,
    origin: { file: file.input.digest, subject: options.subject },
    count,
    byStatus,
    dropped: dropped.list(),
    warnings: morePages ? ["The file is one page of several. Export and import the later pages too."] : [],
    needs: needs.map(({ to, line }) => ({ id: String(to), line })),
    needsTrial: needsTrial || needs.length > 0,
    scopes: [...scopes],
    records,
  };
}
