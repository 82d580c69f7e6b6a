import { extname } from "node:path";
import type { Command } from "commander";
import { writeDurably } from "../../../base/durable-file.js";
import { badInput } from "../../../base/error.js";
import { parse } from "../../../base/parse.js";
import type { Certificate, Disclosure, Report, SignedDocument } from "../../../verify/documents/formats.js";
import { keyCopyWords, ownersWord, periodWords } from "../../../verify/documents/owners-word.js";
import { renderPage } from "../../../verify/documents/page.js";
import { operationNamed } from "../../doors/table.js";
import { addFlags } from "../flags.js";
import { count, lines, print, problemLine, show, tell, wantsJson } from "../output.js";
import { outputFile, withMemory } from "../session.js";
import { makeOutputPrivate } from "../streams.js";

const isCsv = (path: string) => extname(path).toLowerCase() === ".csv";
const asJson = (document: SignedDocument) => JSON.stringify(document, null, 2);
const written = (path: string) => `Wrote ${path}. Anyone with the verifier key can check it: l3-verify KEY --file FILE`;

function write(path: string, document: SignedDocument): void {
  writeDurably(path, /^\.html?$/i.test(extname(path)) ? renderPage(document) : `${asJson(document)}\n`);
}

function describeReport(report: Report): string {
  const { verdict, proven, asserted } = report;
  if (!verdict.ok || !proven)
    return lines(`FAILED: ${count(verdict.problems.length, "problem")}.`, ...verdict.problems.map(problemLine));
  const { entries, tombstones } = asserted.unanchored;
  return lines(
    `Passed: the store agrees with its signed log of ${count(proven.size, "entry", "entries")}.`,
    `${count(proven.requests, "request")}${periodWords(asserted.period)} erased ${count(proven.records, "record")} and ${count(proven.parties, "name")}.`,
    ...ownersWord(report),
    entries > 0 && `Not anchored yet: ${count(entries, "entry", "entries")}, with ${count(tombstones, "tombstone")}.`,
    "It does not prove:",
    ...report.not_proven.map((limit) => `  - ${limit}`),
  );
}

function describeProof(proof: Disclosure | Certificate): string {
  const unanchored =
    proof.asserted.anchors.length === 0 && "No anchor covers it yet. Run `memseal l3` first to have one.";
  if (proof.format === "memseal-certificate/1") {
    return lines(
      `This certifies the erasure of ${count(proof.proven.records.length, "record")}.`,
      ...keyCopyWords(proof),
      unanchored,
    );
  }
  const { id, tombstone } = proof.proven;
  const what = tombstone
    ? `This proves that the erasure of record ${id} was logged, on ${tombstone.day}.`
    : `This holds the text and key of record ${id}. Forgetting cannot call it back.`;
  return lines(what, unanchored);
}

export function addReportCommands(program: Command): void {
  const governanceReport = operationNamed("governance_report");
  const command = program
    .command("governance-report")
    .alias("governance_report")
    .description(governanceReport.summary)
    .option("--out <file>", "write it as JSON, as a page (.html) or as a table of requests (.csv)");
  addFlags(command, governanceReport.input).action(async ({ out, ...options }) => {
    const input = parse(governanceReport.input, options);
    const path = out === undefined ? undefined : outputFile(command, out);
    const report = await withMemory(command, (memory) => governanceReport.run(memory, input));
    if (!report.verdict.ok) process.exitCode = 1;
    show(command, report, describeReport);
    if (!path) return;
    if (!isCsv(path)) {
      write(path, report);
      tell(written(path));
    } else if (report.verdict.ok) {
      const { reportCsv } = await import("../report-csv.js");
      writeDurably(path, reportCsv(report));
      tell(`Wrote ${path}. It is not signed: only the JSON and the page can be checked.`);
    } else tell("No CSV was written, since it could not show that the report failed.");
  });

  program
    .command("prove")
    .description("Disclose one record, prove that it was erased, or certify one erasure request")
    .argument("[id]", "the record")
    .option("--request-id <text>", "certify this request, for the person who made it")
    .option("--out <file>", "write it as JSON, or as a page (.html), and not to stdout")
    .action(async (id: string | undefined, { requestId, out }, command: Command) => {
      if ((id === undefined) === (requestId === undefined))
        throw badInput("Give either a record's id or --request-id.");
      const path = out === undefined ? undefined : outputFile(command, out);
      if (path && isCsv(path)) throw badInput("A proof cannot be a CSV file. End its name in .json or .html.");
      const proof = await withMemory<Disclosure | Certificate>(command, (memory) =>
        id === undefined ? memory.erasureCertificate(requestId) : memory.prove(id),
      );
      if (path) write(path, proof);
      if (!path || wantsJson(command)) {
        makeOutputPrivate();
        print(asJson(proof));
      }
      tell(lines(describeProof(proof), path && written(path)));
    });
}
