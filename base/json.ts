export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

export function withoutUndefined<Value extends object>(value: Value): Value {
  const kept = {} as Value;
  for (const name of Object.keys(value) as (keyof Value)[]) if (value[name] !== undefined) kept[name] = value[name];
  return kept;
}

/** Every string and number in a value, and the names of its fields, as text. */
export function stringsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(stringsIn);
  if (typeof value === "object" && value !== null) return Object.entries(value).flatMap(stringsIn);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const WEIGHT_OF_A_VALUE = 16;

/**
 * A measure of the memory that a value takes: its characters, and a little for each value in it. Infinity if it is
 * deeper than `levels`. It stops once past `most`, so it ends even on a value that holds itself.
 */
export function weightOf(value: unknown, levels: number, most = Infinity): number {
  if (typeof value === "string") return WEIGHT_OF_A_VALUE + value.length;
  if (typeof value !== "object" || value === null) return WEIGHT_OF_A_VALUE;
  if (levels === 0) return Infinity;
  let weight = WEIGHT_OF_A_VALUE;
  for (const name in value) {
    const item = (value as Record<string, unknown>)[name];
    if (item !== undefined) weight += name.length + weightOf(item, levels - 1, most - weight);
    if (weight > most) break;
  }
  return weight;
}
