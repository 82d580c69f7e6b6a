import type { Command } from "commander";
import type { Rederivation, SkipReason } from "../../records/versions/rederive.js";
import type { Routing } from "../../records/versions/route.js";
import type { MemoryRecord } from "../../records/view.js";
import { addOperation } from "../operation-command.js";
import { count, describeWrite, fieldLines, lines, oneLine, recordLine } from "../output.js";

const SKIPPED: Record<SkipReason, string> = {
  parent_not_replaced: "something that it rests on has no valid replacement",
  parent_not_reviewed: "the new value is an agent's: confirm it first",
  old_value_not_in_text: "the old value is not in its text",
  rewrite_failed: "the rewrite hook failed",
};

const describeVersions = (records: MemoryRecord[]) =>
  records.map((record) => `${record.validFrom}  ${recordLine(record)}`).join("\n") || "No record has that key.";

const describeRouting = ({ intent, action, key, reason, result }: Routing) =>
  lines(`${intent}: ${action}${key ? ` (${key})` : ""}`, reason, result && describeWrite(result));

const describeRederivation = ({ rederived, skipped }: Rederivation) =>
  [
    `Rederived ${count(rederived.length, "record")}, and skipped ${skipped.length}.`,
    ...rederived.map(({ id, text }) => `${id}  ${oneLine(text)}`),
    ...skipped.map(({ id, reason }) => `${id}  skipped: ${SKIPPED[reason]}`),
  ].join("\n");

export function addVersionCommands(program: Command): void {
  addOperation(program, "correct", { args: ["id", "text"], describe: describeWrite });
  addOperation(program, "timeline", { args: ["id"], describe: describeVersions });
  addOperation(program, "history", { args: ["key"], describe: describeVersions });
  addOperation(program, "revert", { args: ["key"], describe: describeWrite });
  addOperation(program, "route", {
    args: ["text"],
    creates: true,
    describe: describeRouting,
    failed: ({ action }) => action === "unresolved",
  });
  addOperation(program, "retract_lineage", {
    args: ["source"],
    describe: ({ invalidated }) => `Invalidated ${count(invalidated.length, "record")}.`,
  });
  addOperation(program, "check_conflict", {
    args: ["text"],
    describe: (conflicts) =>
      conflicts.map(({ record, reason }) => `${reason}: ${recordLine(record)}`).join("\n") || "No conflict.",
  });
  addOperation(program, "contradictions", {
    describe: (pairs) =>
      pairs.map(({ records, reason }) => [`${reason}:`, ...records.map(recordLine)].join("\n  ")).join("\n") || "None.",
  });
  addOperation(program, "rederive", { describe: describeRederivation });
  addOperation(program, "supersession_report", {
    describe: ({ total, byPolicy }) => fieldLines({ total, ...byPolicy }),
  });
}
