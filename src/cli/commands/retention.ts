import type { Command } from "commander";
import { parse } from "../../../base/parse.js";
import { applyRetention, listHolds, placeHold, releaseHold } from "../../operations/audit.js";
import type { HoldInForce } from "../../records/forget/legal-hold.js";
import type { RetentionResult } from "../../records/forget/retention.js";
import { addArgument, addFlags } from "../flags.js";
import { addOperation } from "../operation-command.js";
import { count, oneLine, show } from "../output.js";
import { withMemory } from "../session.js";
import { confirmErasure, describeForget, listed } from "./forget.js";

function describeRetention(result: RetentionResult): string {
  const held =
    result.held.length > 0 ? `\nA legal hold keeps ${count(result.held.length, "record")} that would be due.` : "";
  const unstated = listed("These old records stay, since nobody said that they are events:", result.unstated);
  return describeForget(result) + held + (unstated ? `\n${unstated}` : "");
}

function holdLine({ id, subject, scope, matter, since, records }: HoldInForce): string {
  const on = id ?? `${subject} [${scope}]`;
  return oneLine(`${on}  since ${since.slice(0, 10)}, ${count(records, "record")}${matter ? `  (${matter})` : ""}`);
}

const holdLines = (heading: string) => (holds: HoldInForce[]) =>
  holds.length === 0 ? "No legal hold is in force." : [heading, ...holds.map(holdLine)].join("\n  ");

export function addRetentionCommands(program: Command): void {
  const command = program
    .command("apply-retention")
    .description(applyRetention.summary)
    .option("-y, --yes", "do not ask first");
  addArgument(command, "days", applyRetention.input.shape.days);
  addFlags(command, applyRetention.input, ["days"]).action(async (days: number, { yes, ...options }) => {
    const input = parse(applyRetention.input, { ...options, days });
    const result = await withMemory(command, async (memory) => {
      if (!input.dryRun && !yes) await confirmErasure(await applyRetention.run(memory, { ...input, dryRun: true }));
      return applyRetention.run(memory, input);
    });
    show(command, result, describeRetention);
  });

  addOperation(program, placeHold, { name: "hold", args: ["id"], describe: holdLines("Held:") });
  addOperation(program, releaseHold, { name: "release", args: ["id"], describe: holdLines("Released:") });
  addOperation(program, listHolds, { name: "holds", describe: holdLines("In force:") });
}
