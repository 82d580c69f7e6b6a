import type { Command } from "commander";
import type { Spending } from "../../trust/budget.js";
import type { Credited, Monitoring } from "../../trust/credit.js";
import type { SourceStanding } from "../../trust/standing.js";
import { addOperation } from "../operation-command.js";
import { count, fieldLines, oneLine } from "../output.js";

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
  const group = program.command("trust").description("Credit, contain and grade sources and their records");
  addOperation(group, "sources", { describe: (sources) => sources.map(sourceLine).join("\n") || "No sources." });
  addOperation(group, "standing", { args: ["id"], describe: fieldLines });
  addOperation(group, "credit", { args: ["outcome", "ids"], describe: describeCredit });
  addOperation(group, "monitor", { args: ["outcome", "ids"], describe: describeMonitoring });
  addOperation(group, "cases", { describe: (cases) => cases.map(sourceLine).join("\n") || "No open case." });
  addOperation(group, "close_case", {
    args: ["source"],
    describe: ({ closed }) => `Closed ${count(closed, "case")}.`,
  });
  addOperation(group, "slash", {
    args: ["ids"],
    describe: ({ records }) => `Slashed. It reaches ${count(records.length, "record")} now, and all later ones.`,
  });
  addOperation(group, "reinstate", {
    args: ["ids"],
    describe: ({ records }) => `Lifted from ${count(records.length, "record")}.`,
  });
  addOperation(group, "spend_irreversible", {
    args: ["ids"],
    describe: describeSpending,
    failed: ({ allowed }) => !allowed,
  });
  addOperation(group, "ratify", { args: ["id", "kind"], describe: ({ id }) => `${id}  ratified` });
  addOperation(group, "grade", { args: ["id"], describe: fieldLines });
  addOperation(group, "convergence_report", { args: ["id"], describe: fieldLines });
}
