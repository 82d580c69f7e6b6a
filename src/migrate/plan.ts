import { hash } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import { isObject } from "../../base/json.js";
import { MAX_LINKS } from "../ledger/entry.js";
import type { CarriedKey } from "../records/attested/carried-keys.js";
import { checkImported, type ImportedRecord } from "../records/transfer/import-draft.js";
import { DroppedTally } from "./dropped.js";
import { fault, shown } from "./fault.js";
import { type FileRecord, NO_TEXT, type RowPart } from "./formats/row.js";
import { timeReader } from "./formats/times.js";
import { type Edge, FileLinks } from "./links.js";
import type { ImportInput } from "./options.js";
import { type ImportSource, openInput } from "./read/open.js";
import { fileRecords, located, type OpenedFile, readRows, recognise } from "./rows.js";

const ONE_PAGE = "The file is one page of several. Export and import the later pages too.";

function hasMorePages(wrapper: unknown): boolean {
  if (!isObject(wrapper)) return false;
  const { next, pagination, result } = wrapper;
  const paged = isObject(pagination) && Number(pagination.currentPage) < Number(pagination.totalPages);
  return Boolean(next || paged || (isObject(result) && result.next_page_offset));
}

/** The passes over a file that come before any write. */
class FileSurvey {
  readonly links = new FileLinks();
  readonly dropped = new DroppedTally();
  readonly byStatus: Record<string, number> = {};
  /** Up to two of the scopes that its records name, which is enough to tell whether they keep to one. */
  readonly scopes = new Set<string>();
  /** The links of a plain file that only the store can satisfy. */
  needs: Edge[] = [];
  count = 0;
  /** Some record could be refused for what only the store knows: its source keys, its revert authority, a private parent. */
  needsTrial = false;
  readonly sourceKeys: CarriedKey[] = [];
  warnings: string[] = [];

  private constructor(private readonly file: OpenedFile) {}

  static async of(file: OpenedFile): Promise<FileSurvey> {
    const survey = new FileSurvey(file);
    await survey.checkRows();
    if (survey.links.any) await survey.checkLinks();
    return survey;
  }

  private async checkRows(): Promise<void> {
    const { input, format } = this.file;
    let [rows, textless] = [0, 0];
    for await (const { item, parts, row } of readRows(this.file)) {
      const { line } = item;
      const before = this.count;
      if (item.around === "title") this.dropped.add("row", "it is a title or a repeated header", line);
      if (item.around === "wrapper") this.warnings = hasMorePages(item.value) ? [ONE_PAGE] : [];
      for (const part of parts) located(input, item, () => this.take(part, line));
      if (row) rows++;
      if (parts[0] === NO_TEXT) textless++;
      if (row && this.count > before) for (const field of row.untaken()) this.dropped.add("field", field, line);
    }
    if (rows > 0 && textless === rows)
      throw fault(input.name, undefined, `no row has a text where ${format} keeps it.`);
  }

  private take(part: RowPart, line: number): void {
    if ("record" in part) this.admit(part, line);
    else if ("child" in part) this.links.add({ kind: "parent", from: part.child, to: part.parent, line });
    else this.dropped.add("row", part.dropped, line);
  }

  private admit(found: FileRecord, line: number): void {
    const { scope, status = "active", attestation, reaffirm, own } = checkImported(found.record);
    for (const key of own?.sourceKeys ?? []) this.sourceKeys.push(key);
    if (scope !== undefined && this.scopes.size < 2) this.scopes.add(scope);
    this.needsTrial ||= Boolean(attestation || reaffirm);
    this.byStatus[status] = (this.byStatus[status] ?? 0) + 1;
    this.links.addOwn(this.count++, found, line);
  }

  /** A plain file is its user's own, so a bad link in it is a mistake. Other systems leave ids dangling. */
  private async checkLinks(): Promise<void> {
    const { input, format } = this.file;
    const isPlain = format === "plain";
    for await (const { found, line, number } of fileRecords(this.file)) {
      if (this.links.meet(number, found.name) || !isPlain) continue;
      throw fault(input.name, line, `the id ${shown(found.name)} is used twice, and a record derives from it.`);
    }
    const mayNameOurIds = isPlain || format === "memseal";
    const { outside, circular } = this.links.settle(this.count, mayNameOurIds);
    if (isPlain && circular[0]) throw fault(input.name, circular[0].line, "derived_from leads round in a circle.");
    const crowded = this.links.overLimit(MAX_LINKS);
    if (crowded) throw fault(input.name, crowded.line, `a record can have at most ${MAX_LINKS} parents.`);

    for (const { line } of circular) this.dropped.add("link", "it leads round in a circle", line);
    for (const { line } of mayNameOurIds ? [] : outside)
      this.dropped.add("link", "its other end is not in the file", line);
    if (isPlain) this.needs = outside;
    this.needsTrial ||= this.needs.length > 0;
  }
}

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
    const place = links.orderer<{ held: PlannedRecord | Buffer }>();
    for await (const { found, line, number } of fileRecords(file)) {
      const next: { held: PlannedRecord | Buffer } = { held: { record: found.record, says: found.says ?? "", line } };
      const placed = place(number, next);
      // It waits for a later record, as the whole file may, so it does that off the heap.
      if (placed.length === 0) next.held = serialize(next.held);
      for (const { item, derivedFrom, supersedes } of placed) {
        const planned: PlannedRecord = Buffer.isBuffer(item.held) ? deserialize(item.held) : item.held;
        Object.assign(planned.record, { derivedFrom, supersedes });
        yield planned;
      }
    }
  }
  const origin = { file: file.input.digest, subject: options.subject };
  return { ...survey, name: file.input.name, format: file.format, digest, origin, dropped: dropped.list(), records };
}

/** A file that has been read to its end and found sound. Making one needs no store. */
export type ImportPlan = Awaited<ReturnType<typeof planImport>>;
