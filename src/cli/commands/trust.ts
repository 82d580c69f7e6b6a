import type { Command } from "commander";
import type { Spending } from "../../trust/budget.js";
import type { Credited, Monitoring } from "../../trust/credit.js";
import type { SourceStanding } from "../../trust/standing.js";
import { addOperations } from "../operation-command.js";
import { count, fieldLines, listOf, oneLine } from "../output.js";

const describeCredit = (records: Credited[]) =>
  records.map(({ id, good, bad, earned }) => `${id}  ${good} good, ${bad} bad${earned ? ", earned" : ""}`).join("\n");

const describeMonitoring = ({ credited, sources }: Monitoring) =>
  [
    describeCredit(credited),
    ...sources.map(({ source, drift, caseSince }) =>
      oneLine(`${source}: drift ${drift}${caseSince ? ", OPEN CASE" : ""}`),
    ),
  ].join("\n");

const describeSpending = ({ allowed, accounts, exhausted }: Spending) =>
  [
    allowed ? "Allowed, and charged." : "Refused: it would overrun a budget. Nothing was charged.",
    ...(allowed ? accounts : exhausted).map(({ source, id, spent, limit }) =>
      oneLine(`${source ?? id}: ${spent} of ${limit} spent`),
    ),
  ].join("\n");

function sourceLine({ source, scope, records, good, bad, slashed, spent, caseSince }: SourceStanding): string {
  const facts = [
    count(records, "record"),
    `${good} good`,
    `${bad} bad`,
    spent > 0 && `${spent} spent`,
    slashed && "SLASHED",
    caseSince && `case since ${caseSince}`,
  ];
  return oneLine(`${source} [${scope}]  ${facts.filter(Boolean).join(", ")}`);
}

export function addTrustCommands(program: Command): void {
  addOperations(program.command("trust").description("Credit, contain and grade sources and their records"), {
    sources: { describe: listOf(sourceLine, "No sources.") },
    standing: { args: ["id"], describe: fieldLines },
    credit: { args: ["outcome", "ids"], describe: describeCredit },
    monitor: { args: ["outcome", "ids"], describe: describeMonitoring },
    cases: { describe: listOf(sourceLine, "No open case.") },
    close_case: { args: ["source"], describe: ({ closed }) => `Closed ${count(closed, "case")}.` },
    slash: {
      args: ["ids"],
      describe: ({ records }) => `Slashed. It reaches ${count(records.length, "record")} now, and all later ones.`,
    },
    reinstate: { args: ["ids"], describe: ({ records }) => `Lifted from ${count(records.length, "record")}.` },
    spend_irreversible: { args: ["ids"], describe: describeSpending, failed: ({ allowed }) => !allowed },
    ratify: { args: ["id", "kind"], describe: ({ id }) => `${id}  ratified` },
    grade: { args: ["id"], describe: fieldLines },
    convergence_report: { args: ["id"], describe: fieldLines },
  });
}
