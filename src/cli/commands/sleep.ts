import type { Command } from "commander";
import type { ConsolidationReceipt } from "../../sleep/receipts.js";
import type { Reliance } from "../../sleep/reliance.js";
import type { SleepReport } from "../../sleep/sleep.js";
import { addOperation } from "../operation-command.js";
import { count, describeWrite, oneLine } from "../output.js";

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

function receiptLine({
  id,
  kept,
  reasons,
  links,
  hubs,
  summaries,
  undone,
  dryRun,
}: ConsolidationReceipt & { undone?: boolean; dryRun?: boolean }): string {
  const added = `${count(links.length, "link")}, ${count(hubs.length, "hub")}, ${count(summaries.length, "summary", "summaries")}`;
  return `${dryRun ? "Dry run:" : `${id} `} ${kept ? `${undone ? "undone" : "kept"}: ${added}` : `rolled back: ${reasons.join(", ")}`}`;
}

const proposalLine = ({ procedure, premise, together, reliance }: Reliance) =>
  `${procedure} ${premise}  together in ${together} successes, ${percent(reliance)} of the procedure's`;

export function addSleepCommands(program: Command): void {
  addOperation(program, "log", { args: ["text"], creates: true, describe: describeWrite });
  addOperation(program, "sleep", { describe: describeSleep });
  addOperation(program, "consolidate", { describe: receiptLine, failed: ({ kept }) => !kept });
  addOperation(program, "consolidations", {
    describe: (receipts) => receipts.map(receiptLine).join("\n") || "None.",
  });
  addOperation(program, "undo", {
    args: ["receipt"],
    describe: ({ archived, restored }) =>
      `Archived ${count(archived.length, "record")}. ${restored ? "The visible state is as it was before." : "Other changes since then stay."}`,
  });
  addOperation(program, "capacity", {
    args: ["limit"],
    describe: ({ kept, archived, dryRun }) =>
      `${dryRun ? "Would archive" : "Archived"} ${count(archived.length, "record")}, leaving ${kept}.`,
  });
  addOperation(program, "value_by_cohort", {
    describe: (cohorts) =>
      cohorts
        .map(({ tag = "(no tag)", records, value }) =>
          oneLine(`${tag}: ${count(records, "record")}, value ${value.toFixed(2)}`),
        )
        .join("\n") || "No records.",
  });

  const group = program.command("dependencies").description("Find and review what procedures rest on");
  addOperation(group, "report_task", {
    name: "report",
    args: ["outcome", "ids"],
    describe: ({ id }) => `${id}  noted`,
  });
  addOperation(group, "proposed_dependencies", {
    name: "proposals",
    describe: (found) => found.map(proposalLine).join("\n") || "Nothing is proposed.",
  });
  addOperation(group, "accept_dependency", {
    name: "accept",
    args: ["procedure", "premise"],
    describe: () => "Accepted.",
  });
  addOperation(group, "reject_dependency", {
    name: "reject",
    args: ["procedure", "premise"],
    describe: () => "Rejected.",
  });
}
