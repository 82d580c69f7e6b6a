import type { Command } from "commander";
import type { Page } from "../../records/list.js";
import type { HeldRecord } from "../../records/review/operations.js";
import type { MemoryRecord } from "../../records/view.js";
import { addOperations } from "../operation-command.js";
import { describeWrite, fieldLines, lines, listOf, oneLine, recordLine } from "../output.js";
import { publicKeyFrom } from "./source-keys.js";

const describeConfidence = ({ id, status, confidence }: MemoryRecord) => `${id}  ${status}, confidence ${confidence}`;

const describePage = ({ records, next, damaged }: Page) =>
  lines(
    listOf(recordLine, "No records.")(records),
    !!damaged && `Left out as damaged: ${damaged}. Run \`memseal verify\`.`,
    next && `More: --cursor ${next}`,
  );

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

const describeQueue = (held: HeldRecord[], { limit, after }: Record<string, unknown>) =>
  lines(
    listOf(describeHeld, after ? "Nothing more waits for review." : "Nothing waits for review.")(held),
    held.length === limit && `There may be more: --after ${held.at(-1)?.id}`,
  );

export function addRecordCommands(program: Command): void {
  addOperations(program, {
    remember: { args: ["text"], omit: ["private"], creates: true, describe: describeWrite },
    get: { args: ["id"], describe: fieldLines },
    list: { read: { attestedBy: publicKeyFrom }, describe: describePage },
    stats: { describe: fieldLines },
    confirm: { args: ["id"], describe: describeConfidence },
    refute: { args: ["id"], describe: describeConfidence },
    restore: { args: ["id"], describe: describeConfidence },
  });
}

export function addReviewCommands(program: Command): void {
  addOperations(program, {
    review: { describe: describeQueue },
    approve: { args: ["id"], describe: describeWrite },
    reject: { args: ["id"], describe: ({ id }) => `${id}  rejected` },
  });
}
