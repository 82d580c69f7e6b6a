// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. One that splits at another
// delimiter than ours ignores our quotes, so for it a cell also begins after each delimiter and line end in a text.
// An apostrophe that is already in such a place gets a second, so that taking one off always gives the text back.
import { EXPORT_FORMAT } from "./formats/plain.js";

export const CSV_EXPORT_FORMAT = "memseal-export/2";

const BREAK = /[;|\t\r\n]/.source;
const PASSED_OVER = `(?!${BREAK})${/["\s\p{Cc}\p{Cf}]/u.source}`;
const NEEDS_GUARD = new RegExp(`(?<=^|${BREAK})(?='|(?:${PASSED_OVER})*[-=+@＝＋－＠])|^(?=[\\t\\r\\n])`, "gu");
const GUARD = new RegExp(`(?<=^|${BREAK})'`, "g");

export const guardCell = (text: string) => text.replace(NEEDS_GUARD, "'");

/** A row of our own CSV as JSON would have it, or undefined for any other row. Version 1 guarded only a cell's start. */
export function unguardRow(cells: string[], formatAt: number): string[] | undefined {
  if (cells[formatAt] === EXPORT_FORMAT) return cells.map((cell) => cell.replace(/^'/, ""));
  if (cells[formatAt] !== CSV_EXPORT_FORMAT) return undefined;
  return cells.map((cell) => cell.replace(GUARD, "")).with(formatAt, EXPORT_FORMAT);
}
