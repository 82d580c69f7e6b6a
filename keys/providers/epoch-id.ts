import { badInput } from "../../base/error.js";

export const EPOCH_ID = /^[0-9a-f]{16}-[0-9a-f]{16}$/;

/** An id becomes part of a path or a URL, and a damaged one must not come to name something else. */
export function checkedId(id: string): string {
  if (!EPOCH_ID.test(id)) throw badInput("An epoch's id is 32 hex digits with a dash in the middle.");
  return id;
}

/** The ids that start with `prefix`, among the names that are `stem` and then an id. */
export function idsAmong(names: string[], stem: string, prefix: string): string[] {
  const ids = names.filter((name) => name.startsWith(stem + prefix)).map((name) => name.slice(stem.length));
  return [...new Set(ids)].filter((id) => EPOCH_ID.test(id)).sort();
}
