import type { Command } from "commander";
import { operationNamed } from "../../doors/table.js";
import type { HoldInForce } from "../../records/forget/legal-hold.js";
import type { RetentionResult } from "../../records/forget/retention.js";
import { addOperation } from "../operation-command.js";
import { count, oneLine } from "../output.js";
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
  const retention = operationNamed("apply_retention");
  const command: Command = addOperation(program, "apply_retention", {
    args: ["days"],
    async run(memory, input) {
      if (!input.dryRun && !command.opts().yes)
        await confirmErasure(await retention.run(memory, { ...input, dryRun: true }));
      return retention.run(memory, input);
    },
    describe: describeRetention,
  }).option("-y, --yes", "do not ask first");

  addOperation(program, "place_hold", { name: "hold", args: ["id"], describe: holdLines("Held:") });
  addOperation(program, "release_hold", { name: "release", args: ["id"], describe: holdLines("Released:") });
  addOperation(program, "list_holds", { name: "holds", describe: holdLines("In force:") });
}
