// What a subject's erasure takes.

import { NumberSet } from "../../../base/number-set.js";
import { allOf } from "../../search/selection.js";
import { PARTY_ROLES } from "../../store/catalog/row.js";
import type { Reader } from "../../store/reader.js";
import { isInScope, scopeFilter } from "../caller.js";
import type { Reading } from "../context.js";
import { descendantsOf } from "../lineage.js";
import { lookup, named } from "../lookups.js";
import type { Party, StoredRecord } from "../model.js";
import { loadParty, partiesSelected, refuseSeveralScopes } from "../parties.js";
import { anyParty } from "../party-sets.js";
import { readable } from "../salvage.js";
import { sameWrites } from "../write/same-writes.js";
import { mayBelong } from "./damage.js";
import { labelledWith, mayBeMereWord } from "./labels.js";
import { isCallers, living, type Reach, withCorrections } from "./reach.js";

export interface SubjectSelector {
  subject: string;
  scope?: string;
  allScopes?: boolean;
}

export interface SubjectReach extends Reach {
  /** The id of every party, even a lost one, and the records that are theirs only as twins, or by a label. */
  reached: { parties: string[]; twins: NumberSet };
}

/** Records that bear the name and that no link leads to, as when a recovery lost the party's own body. */
function unlinked({ store, index }: Reading, name: string, scope: string | undefined, linked: NumberSet) {
  const bearing = { any: [lookup.subject(name), lookup.source(name)] };
  const seqs = index.lookup(store, allOf(bearing, named({ scope }))).filter((seq) => !linked.has(seq));
  return readable(store, seqs).filter(
    ({ body }) => (body.subject === name || body.source === name) && isInScope(scope, body.scope),
  );
}

function partyIdsFor(name: string, { body }: StoredRecord): string[] {
  const roles = (["subject", "source"] as const).filter((role) => body[role] === name);
  return roles.flatMap((role) => body.parties?.[role] ?? []);
}

/** Opens every record, so it is kept for when the links are known to be short. */
function* recordsSealing(store: Reader, parties: Set<string>): Generator<number> {
  const answers = new Map<string, boolean>();
  for (const { seq } of store.catalog.records()) {
    const links = readable(store, [seq])[0]?.body.parties;
    const listed = PARTY_ROLES.flatMap((role) => links?.[role] ?? []);
    if (anyParty(store, listed, (id) => parties.has(id), answers)) yield seq;
  }
}

/** The twins of records that were tied to the subject by `alsoAbout` or an import: the same write, made without the tie. */
function writtenAlsoWithout(context: Reading, seqs: NumberSet, ids: Set<string>): number[] {
  const { store } = context;
  const twins = new Set<number>();
  const answers = new Map<string, boolean>();
  for (const seq of seqs) {
    if (!store.catalog.partyLinks(seq).some(({ role }) => role.startsWith("inherited"))) continue;
    for (const { body } of readable(store, [seq])) {
      const inherited = [...(body.parties?.inherited_subject ?? []), ...(body.parties?.inherited_source ?? [])];
      if (body.corrects !== undefined || body.made_by !== undefined) continue;
      if (!anyParty(store, inherited, (id) => ids.has(id), answers)) continue;
      const parentIds = store.catalog.parents(seq).map(({ id }) => id);
      // An agent's word is not enough to tie another's record to a subject.
      const isOwn = (twin: StoredRecord) => body.agent === undefined || twin.body.agent === body.agent;
      const isNew = (twin: { seq: number }) => !seqs.has(twin.seq) && !twins.has(twin.seq);
      for (const twin of sameWrites(context, body, parentIds, isNew, readable)) if (isOwn(twin)) twins.add(twin.seq);
    }
  }
  return [...twins];
}

/** All about or by a subject, and all that derives from it. */
export function reachOfSubject(context: Reading, selector: SubjectSelector): SubjectReach {
  const { store, caller } = context;
  const { subject: name, allScopes } = selector;
  const linksOf = ({ seq }: Party) => store.catalog.bearers(seq);
  const parties = partiesSelected(context, name, selector);
  const linked = new NumberSet(parties.flatMap(linksOf));
  const ids = new Set(parties.map(({ id }) => id));

  const missed = unlinked(context, name, scopeFilter(caller, selector.scope), linked);
  if (!allScopes) refuseSeveralScopes([...parties, ...missed.map(({ body }) => body)]);
  for (const record of missed) {
    linked.add(record.seq);
    for (const id of partyIdsFor(name, record).filter((one) => !ids.has(one))) {
      ids.add(id);
      const seq = store.catalog.partySeq(id);
      if (seq === undefined) continue;
      const party = loadParty(store, seq) ?? { seq, id, name, scope: record.body.scope, state: {} };
      parties.push(party);
      for (const link of linksOf(party)) linked.add(link);
    }
  }
  if (missed.length > 0) for (const seq of recordsSealing(store, ids)) linked.add(seq);

  const untied = writtenAlsoWithout(context, linked, ids);
  const twins = withCorrections(context, untied);
  for (const seq of twins) linked.add(seq);

  const records = new NumberSet(linked, descendantsOf(store, linked));
  const scope = scopeFilter(caller, selector.scope) ?? (allScopes ? undefined : parties[0]?.scope);
  const labelled = labelledWith(context, name, scope, records).filter(({ seq }) => !records.has(seq));
  if (!allScopes && parties.length === 0) refuseSeveralScopes(labelled.map(({ body }) => body));
  for (const record of labelled) {
    records.add(record.seq);
    // Otherwise it counts as a record about another, which is asked about.
    if (!mayBeMereWord(store, record, name, records)) twins.add(record.seq);
  }
  return { records: living(store, records), derived: [], parties, reached: { parties: [...ids], twins } };
}

/** The reach without some of its records. The name stays for as long as one of those is tied to it. */
export function leaving(store: Reader, whole: SubjectReach, staying: NumberSet): SubjectReach {
  const needed = new Set(store.catalog.partiesOf(staying));
  const neededIds = new Set(whole.parties.filter(({ seq }) => needed.has(seq)).map(({ id }) => id));
  return {
    ...whole,
    records: whole.records.filter((seq) => !staying.has(seq)),
    parties: whole.parties.filter(({ id }) => !neededIds.has(id)),
    reached: {
      ...whole.reached,
      parties: whole.reached.parties.filter((id) => !neededIds.has(id)),
    },
  };
}

/** What other scopes derived is left, and the name with it, so that the owner of the whole store can still forget it. */
export function withinScope(context: Reading, reach: SubjectReach): SubjectReach {
  // So is a name whose keys hold in every scope.
  const isCallersToForget = ({ state }: Party) =>
    context.caller.scope === undefined || !state.source_keys?.some((logged) => logged.all_scopes);
  const whole = { ...reach, parties: reach.parties.filter(isCallersToForget) };
  const { records, sourced = [] } = whole;
  const elsewhere = new NumberSet(records.concat(sourced).filter((seq) => !isCallers(context, seq)));
  if (elsewhere.size === 0) return whole;
  // A record that does not open has no scope to show, and may be the caller's own.
  const damaged = [...elsewhere].find((seq) => readable(context.store, [seq]).length === 0);
  if (damaged !== undefined) throw mayBelong(context, damaged);
  const named = sourced.filter((seq) => !elsewhere.has(seq));
  return { ...leaving(context.store, whole, elsewhere), sourced: named, leftElsewhere: true };
}
