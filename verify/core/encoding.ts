// Strict readers of untrusted values. Each gives false or undefined for anything but the one right spelling.
import type { BytesCoder } from "@scure/base";

export const utf8 = (text: string): Uint8Array => encoder.encode(text);
const encoder = new TextEncoder();

/** Decodes with one of scure's coders, which reject junk, bad padding and spare bits. */
export function decode(coder: BytesCoder, text: unknown, length?: number): Uint8Array | undefined {
  // Base58 takes quadratic time, so text that is too long for its bytes is never looked at.
  if (typeof text !== "string" || (length !== undefined && text.length > 2 * length + 2)) return undefined;
  try {
    const bytes = coder.decode(text);
    return length === undefined || bytes.length === length ? bytes : undefined;
  } catch {
    return undefined;
  }
}

export function parseJson(source: string | Uint8Array): unknown {
  try {
    return JSON.parse(typeof source === "string" ? source : new TextDecoder("utf-8", { fatal: true }).decode(source));
  } catch {
    return undefined;
  }
}

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [0x22, 0x5c, 0x2c, 0x5b, 0x7b];

/** Counts commas and opening brackets outside strings. Parsed, `[{},{},…]` takes twenty times its bytes. */
export function hasMoreValues(json: Uint8Array, most: number): boolean {
  if (json.length <= most) return false;
  let [values, inString] = [0, false];
  for (let at = 0; at < json.length && values <= most; at += json[at] === BACKSLASH ? 2 : 1) {
    const byte = json[at];
    if (byte === QUOTE) inString = !inString;
    else if (!inString && (byte === COMMA || byte === BRACKET || byte === BRACE)) values++;
  }
  return values > most;
}

function quotesIn(json: Uint8Array): number {
  let quotes = 0;
  for (let at = 0; at < json.length; at += json[at] === BACKSLASH ? 2 : 1) if (json[at] === QUOTE) quotes++;
  return quotes;
}

/** Names and values alike. */
function stringsIn(parsed: unknown): number {
  let strings = 0;
  for (const pending = [parsed]; pending.length > 0; ) {
    const value = pending.pop();
    if (typeof value === "string") strings++;
    else if (Array.isArray(value)) for (const item of value) pending.push(item);
    else if (isObject(value)) for (const member of Object.entries(value)) pending.push(...member);
  }
  return strings;
}

/** Of a repeated member, a parser keeps the last and a person reads the first. The text then has a string too many. */
export const repeatsAMember = (json: Uint8Array, parsed: unknown): boolean => quotesIn(json) !== 2 * stringsIn(parsed);

const [MINUS, ZERO, NINE] = [0x2d, 0x30, 0x39];

/** As JavaScript writes it, or as other languages do: a whole number with ".0", and a fraction with an exponent. */
function isPlainNumber(text: string): boolean {
  const value = Number(text);
  if (text === JSON.stringify(value)) return true;
  return Number.isInteger(value) ? text === `${value}.0` : text.replace("e-0", "e-") === value.toExponential();
}

/** A signature covers a number's value, and a person reads its digits: `57e-400` is 0. `json` must be valid. */
export function respellsANumber(json: Uint8Array): boolean {
  let inString = false;
  for (let at = 0; at < json.length; at += json[at] === BACKSLASH ? 2 : 1) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) inString = !inString;
    if (inString || (byte !== MINUS && (byte < ZERO || byte > NINE))) continue;
    // No plain number is this long.
    const [text = ""] = /^[-+.\deE]+/.exec(String.fromCharCode(...json.subarray(at, at + 32))) ?? [];
    if (!isPlainNumber(text)) return true;
    at += text.length - 1;
  }
  return false;
}

export const matches =
  (pattern: RegExp) =>
  (value: unknown): value is string =>
    typeof value === "string" && pattern.test(value);

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
export const isId = matches(/^[0-9a-f]{32}$/);
export const isHash = matches(/^[0-9a-f]{64}$/);

export function isDay(value: unknown): value is string {
  if (typeof value !== "string" || !/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/.test(value)) return false;
  const day = Number(value.slice(8));
  return day <= 28 || new Date(value).getUTCDate() === day;
}

/** A whole number in decimal, with no sign and no leading zero. */
export function parseCount(text: string | undefined): number | undefined {
  return /^(0|[1-9]\d{0,15})$/.test(text ?? "") && isCount(Number(text)) ? Number(text) : undefined;
}

/**
 * A user's text file without what editors and mail add: a byte order mark, carriage returns, and blanks at the end of a
 * line or around the whole. Empty if it is not UTF-8.
 */
export function plainText(bytes: Uint8Array): string {
  try {
    const lines = new TextDecoder("utf-8", { fatal: true })
      .decode(bytes)
      .replace(/(?<![ \t])[ \t]*(?:\r\n?|\n)/g, "\n");
    return `${lines.replace(/^[ \t\n]+|(?<![ \t\n])[ \t\n]+$/g, "")}\n`;
  } catch {
    return "";
  }
}
