export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

export function withoutUndefined<Value extends object>(value: Value): Value {
  const kept = {} as Value;
  for (const name of Object.keys(value) as (keyof Value)[]) if (value[name] !== undefined) kept[name] = value[name];
  return kept;
}
