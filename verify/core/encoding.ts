// Strict readers of untrusted values. Each gives false or undefined for anything but the one right spelling.
import type { BytesCoder } from "@scure/base";

const encoder = new TextEncoder();
export const utf8 = (text: string): Uint8Array => encoder.encode(text);

/** For a library that refuses its input by throwing. */
export function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Throws unless the bytes are UTF-8. It drops a byte order mark. */
export const fromUtf8 = (bytes: Uint8Array): string => new TextDecoder("utf-8", { fatal: true }).decode(bytes);

/** Decodes with one of scure's coders, which reject junk, bad padding and spare bits. */
export function decode(coder: BytesCoder, text: unknown, length?: number): Uint8Array | undefined {
  if (typeof text !== "string") return undefined;
  // Base58 takes quadratic time, so text that is too long for its bytes is never looked at.
  if (length !== undefined && text.length > 2 * length + 2) return undefined;
  const bytes = attempt(() => coder.decode(text));
  return length === undefined || bytes?.length === length ? bytes : undefined;
}

export const parseJson = (source: string | Uint8Array): unknown =>
  attempt(() => JSON.parse(typeof source === "string" ? source : fromUtf8(source)));

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [0x22, 0x5c, 0x2c, 0x5b, 0x7b];
const [MINUS, ZERO, NINE] = [0x2d, 0x30, 0x39];

/** The next position in JSON text. It steps over what a backslash escapes, so every quote met opens or ends a string. */
const after = (json: Uint8Array, at: number) => at + (json[at] === BACKSLASH ? 2 : 1);

/** Counts commas and opening brackets outside strings. Parsed, `[{},{},…]` takes twenty times its bytes. */
export function hasMoreValues(json: Uint8Array, most: number): boolean {
  if (json.length <= most) return false;
  let values = 0;
  let inString = false;
  for (let at = 0; at < json.length && values <= most; at = after(json, at)) {
    const byte = json[at];
    if (byte === QUOTE) inString = !inString;
    else if (!inString && (byte === COMMA || byte === BRACKET || byte === BRACE)) values++;
  }
  return values > most;
}

function quotesIn(json: Uint8Array): number {
  let quotes = 0;
  for (let at = 0; at < json.length; at = after(json, at)) if (json[at] === QUOTE) quotes++;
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

/** As JavaScript writes it, or as other languages do: a whole number with ".0", and a fraction with an exponent. */
function isPlainNumber(text: string): boolean {
  const value = Number(text);
  if (text === JSON.stringify(value)) return true;
  return Number.isInteger(value) ? text === `${value}.0` : text.replace("e-0", "e-") === value.toExponential();
}

/** A signature covers a number's value, and a person reads its digits: `57e-400` is 0. `json` must be valid. */
export function respellsANumber(json: Uint8Array): boolean {
  let inString = false;
  for (let at = 0; at < json.length; at = after(json, at)) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) inString = !inString;
    const beginsNumber = !inString && (byte === MINUS || (byte >= ZERO && byte <= NINE));
    if (!beginsNumber) continue;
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
