import { createHash } from "node:crypto";
import { badInput } from "../memory/errors.js";
import { checkImported, type ImportedRecord, MAX_LINKS } from "../memory/imports.js";
import { at, read, recognise } from "./drafts.js";
import { type Dropped, DroppedTally } from "./dropped.js";
import { fault, shown } from "./fault.js";
import type { FormatName } from "./formats/index.js";
import { type TimeOptions, timeReader } from "./formats/times.js";
import { Links } from "./links.js";
import { IMPORT_FORMATS } from "./options.js";
import { isFields } from "./read/json.js";
import { type ImportSource, openSource } from "./read/source.js";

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
  line: number;
}

/** A file that has been read to its end and found sound. Making one needs no store. */
export interface ImportPlan {
  name: string;
  format: FormatName;
  /** Names the import: a hash of the file's bytes, and of the options that change what it becomes. */
  digest: string;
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

async function open(given: ImportSource, options: PlanOptions) {
  const { from } = options;
  if (from !== undefined && !IMPORT_FORMATS.includes(from)) {
    throw badInput(`${shown(from)} is not an import format. Use one of ${IMPORT_FORMATS.join(", ")}.`);
  }
  const readTime = timeReader(options);
  const isSyntax = from === "json" || from === "jsonl" || from === "csv";
  const source = await openSource(given, isSyntax || from === "markdown" ? from : undefined);
  const shape = source.syntax === "markdown" || !from || isSyntax ? await recognise(source, readTime) : from;
  if (shape === "markdown" && from && from !== shape)
    throw fault(source.name, undefined, `this is Markdown, not ${from}.`);
  const defaults = [options.scope, options.subject, options.source];
  const identity = JSON.stringify(["memseal-import/1", source.digest, shape, ...defaults]);
  return { source, format: shape, readTime, digest: createHash("sha256").update(identity).digest("hex") };
}

export const importDigest = async (given: ImportSource, options: PlanOptions) => (await open(given, options)).digest;

function hasMorePages(wrapper: unknown): boolean {
  if (!isFields(wrapper)) return false;
  const { next, pagination, result } = wrapper;
  const paged = isFields(pagination) && Number(pagination.currentPage) < Number(pagination.totalPages);
  return Boolean(next || paged || (isFields(result) && result.next_page_offset));
}

/** Reads and checks a whole file. Memory grows with its links, not with its records. */
export async function planImport(given: ImportSource, options: PlanOptions = {}): Promise<ImportPlan> {
  const { source, format, readTime, digest } = await open(given, options);
  const filled = (record: ImportedRecord): ImportedRecord => {
    record.scope ??= options.scope;
    record.subject ??= options.subject;
    record.source ??= options.source;
    return record;
  };
  async function* drafts() {
    let number = 0;
    for await (const { item, readings } of read(source, format, readTime)) {
      for (const draft of readings) if ("record" in draft) yield { draft, line: item.line, number: number++ };
    }
  }

  const links = new Links();
  const dropped = new DroppedTally();
  const byStatus: Record<string, number> = {};
  const scopes = new Set<string>();
  let count = 0;
  let rows = 0;
  let fits = false;
  let needsTrial = false;
  let morePages = false;
  for await (const { item, readings, row } of read(source, format, readTime)) {
    const { line } = item;
    if (item.around === "title") dropped.add("row", "it is a title or a repeated header", line);
    if (item.around === "wrapper") morePages = hasMorePages(item.value);
    if (row) rows++;
    for (const reading of readings) {
      if ("dropped" in reading) dropped.add("row", reading.dropped, line);
      else if ("child" in reading) links.add({ kind: "parent", from: reading.child, to: reading.parent, line });
      else {
        at(source, item, () => checkImported(filled(reading.record)));
        if (reading.record.scope !== undefined && scopes.size < 2) scopes.add(reading.record.scope);
        needsTrial ||= Boolean(reading.record.attestation || reading.record.reaffirm);
        const status = reading.record.status ?? "active";
        byStatus[status] = (byStatus[status] ?? 0) + 1;
        links.addOwn(count++, reading, line);
      }
      fits ||= !("dropped" in reading) || reading.dropped !== "it has no text";
    }
    if (readings.some((reading) => "record" in reading)) {
      for (const field of row?.untaken() ?? []) dropped.add("field", field, line);
    }
  }
  if (rows > 0 && !fits) throw fault(source.name, undefined, `no row has a text where ${format} keeps it.`);

  // A plain file is typed or made by its user, so a bad link in it is a mistake. Other systems leave ids dangling.
  const strict = format === "plain";
  if (links.any) {
    for await (const { draft, line, number } of drafts()) {
      if (links.meet(number, draft.name) || !strict) continue;
      throw fault(source.name, line, `the id ${shown(draft.name)} is used twice, and a record derives from it.`);
    }
  }
  const { outside, circular } = links.settle(count, strict || format === "memseal");
  if (strict && circular[0]) throw fault(source.name, circular[0].line, "derived_from leads round in a circle.");
  const crowded = links.overLimit(MAX_LINKS);
  if (crowded) throw fault(source.name, crowded.line, `a record can have at most ${MAX_LINKS} parents.`);
  for (const { line } of circular) dropped.add("link", "it leads round in a circle", line);
  if (!strict && format !== "memseal")
    for (const { line } of outside) dropped.add("link", "its other end is not in the file", line);

  async function* records() {
    const place = links.orderer<PlannedRecord>();
    for await (const { draft, line, number } of drafts()) {
      for (const { item, derivedFrom, supersedes } of place(number, { record: filled(draft.record), line })) {
        Object.assign(item.record, { derivedFrom, supersedes });
        yield item;
      }
    }
  }
  return {
    name: source.name,
    format,
    digest,
    count,
    byStatus,
    dropped: dropped.list(),
    warnings: morePages ? ["The file is one page of several. Export and import the later pages too."] : [],
    needs: strict ? outside.map(({ to, line }) => ({ id: String(to), line })) : [],
    needsTrial: needsTrial || (strict && outside.length > 0),
    scopes: [...scopes],
    records,
  };
}
