// Parsed, JSON of tiny values takes twenty times its size, and whatever walks it needs a frame for each level.
import { attempt } from "../../../base/attempt.js";
import { badInput } from "../../../base/error.js";
import { weightOf } from "../../../base/json.js";
import { hasMoreValues } from "../../../verify/core/encoding.js";

export const MAX_DEPTH = 64;
/** Counted as commas and opening brackets. */
export const MAX_VALUES = 250_000;

export const TOO_DEEP = `this JSON is more than ${MAX_DEPTH} levels deep.`;
export const TOO_WIDE = `this record has more than ${MAX_VALUES.toLocaleString("en")} values.`;

/** The JSON of a line or a cell, or undefined if it is not JSON. */
export function parseBounded(text: string): unknown {
  if (text.length > MAX_VALUES && hasMoreValues(Buffer.from(text), MAX_VALUES)) throw badInput(TOO_WIDE, "too_large");
  const value: unknown = attempt(() => JSON.parse(text));
  if (weightOf(value, MAX_DEPTH) === Infinity) throw badInput(TOO_DEEP, "too_large");
  return value;
}
