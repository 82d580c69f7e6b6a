// Who stands behind a record.

import { isInScope } from "../records/caller.js";
import type { Reading } from "../records/context.js";
import { parentSeqs, sourcesOf } from "../records/lineage.js";
import { loadAll } from "../records/load.js";
import type { Party, StoredRecord } from "../records/model.js";
import { loadParty, partiesNamed, partyById } from "../records/parties.js";
import { fold } from "../search/terms.js";
import type { Reader } from "../store/reader.js";

const COMMON_ENDING =
  /\.(?:(?:co|com|org|net|ac|gov)\.[a-z]{2}|com|org|net|edu|gov|int|info|biz|io|co|ai|app|dev|xyz|me|us|uk|eu|de|fr|ru|cn|jp)$/;

/** One name for the spellings of a source. It only ever merges witnesses: nothing is erased or slashed by it. */
export function foldSource(source: string): string {
  const folded = fold(source).trim();
  const host = folded.replace(/^[a-z][a-z\d+.-]*:\/\/(?:[^/@]*@)?/, "").split(/[/?#]/)[0] ?? "";
  return (
    host
      .replace(/:\d+$/, "")
      .replace(/\.$/, "")
      .replace(/^www\d?\./, "")
      .replace(COMMON_ENDING, "") || folded
  );
}

/** The parties that are a record's source, or the source of anything that it rests on. */
export function contributors(store: Reader, records: StoredRecord[]): Party[] {
  return [...new Set(records.flatMap(sourcesOf))].flatMap((id) => partyById(store, id) ?? []);
}

/** Lineage can cross scopes, and a caller that is bound to one can neither learn of another's sources nor charge them. */
export const contributorsInScope = ({ store, caller }: Reading, records: StoredRecord[]) =>
  contributors(store, records).filter(({ scope }) => isInScope(caller.scope, scope));

/** The parties whose standing has ever changed. */
export const partiesWithStanding = (store: Reader) =>
  store.catalog.changedParties().flatMap((seq) => loadParty(store, seq) ?? []);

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
    const citations = records.filter(({ body }) => !body.collection && (body.agent === undefined || body.attestation));
    const cited = loadAll(store, new Set(citations.flatMap(({ seq }) => parentSeqs(store, seq))));
    edge = [...new Set(cited.flatMap(({ body }) => body.source ?? []))].filter((name) => !vouched.has(name));
    for (const name of edge) vouched.add(name);
  }
  return vouched;
}
