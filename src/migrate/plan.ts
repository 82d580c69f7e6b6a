import { hash } from "node:crypto";
import type { ImportedRecord } from "../records/transfer/import-draft.js";
import { fault } from "./fault.js";
import { timeReader } from "./formats/times.js";
import type { ImportInput } from "./options.js";
import { type ImportSource, openInput } from "./read/open.js";
import { fileRecords, type OpenedFile, recognise } from "./rows.js";
import { FileSurvey } from "./survey.js";

export interface PlannedRecord {
  record: ImportedRecord;
  says: string;
  line: number;
}

async function open(given: ImportSource, options: ImportInput): Promise<{ file: OpenedFile; digest: string }> {
  const { from } = options;
  const readTime = await timeReader(options);
  const isSyntax = from === "json" || from === "jsonl" || from === "csv";
  const input = await openInput(given, isSyntax || from === "markdown" ? from : undefined);
  const format = input.syntax === "markdown" || !from || isSyntax ? await recognise(input, readTime) : from;
  if (format === "markdown" && from && from !== format)
    throw fault(input.name, undefined, `this is Markdown, not ${from}.`);
  const defaults = { scope: options.scope, subject: options.subject, source: options.source };
  // It names the import by the file's bytes, and by the options that change what it becomes.
  const identity = JSON.stringify(["memseal-import/1", input.digest, format, defaults]);
  return { file: { input, format, readTime, defaults }, digest: hash("sha256", identity) };
}

export const importDigest = async (given: ImportSource, options: ImportInput) => (await open(given, options)).digest;

/** Reads and checks a whole file. Memory grows with its links, not with its records. */
export async function planImport(given: ImportSource, options: ImportInput = {}) {
  const { file, digest } = await open(given, options);
  const { links, dropped, ...survey } = await FileSurvey.of(file);
  /** The records in writing order, which is the same on every reading. */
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
  const origin = { file: file.input.digest, subject: options.subject };
  return { ...survey, name: file.input.name, format: file.format, digest, origin, dropped: dropped.list(), records };
}

/** A file that has been read to its end and found sound. Making one needs no store. */
export type ImportPlan = Awaited<ReturnType<typeof planImport>>;
