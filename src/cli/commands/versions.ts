import type { Command } from "commander";
import type { Rederivation, SkipReason } from "../../records/versions/rederive.js";
import type { Routing } from "../../records/versions/route.js";
import type { MemoryRecord } from "../../records/view.js";
import { addOperations } from "../operation-command.js";
import { count, describeWrite, fieldLines, lines, listOf, oneLine, recordLine } from "../output.js";

const SKIPPED: Record<SkipReason, string> = {
  parent_not_replaced: "something that it rests on has no valid replacement",
  parent_not_reviewed: "the new value is an agent's: confirm it first",
  old_value_not_in_text: "the old value is not in its text",
  rewrite_failed: "the rewrite hook failed",
};

const versionLine = (record: MemoryRecord) => `${record.validFrom}  ${recordLine(record)}`;
const describeVersions = listOf(versionLine, "No record has that key.");

const describeRouting = ({ intent, action, key, reason, result }: Routing) =>
  lines(`${intent}: ${action}${key ? ` (${key})` : ""}`, reason, result && describeWrite(result));

const describeRederivation = ({ rederived, skipped }: Rederivation) =>
  [
    `Rederived ${count(rederived.length, "record")}, and skipped ${skipped.length}.`,
    ...rederived.map(({ id, text }) => `${id}  ${oneLine(text)}`),
    ...skipped.map(({ id, reason }) => `${id}  skipped: ${SKIPPED[reason]}`),
  ].join("\n");

export function addVersionCommands(program: Command): void {
  addOperations(program, {
    correct: { args: ["id", "text"], describe: describeWrite },
    timeline: { args: ["id"], describe: describeVersions },
    history: { args: ["key"], describe: describeVersions },
    revert: { args: ["key"], describe: describeWrite },
    route: {
      args: ["text"],
      creates: true,
      describe: describeRouting,
      failed: ({ action }) => action === "unresolved",
    },
    retract_lineage: {
      args: ["source"],
      describe: ({ invalidated }) => `Invalidated ${count(invalidated.length, "record")}.`,
    },
    check_conflict: {
      args: ["text"],
      describe: listOf(({ record, reason }) => `${reason}: ${recordLine(record)}`, "No conflict."),
    },
    contradictions: {
      describe: listOf(({ records, reason }) => [`${reason}:`, ...records.map(recordLine)].join("\n  "), "None."),
    },
    rederive: { describe: describeRederivation },
    supersession_report: { describe: ({ total, byPolicy }) => fieldLines({ total, ...byPolicy }) },
  });
}
