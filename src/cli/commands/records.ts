import type { Command } from "commander";
import type { HeldRecord } from "../../records/review/operations.js";
import type { MemoryRecord } from "../../records/view.js";
import { addOperation } from "../operation-command.js";
import { describeWrite, fieldLines, oneLine, recordLine, recordLines } from "../output.js";

const describeConfidence = ({ id, status, confidence }: MemoryRecord) => `${id}  ${status}, confidence ${confidence}`;

function describeHeld(record: HeldRecord): string {
  const { agent, heldFor, archives, reason, validFrom, recordedAt } = record;
  const notes = [
    `from ${agent}, held for: ${heldFor?.join(", ")}`,
    validFrom !== recordedAt && `true from: ${validFrom}`,
    archives && `that record says: ${archives.text}`,
    reason && `reason: ${reason}`,
  ];
  return [recordLine(record), ...notes.flatMap((note) => (note ? oneLine(note) : []))].join("\n    ");
}

export function addRecordCommands(program: Command): void {
  addOperation(program, "remember", { args: ["text"], omit: ["private"], creates: true, describe: describeWrite });
  addOperation(program, "get", { args: ["id"], describe: fieldLines });
  addOperation(program, "list", {
    describe: ({ records, next, damaged }) =>
      recordLines(records, "No records.") +
      (damaged ? `\nLeft out as damaged: ${damaged}. Run \`memseal verify\`.` : "") +
      (next ? `\nMore: --cursor ${next}` : ""),
  });
  addOperation(program, "stats", { describe: fieldLines });
  addOperation(program, "confirm", { args: ["id"], describe: describeConfidence });
  addOperation(program, "refute", { args: ["id"], describe: describeConfidence });
  addOperation(program, "restore", { args: ["id"], describe: describeConfidence });
}

export function addReviewCommands(program: Command): void {
  addOperation(program, "review", {
    describe: (held) => held.map(describeHeld).join("\n") || "Nothing waits for review.",
  });
  addOperation(program, "approve", { args: ["id"], describe: describeWrite });
  addOperation(program, "reject", { args: ["id"], describe: ({ id }) => `${id}  rejected` });
}
