// How far an erasure reaches. Nothing here changes the store.
import type { Store } from "../store/store.js";
import type { Context } from "./context.js";
import { descendantsOf, reach } from "./lineage.js";
import { lookup, recordsWith } from "./lookups.js";
import { EPISODES, type Party, type StoredRecord } from "./model.js";
import { partiesSelected } from "./parties.js";
import { isGone, loadAll, tryLoad } from "./read.js";

export interface Reach {
  /** In log order. */
  records: number[];
  /** Derived records that stay. */
  derived: number[];
  /** Parties to forget by name, whatever their standing. */
  parties: Party[];
}

const living = (store: Store, seqs: Iterable<number>) =>
  [...seqs].filter((seq) => !isGone(store, seq)).sort((a, b) => a - b);

/** Unkeyed versions are chained by corrections. */
function linkedVersions(store: Store, seq: number): number[] {
  const record = tryLoad(store, seq);
  const ids = [record?.state.supersedes, record?.state.superseded_by, record?.body.corrects];
  return ids.flatMap((id) => (id === undefined ? [] : (store.log.seqOf(id) ?? [])));
}

/** Every version of some records, of any status, the records themselves included. */
export function withVersions(context: Context, seqs: number[]): Set<number> {
  const { store } = context;
  const facts = new Set(
    loadAll(store, seqs).flatMap(({ body }) => (body.key === undefined ? [] : lookup.versions(body))),
  );
  const keyed = [...facts].flatMap((fact) => recordsWith(context, fact).map(({ seq }) => seq));
  const versions = new Set([...seqs, ...keyed, ...reach(seqs, (seq) => linkedVersions(store, seq))]);
  for (const { seq, body } of loadAll(store, store.projections.unadmittedRecords())) {
    if (body.corrects !== undefined && versions.has(store.log.seqOf(body.corrects) ?? -1)) versions.add(seq);
  }
  return versions;
}

export function reachOfRecords(context: Context, seqs: number[], withDerived: boolean): Reach {
  const { store } = context;
  const taken = withVersions(context, seqs);
  const texts = new Set(loadAll(store, taken).map(({ body }) => lookup.copies(body)));
  for (const text of texts) for (const copy of recordsWith(context, text)) taken.add(copy.seq);

  const isEpisode = ({ body }: StoredRecord) => body.collection === EPISODES;
  const parents = [...taken].flatMap((seq) => store.projections.parents(seq).map((parent) => parent.seq));
  for (const episode of loadAll(store, new Set(parents)).filter(isEpisode)) taken.add(episode.seq);

  const goesWithParent = (child: number) =>
    withDerived || loadAll(store, [child]).some((record) => record.body.made_by !== undefined || isEpisode(record));
  for (const made of reach(taken, (seq) => store.projections.children(seq).filter(goesWithParent))) taken.add(made);

  const derived = [...descendantsOf(store, taken)].filter((seq) => !taken.has(seq));
  return { records: living(store, taken), derived: living(store, derived), parties: [] };
}

export interface SubjectSelector {
  subject: string;
  scope?: string;
  allScopes?: boolean;
}

/** All about or by a subject, and all that derives from it. An access request selects the same records. */
export function reachOfSubject(context: Context, selector: SubjectSelector): Reach {
  const { store } = context;
  const parties = partiesSelected(context, selector.subject, selector);
  const linked = new Set(parties.flatMap(({ seq }) => store.projections.recordsOf(seq).map(({ record }) => record)));
  return { records: living(store, new Set([...linked, ...descendantsOf(store, linked)])), derived: [], parties };
}
