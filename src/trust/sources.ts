// Who stands behind a record.

import { isCompromised, standingKey } from "../records/attestation.js";
import { isInScope } from "../records/caller.js";
import type { Reading } from "../records/context.js";
import { parentSeqs, sourcesOf } from "../records/lineage.js";
import { loadAll } from "../records/load.js";
import type { Party, StoredRecord } from "../records/model.js";
import { partiesNamed, partyById } from "../records/parties.js";
import type { Reader } from "../store/reader.js";

/** The parties that are a record's source, or the source of anything that it rests on. */
export function contributors(store: Reader, records: StoredRecord[]): Party[] {
  return sourcesOf(store, records).flatMap((id) => partyById(store, id) ?? []);
}

/** Lineage can cross scopes, and a caller that is bound to one can neither learn of another's sources nor charge them. */
export const contributorsInScope = ({ store, caller }: Reading, records: StoredRecord[]) =>
  contributors(store, records).filter(({ scope }) => isInScope(caller.scope, scope));

/** The seqs of the records that name a party as their own source. */
export const seqsBy = (store: Reader, party: Party): number[] =>
  store.catalog.recordsOf(party.seq).flatMap(({ record, role }) => (role === "source" ? record : []));

/** The seeds, and the sources that their records derive from, up to `hops` away. Names are exact, so a lookalike is no seed. */
export function vouchedFor(context: Reading, scope: string, seeds: string[], hops: number): Set<string> {
  const { store } = context;
  const vouched = new Set(seeds);
  for (let hop = 0, edge = seeds; hop < hops; hop++) {
    const citing = edge.flatMap((name) => partiesNamed(context, name, scope)).filter(({ state }) => !state.slashed);
    const records = citing.flatMap((party) => loadAll(store, seqsBy(store, party)));
    // An agent can put any label on what it writes, and a ratification or a note is no citation.
    const citations = records
      .filter((record) => !record.body.collection && !isCompromised(record))
      .filter((record) => record.body.agent === undefined || standingKey(record));
    const cited = loadAll(store, new Set(citations.flatMap(({ seq }) => parentSeqs(store, seq))));
    edge = [...new Set(cited.flatMap(({ body }) => body.source ?? []))].filter((name) => !vouched.has(name));
    for (const name of edge) vouched.add(name);
  }
  return vouched;
}
