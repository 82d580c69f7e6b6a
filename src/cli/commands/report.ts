import type { Command } from "commander";
import type { Report } from "../../../verify/report-format.js";
import { writeDurably } from "../../memory/files.js";
import { governanceReport } from "../../operations/audit.js";
import { parse } from "../../records/fields.js";
import { addFlags } from "../flags.js";
import { count, show } from "../output.js";
import { outputFile } from "../output-file.js";
import { withMemory } from "../session.js";

function describeReport({ verdict, proven }: Report): string {
  return [
    verdict.ok
      ? "Passed: the store agrees with its signed log."
      : `FAILED: ${count(verdict.problems.length, "problem")}.`,
    ...verdict.problems.map(({ code, message }) => `  ${code}: ${message}`),
    proven && `${count(proven.requests, "request")} erased ${count(proven.records, "record")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function addReportCommands(program: Command): void {
  const command = program
    .command("governance-report")
    .alias("governance_report")
    .description(governanceReport.summary)
    .option("--out <file>", "write the signed report here");
  addFlags(command, governanceReport.input).action(async ({ out, ...options }) => {
    const input = parse(governanceReport.input, options);
    const path = out === undefined ? undefined : outputFile(command, out);
    const report = await withMemory(command, (memory) => memory.governanceReport(input));
    if (path) writeDurably(path, `${JSON.stringify(report, null, 2)}\n`);
    show(command, report, describeReport);
    if (!report.verdict.ok) process.exitCode = 1;
  });
}
