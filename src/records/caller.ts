// How far a caller reaches: in scopes, and in collections.
import { MemsealError } from "../../base/error.js";
import type { Caller } from "./context.js";
import { ALIASES, DEFAULT_SCOPE, EPISODES, HANDOFFS } from "./model.js";
export const seesAll = ({ scope, agent }: Caller) => scope === undefined && agent === undefined;

/** Without `within`, every scope counts. */
export const isInScope = (within: string | undefined, scope: string) => within === undefined || scope === within;

/** What agents' own operations read and write. Every other collection is the owner's, until the owner opens it. */
const SHARED_COLLECTIONS = new Set([
  ...[EPISODES, ALIASES, HANDOFFS, "skill", "skill_trial", "entity", "relation"],
  ...["profile_definition", "profile_field", "watch", "freshness_check"],
]);

export const isOpenTo = ({ agent, collections = [] }: Caller, collection: string | undefined) =>
  agent === undefined ||
  collection === undefined ||
  SHARED_COLLECTIONS.has(collection) ||
  collections.includes(collection);

export function requireOpen(caller: Caller, collection: string | undefined): void {
  if (isOpenTo(caller, collection)) return;
  throw new MemsealError(
    "owner_only",
    (option) => `That collection is the owner's, who can open it to an agent with ${option("collections")}.`,
  );
}

/** The scope to filter by, if any. A bound caller cannot name another. */
export function scopeFilter({ scope }: Caller, asked: string | undefined): string | undefined {
  if (scope !== undefined && asked !== undefined && asked !== scope) {
    throw new MemsealError("scope_forbidden", "This memory is bound to another scope.");
  }
  return scope ?? asked;
}

/** The one scope to write to or search in. */
export const scopeFor = (caller: Caller, asked: string | undefined) => scopeFilter(caller, asked) ?? DEFAULT_SCOPE;
