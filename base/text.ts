// Where bytes become text. It is UTF-8 or it is refused: `Buffer.toString` would put U+FFFD in and say nothing.
import { isUtf8 } from "node:buffer";
import { badInput } from "./error.js";

/** It drops a byte-order mark, unless the text is to be written back. */
export const utf8Decoder = ({ keepMark = false } = {}) =>
  new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepMark });

export const isNotUtf8 = (error: unknown) =>
  (error as NodeJS.ErrnoException).code === "ERR_ENCODING_INVALID_ENCODED_DATA";

/** Undefined if the bytes are not UTF-8. */
export const decodeText = (bytes: Uint8Array) => (isUtf8(bytes) ? utf8Decoder().decode(bytes) : undefined);

/** For a key's file, which an editor or PowerShell may have saved as UTF-16, with its mark. */
export function savedText(bytes: Uint8Array): string | undefined {
  const encoding = { 65534: "utf-16le", 65279: "utf-16be" }[(bytes[0] ?? 0) * 256 + (bytes[1] ?? 0)];
  return encoding ? new TextDecoder(encoding).decode(bytes) : decodeText(bytes);
}

/** The refusal calls the bytes `what`, and never quotes them. */
export function requireText(bytes: Uint8Array, what: string): string {
  const text = decodeText(bytes);
  if (text === undefined) throw badInput(`${what} is not UTF-8 text. Save it as UTF-8.`, "not_utf8");
  return text;
}

export const LINE_END = /\r\n|\r|\n/g;
export const splitLines = (text: string) => text.split(LINE_END);

/** Without a list of them, which for a short pattern is many times the text. `pattern` must be global. */
export function countMatches(text: string, pattern: RegExp): number {
  let count = 0;
  while (pattern.test(text)) count++;
  return count;
}

export const countLineEnds = (text: string) => countMatches(text, LINE_END);

/** Puts `separator` for each stretch of white space that holds a line break. */
export const joinLines = (text: string, separator: string) => text.replace(/(?<!\s)[^\S\n]*\n\s*/g, separator);
