import { extname } from "node:path";
import type { Command } from "commander";
import { writeDurably } from "../../../base/durable-file.js";
import { parse } from "../../../base/parse.js";
import type { Report, SignedDocument } from "../../../verify/documents/formats.js";
import { inChunks, isList } from "../../../verify/documents/json.js";
import { ownersWord, periodWords } from "../../../verify/documents/owners-word.js";
import { drawPage } from "../../../verify/documents/page.js";
import { requireCheckable } from "../../audit/documents.js";
import { spooledReport } from "../../audit/operations.js";
import { printable } from "../../guard/printable.js";
import { entranceOf } from "../../memory/memory.js";
import { addFlags } from "../flags.js";
import { count, lines, print, problemLine, tell, wantsJson } from "../output.js";
import { outputFile, withMemory } from "../session.js";
import { write } from "../streams.js";

export const isCsv = (path: string) => extname(path).toLowerCase() === ".csv";
export const written = (path: string) =>
  `Wrote ${path}. Anyone with the verifier key can check it: l3-verify KEY --file FILE`;

/** Further items of a list take one line each. Nobody reads them, and a verifier must hold the whole file. */
const ITEMS_LAID_OUT = 1000;

/** As `JSON.stringify(value, null, 2)`, and an item of a list at a time. */
function* jsonPieces(value: unknown, margin = "\n"): Generator<string> {
  const inner = `${margin}  `;
  let comma = "";
  if (isList(value)) {
    let items = 0;
    yield "[";
    for (const item of value) {
      yield comma + inner + JSON.stringify(item, null, ++items > ITEMS_LAID_OUT ? 0 : 2).replaceAll("\n", inner);
      comma = ",";
    }
    yield `${comma && margin}]`;
  } else if (typeof value === "object" && value !== null) {
    yield "{";
    for (const [name, member] of Object.entries(value)) {
      yield `${comma}${inner}${JSON.stringify(name)}: `;
      yield* jsonPieces(member, inner);
      comma = ",";
    }
    yield `${comma && margin}}`;
  } else yield JSON.stringify(value);
}

function* asJson(document: SignedDocument): Generator<string> {
  yield* jsonPieces(document);
  yield "\n";
}

function writePieces(path: string, pieces: Iterable<string>): void {
  writeDurably(path, (put) => {
    for (const chunk of inChunks(pieces)) put(chunk);
  });
}

export function writeDocument(path: string, document: SignedDocument): void {
  const form = /^\.html?$/i.test(extname(path)) ? drawPage : asJson;
  requireCheckable(form(document));
  writePieces(path, form(document));
}

export async function printDocument(document: SignedDocument): Promise<void> {
  requireCheckable(asJson(document));
  for (const chunk of inChunks(asJson(document))) {
    const hasFailed = await write(process.stdout, printable(chunk));
    if (hasFailed) return;
  }
}

function describeReport(report: Report): string {
  const { verdict, proven, asserted } = report;
  if (!verdict.ok || !proven)
    return lines(`FAILED: ${count(verdict.problems.length, "problem")}.`, ...verdict.problems.map(problemLine));
  const { entries, tombstones } = asserted.unanchored;
  return lines(
    `Passed: the store agrees with its signed log of ${count(proven.size, "entry", "entries")}.`,
    `${count(proven.requests, "erasure")}${periodWords(asserted.period)} took ${count(proven.records, "record")} and ${count(proven.parties, "name")}.`,
    ...ownersWord(report),
    entries > 0 && `Not anchored yet: ${count(entries, "entry", "entries")}, with ${count(tombstones, "tombstone")}.`,
    "It does not prove:",
    ...report.not_proven.map((limit) => `  - ${limit}`),
  );
}

export function addReportCommands(program: Command): void {
  const command = program
    .command("governance-report")
    .alias("governance_report")
    .description(spooledReport.summary)
    .option("--out <file>", "write it as JSON, as a page (.html) or as a table of requests (.csv)");
  addFlags(command, spooledReport.input).action(async ({ out, ...options }) => {
    const input = parse(spooledReport.input, options);
    const path = out === undefined ? undefined : outputFile(command, out);
    const report = await withMemory(command, (memory) =>
      spooledReport.run(entranceOf(memory)(spooledReport.access, "governanceReport"), input),
    );
    if (!report.verdict.ok) process.exitCode = 1;
    if (wantsJson(command)) await printDocument(report);
    else print(describeReport(report));
    if (!path) return;
    if (!isCsv(path)) {
      writeDocument(path, report);
      tell(written(path));
    } else if (report.verdict.ok) {
      const { reportCsv } = await import("../report-csv.js");
      writePieces(path, reportCsv(report));
      tell(`Wrote ${path}. It is not signed: only the JSON and the page can be checked.`);
    } else tell("No CSV was written, since it could not show that the report failed.");
  });
}
