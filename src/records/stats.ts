import type { Status } from "../ledger/entry.js";
import { seesAll } from "./caller.js";
import type { Reading } from "./context.js";
import type { Kind } from "./kinds.js";
import { selectRecords } from "./list.js";
import { statusAt } from "./model.js";

export interface Stats {
  /** The records that the caller can see, outside collections. */
  records: number;
  byStatus: Partial<Record<Status, number>>;
  byKind: Partial<Record<Kind, number>>;
  scopes: number;
  subjects: number;
  sources: number;
  /** About the whole store, so absent for a caller that is bound to a scope or is an agent. */
  log?: { entries: number; forgotten: number };
}

export function statsOf(context: Reading, scope: string | undefined): Stats {
  const { store, caller } = context;
  const stats: Stats = { records: 0, byStatus: {}, byKind: {}, scopes: 0, subjects: 0, sources: 0 };
  const [scopes, subjects, sources] = [new Set(), new Set(), new Set()];
  for (const record of selectRecords(context, { scope })) {
    const { body } = record;
    const status = statusAt(record, store.now());
    stats.records++;
    stats.byStatus[status] = (stats.byStatus[status] ?? 0) + 1;
    stats.byKind[body.kind] = (stats.byKind[body.kind] ?? 0) + 1;
    scopes.add(body.scope);
    for (const id of body.parties?.subject ?? []) subjects.add(id);
    for (const id of body.parties?.source ?? []) sources.add(id);
  }
  if (seesAll(caller)) stats.log = { entries: store.size, forgotten: store.projections.statusCounts().forgotten ?? 0 };
  return { ...stats, scopes: scopes.size, subjects: subjects.size, sources: sources.size };
}
