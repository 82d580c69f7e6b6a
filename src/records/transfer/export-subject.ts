// What an export for one subject holds, and which names an export may show.

import { isInScope, scopeFilter } from "../caller.js";
import type { Reading } from "../context.js";
import { reachOfSubject, type SubjectSelector } from "../forget/subject.js";
import { descendantsOf } from "../lineage.js";
import { lookup, recordsWith } from "../lookups.js";
import type { Party } from "../model.js";
import { refuseSeveralScopes } from "../parties.js";
import { allIntact } from "../salvage.js";
import { canSee, isVisible } from "../visible.js";

/** All that bears a name, and all that derives from that, in log order. Some of it may not be the caller's to see. */
export function recordsOfSubject(context: Reading, selector: SubjectSelector): number[] {
  const { store, caller } = context;
  if (caller.agent === undefined) return reachOfSubject(context, selector).records;
  // A name can stand on hidden records alone, so an agent starts from the records that it sees, and not from the name.
  const scope = scopeFilter(caller, selector.scope);
  const named = [lookup.subject(selector.subject), lookup.source(selector.subject)]
    .flatMap((term) => recordsWith(context, term, allIntact))
    .filter((record) => isVisible(store, { ...caller, scope }, record));
  if (!selector.allScopes) refuseSeveralScopes(named.map(({ body }) => body));
  const seqs = named.map(({ seq }) => seq);
  return [...new Set([...seqs, ...descendantsOf(store, seqs)])].sort((a, b) => a - b);
}

/** Whether a subject or source that a record inherits may be named. It is asked in each page's transaction. */
export type Naming = (reading: Reading, party: Party) => boolean;

/**
 * Tells whether an export may name a party that a record inherits. For an agent, a record that it sees must bear the
 * name. An export `onlyFor` a subject names them, and the sources of their own records.
 */
export function nameGuard(context: Reading, onlyFor: string | undefined): Naming {
  const { store, caller } = context;
  const named = onlyFor === undefined ? [] : recordsWith(context, lookup.subject(onlyFor), allIntact);
  const theirs = named.filter((record) => isVisible(store, caller, record));
  const theirSources = new Set(theirs.flatMap(({ body }) => body.parties?.source ?? []));
  const known = new Map<string, boolean>();
  const isOnVisibleRecord = (reading: Reading, { seq }: Party) =>
    reading.store.projections
      .recordsOf(seq)
      .some(({ record, role }) => !role.startsWith("inherited") && canSee(reading, record));
  return (reading, party) => {
    if (!isInScope(caller.scope, party.scope)) return false;
    if (onlyFor !== undefined && party.name !== onlyFor && !theirSources.has(party.id)) return false;
    if (caller.agent === undefined) return true;
    if (!known.has(party.id)) known.set(party.id, isOnVisibleRecord(reading, party));
    return known.get(party.id) === true;
  };
}
