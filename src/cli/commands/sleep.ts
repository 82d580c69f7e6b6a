import type { Command } from "commander";
import type { Cohort } from "../../sleep/capacity.js";
import type { ConsolidationReceipt } from "../../sleep/receipts.js";
import type { Reliance } from "../../sleep/reliance.js";
import type { SleepReport } from "../../sleep/sleep.js";
import { addOperations } from "../operation-command.js";
import { count, describeWrite, listOf, oneLine } from "../output.js";

const percent = (share: number) => `${Math.round(100 * share)}%`;

function describeSleep({ buffered, drawn, sharpShare, outcomes, conflicts, dryRun, warnings }: SleepReport): string {
  if (drawn === 0) return "There are no episodes to sleep on.";
  const tally = Object.entries(outcomes).flatMap(([outcome, n]) => (n > 0 ? `${n} ${outcome}` : []));
  return [
    `${dryRun ? "Would draw" : "Drew"} ${drawn} of ${count(buffered, "episode")}, ${percent(sharpShare)} of them sharp: ${tally.join(", ")}.`,
    ...conflicts.map((conflict) => `${conflict.id} contradicts ${conflict.with}`),
    ...warnings,
  ].join("\n");
}

function receiptLine(receipt: ConsolidationReceipt & { undone?: boolean; dryRun?: boolean }): string {
  const { id, kept, reasons, links, hubs, summaries, undone, dryRun } = receipt;
  const added = `${count(links.length, "link")}, ${count(hubs.length, "hub")}, ${count(summaries.length, "summary", "summaries")}`;
  return `${dryRun ? "Dry run:" : `${id} `} ${kept ? `${undone ? "undone" : "kept"}: ${added}` : `rolled back: ${reasons.join(", ")}`}`;
}

const cohortLine = ({ tag = "(no tag)", records, value }: Cohort) =>
  oneLine(`${tag}: ${count(records, "record")}, value ${value.toFixed(2)}`);

const proposalLine = ({ procedure, premise, together, reliance }: Reliance) =>
  `${procedure} ${premise}  together in ${together} successes, ${percent(reliance)} of the procedure's`;

export function addSleepCommands(program: Command): void {
  addOperations(program, {
    log: { args: ["text"], creates: true, describe: describeWrite },
    sleep: { describe: describeSleep },
    consolidate: { describe: receiptLine, failed: ({ kept }) => !kept },
    consolidations: { describe: listOf(receiptLine, "None.") },
    undo: {
      args: ["receipt"],
      describe: ({ archived, restored }) =>
        `Archived ${count(archived.length, "record")}. ${restored ? "The visible state is as it was before." : "Other changes since then stay."}`,
    },
    capacity: {
      args: ["limit"],
      describe: ({ kept, archived, dryRun }) =>
        `${dryRun ? "Would archive" : "Archived"} ${count(archived.length, "record")}, leaving ${kept}.`,
    },
    value_by_cohort: { describe: listOf(cohortLine, "No records.") },
  });

  addOperations(program.command("dependencies").description("Find and review what procedures rest on"), {
    report_task: { name: "report", args: ["outcome", "ids"], describe: ({ id }) => `${id}  noted` },
    proposed_dependencies: { name: "proposals", describe: listOf(proposalLine, "Nothing is proposed.") },
    accept_dependency: { name: "accept", args: ["procedure", "premise"], describe: () => "Accepted." },
    reject_dependency: { name: "reject", args: ["procedure", "premise"], describe: () => "Rejected." },
  });
}
