import { badInput, MemsealError, type Wording, worded } from "../../base/error.js";

export const placeOf = (file: string, line: number | undefined) => (line ? `${file}, line ${line}` : file);

/** A fault in the file that is being imported. */
export const fault = (file: string, line: number | undefined, cause: Wording, code = "invalid_import") =>
  badInput((option) => `${placeOf(file, line)}: ${worded(cause, option)}`, code);

/** Runs `work`, and puts a file and line in front of what it finds wrong. */
export function locate<Result>(file: string, line: number, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof MemsealError)) throw error;
    const code = error.code === "invalid_input" ? undefined : error.code;
    throw fault(file, line, (option) => error.messageWith(option), code);
  }
}

/** A value as a message shows it: on one line, short, and with no control character left to act on a terminal. */
export function shown(value: unknown): string {
  const text = (JSON.stringify(value) ?? "nothing").slice(0, 61).replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ");
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}
