import type { Command } from "commander";
import { joinLines } from "../../base/text.js";
import { printable } from "../guard/printable.js";
import type { MemoryRecord } from "../records/view.js";
import type { WriteResult } from "../records/write/write.js";
import { jsonPieces } from "./json-pieces.js";
import { type Stream, write } from "./streams.js";

let status = "";

/** One line on a terminal, which the next replaces and any other output clears. */
export function setStatus(text: string): void {
  if (!process.stderr.isTTY || text === status) return;
  status = text;
  process.stderr.write(`\r\x1b[K${text}`);
}

function writeLine(stream: Stream, text: string): void {
  setStatus("");
  void write(stream, `${printable(text)}\n`);
}

/** A result, on stdout. */
export const print = (text: string) => writeLine(process.stdout, text);

/** A hint or a warning, on stderr. */
export const tell = (text: string) => writeLine(process.stderr, text);

export function warn(warnings: string[]): void {
  for (const warning of warnings) tell(`Warning: ${warning}`);
}

function printJson(value: unknown): void {
  setStatus("");
  // The last piece goes with its line's end, so that a short answer is one write.
  let last = "";
  for (const piece of jsonPieces(value)) {
    if (last !== "") void write(process.stdout, printable(last));
    last = piece;
  }
  print(last);
}

export const wantsJson = (command: Command) => command.optsWithGlobals().json === true;

/** Prints what the library returned under `--json`, and `describe`'s words otherwise. */
export function show<Result>(command: Command, result: Result, describe: (result: Result) => string): void {
  if (wantsJson(command)) printJson(result ?? null);
  else print(describe(result));
}

export const count = (n: number, noun: string, plural = `${noun}s`) =>
  `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;

/** The parts that apply, one to a line. */
export const lines = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n");

/** Describes a list by each of its items in turn, or by `none`. */
export function listOf<Item>(describe: (item: Item) => string, none: string): (items: Item[]) => string {
  return (items) => items.map(describe).join("\n") || none;
}

/** With the id, by which a damaged record is forgotten. */
export const problemLine = ({ code, message, id }: { code: string; message: string; id?: string }) =>
  `  ${code}: ${message}${id && !message.includes(id) ? ` (${id})` : ""}`;

export const oneLine = (text: string) => joinLines(text, " ⏎ ");

export function recordLine({ id, text, status, scope, subject, attestationVoid }: MemoryRecord): string {
  const key = attestationVoid === "compromised" && "COMPROMISED KEY";
  const labels = [status !== "active" && status, key, scope !== "global" && scope, subject].filter(Boolean);
  return oneLine(`${id}  ${labels.length > 0 ? `[${labels.join(", ")}] ` : ""}${text}`);
}

/** One `name: value` line for each field. */
export const fieldLines = (fields: object) =>
  Object.entries(fields)
    .map(([name, value]) => `${name}: ${oneLine(typeof value === "string" ? value : JSON.stringify(value))}`)
    .join("\n");

const OUTCOMES: Record<WriteResult["outcome"], string> = {
  created: "remembered",
  replaced: "remembered, in place of the version before",
  backfilled: "remembered as history: a later version stays current",
  retired: "kept, but not current",
  duplicate: "already remembered",
  held: "held for review",
  archived: "granted: the record is archived",
};

export function describeWrite(result: WriteResult): string {
  const { id, outcome, policy, invalidated, redacted, sentToReview } = result;
  return lines(
    `${id}  ${OUTCOMES[outcome]}`,
    policy === "echo_guard" && "That value was replaced before. Add --reaffirm to bring it back.",
    policy === "objectless_guard" && "The current version has a value. Give one with --object to replace it.",
    invalidated.length > 0 && `Invalidated ${count(invalidated.length, "derived record")}.`,
    sentToReview && `Sent to review: ${count(sentToReview.length, "later version")} by an agent.`,
    redacted.length > 0 && `Masked: ${redacted.join(", ")}.`,
  );
}
