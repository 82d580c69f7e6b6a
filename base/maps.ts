/** What a map holds under a key. If it holds nothing yet, `make` supplies it. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}
