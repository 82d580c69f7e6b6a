import * as z from "zod";
import * as field from "../../../base/fields.js";
import { allOf } from "../../search/selection.js";
import { isInScope, scopeFilter } from "../caller.js";
import type { Reading } from "../context.js";
import { listInput } from "../list.js";
import { lookup } from "../lookups.js";
import { partiesNamed } from "../parties.js";
import { canSee } from "../visible.js";
import { type Decision, decisionsAt, viewOfDecision } from "./decision.js";

const DEFAULT_LIMIT = 100;

export const decisionsInput = z.strictObject({
  used: field.anyId.optional().describe("Only decisions that used this record, even if it is forgotten"),
  source: field.name.optional().describe("Only decisions that used a record from this source"),
  subject: field.name.optional().describe("Only decisions about this subject"),
  scope: listInput.shape.scope,
  limit: z.int().min(1).max(10_000).optional().describe(`Decisions on a page (default: ${DEFAULT_LIMIT})`),
  cursor: listInput.shape.cursor,
});
type Filter = z.output<typeof decisionsInput>;

export interface DecisionPage {
  decisions: Decision[];
  /** The cursor of the next page, if there is one. */
  next?: string;
}

function usersOfSource(context: Reading, source: string): Set<number> {
  const { catalog } = context.store;
  const links = partiesNamed(context, source, context.caller.scope).flatMap(({ seq }) => catalog.recordsOf(seq));
  const usersOf = (record: number) => {
    const users = catalog.citing(record);
    return users.length > 0 && canSee(context, record) ? users : [];
  };
  return new Set(links.flatMap(({ record, role }) => (role === "source" ? usersOf(record) : [])));
}

/** In log order. The catalog leads from a record to its decisions, and the index from a scope, a subject or an agent. */
function candidates(context: Reading, { used, source, subject, cursor }: Filter, scope?: string): Iterable<number> {
  const { store, index, caller } = context;
  const start = Number(cursor ?? 0);
  const ofSource = source === undefined ? undefined : usersOfSource(context, source);
  const linked = used === undefined ? ofSource : store.catalog.citing(store.catalog.seqOf(used) ?? -1);
  if (linked) return [...linked].filter((seq) => seq >= start && (ofSource?.has(seq) ?? true)).sort((a, b) => a - b);
  const own = caller.agent === undefined ? undefined : lookup.hiddenBy(caller.agent);
  return index.candidates(store, allOf(lookup.hidden("decision", scope, subject), own), start);
}

export function listDecisions(context: Reading, filter: Filter): DecisionPage {
  const { subject, limit = DEFAULT_LIMIT } = filter;
  const scope = scopeFilter(context.caller, filter.scope);
  const decisions: Decision[] = [];
  for (const seq of candidates(context, filter, scope)) {
    const [decision] = decisionsAt(context, [seq]);
    if (!decision || !isInScope(scope, decision.body.scope)) continue;
    if (subject !== undefined && decision.body.subject !== subject) continue;
    if (decisions.length === limit) return { decisions, next: String(seq) };
    decisions.push(viewOfDecision(context, decision));
  }
  return { decisions };
}
