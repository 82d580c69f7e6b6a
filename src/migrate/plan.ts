import { hash } from "node:crypto";
import { badInput } from "../../base/error.js";
import type { ImportedRecord } from "../memory/imports.js";
import { drafts, type OpenedFile, recognise } from "./drafts.js";
import type { Dropped } from "./dropped.js";
import { fault, shown } from "./fault.js";
import type { FormatName } from "./formats/index.js";
import { type TimeOptions, timeReader } from "./formats/times.js";
import { IMPORT_FORMATS } from "./options.js";
import { type ImportSource, openSource } from "./read/source.js";
import { Survey } from "./survey.js";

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
  if (from !== undefined && !IMPORT_FORMATS.includes(from)) {
    throw badInput(`${shown(from)} is not an import format. Use one of ${IMPORT_FORMATS.join(", ")}.`);
  }
  const readTime = await timeReader(options);
  const isSyntax = from === "json" || from === "jsonl" || from === "csv";
  const source = await openSource(given, isSyntax || from === "markdown" ? from : undefined);
  const shape = source.syntax === "markdown" || !from || isSyntax ? await recognise(source, readTime) : from;
  if (shape === "markdown" && from && from !== shape)
    throw fault(source.name, undefined, `this is Markdown, not ${from}.`);
  const defaults = { scope: options.scope, subject: options.subject, source: options.source };
  const identity = JSON.stringify(["memseal-import/1", source.digest, shape, defaults]);
  return {
    file: { source, format: shape, readTime, defaults },
    digest: hash("sha256", identity),
  };
}

export const importDigest = async (given: ImportSource, options: PlanOptions) => (await open(given, options)).digest;

/** Reads and checks a whole file. Memory grows with its links, not with its records. */
export async function planImport(given: ImportSource, options: PlanOptions = {}): Promise<ImportPlan> {
  const { file, digest } = await open(given, options);
  const { links, count, byStatus, dropped, morePages, needs, needsTrial, scopes } = await Survey.of(file);
  async function* records() {
    const place = links.orderer<PlannedRecord>();
    for await (const { draft, line, number } of drafts(file)) {
      for (const { item, derivedFrom, supersedes } of place(number, {
        record: draft.record,
        says: draft.says ?? "",
        line,
      })) {
        Object.assign(item.record, { derivedFrom, supersedes });
        yield item;
      }
    }
  }
  return {
    name: file.source.name,
    format: file.format,
    digest,
    origin: { file: file.source.digest, subject: options.subject },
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
