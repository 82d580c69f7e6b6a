import type { Command } from "commander";
import { confirm, get, list, refute, remember, restore, stats } from "../../operations/records.js";
import { approve, reject, review } from "../../operations/review.js";
import type { MemoryRecord } from "../../records/view.js";
import { addOperation } from "../operation-command.js";
import { describeWrite, fieldLines, oneLine, recordLine, recordLines } from "../output.js";

const describeConfidence = ({ id, status, confidence }: MemoryRecord) => `${id}  ${status}, confidence ${confidence}`;

const describeHeld = (record: MemoryRecord) =>
  `${recordLine(record)}\n    ${oneLine(`from ${record.agent}, held for: ${record.heldFor?.join(", ")}`)}`;

export function addRecordCommands(program: Command): void {
  addOperation(program, remember, { args: ["text"], omit: ["private"], creates: true, describe: describeWrite });
  addOperation(program, get, { args: ["id"], describe: fieldLines });
  addOperation(program, list, {
    describe: ({ records, next, damaged }) =>
      recordLines(records, "No records.") +
      (damaged ? `\nLeft out as damaged: ${damaged}. Run \`memseal verify\`.` : "") +
      (next ? `\nMore: --cursor ${next}` : ""),
  });
  addOperation(program, stats, { describe: fieldLines });
  addOperation(program, confirm, { args: ["id"], describe: describeConfidence });
  addOperation(program, refute, { args: ["id"], describe: describeConfidence });
  addOperation(program, restore, { args: ["id"], describe: describeConfidence });
}

export function addReviewCommands(program: Command): void {
  addOperation(program, review, {
    describe: (held) => held.map(describeHeld).join("\n") || "Nothing waits for review.",
  });
  addOperation(program, approve, { args: ["id"], describe: describeWrite });
  addOperation(program, reject, { args: ["id"], describe: ({ id }) => `${id}  rejected` });
}
