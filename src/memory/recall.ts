import type { Context } from "../records/context.js";

export function recallMethods(_context: Context) {
  return {};
}
