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
