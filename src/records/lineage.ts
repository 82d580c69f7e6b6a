import { badInput } from "../../base/error.js";
import { PARTY_ROLES, type PartyLinks } from "../store/catalog/row.js";
import type { Reader } from "../store/reader.js";
import type { Writing } from "./context.js";
import type { RecordContent, StoredRecord } from "./model.js";
import { ensurePartyId } from "./parties.js";

const MAX_INHERITED_PARTIES = 10_000;

export type InheritedNames = Partial<Record<"subjects" | "sources", { name: string; scope: string }[]>>;

/** All that can be reached from `start` in one step or more. Iterative, because chains can be very deep. */
export function reach(start: Iterable<number>, step: (seq: number) => Iterable<number>): Set<number> {
  const found = new Set<number>();
  const queue = [...start];
  for (const seq of queue) {
    for (const next of step(seq)) {
      if (!found.has(next)) queue.push(next);
      found.add(next);
    }
  }
  return found;
}

export const parentSeqs = (store: Reader, child: number) => store.catalog.parents(child).map(({ seq }) => seq);

/** Links outlive forgetting, so these walk through forgotten records and include them. */
export const descendantsOf = (store: Reader, seqs: Iterable<number>) =>
  reach(seqs, (seq) => store.catalog.children(seq));
export const ancestorsOf = (store: Reader, seqs: Iterable<number>) => reach(seqs, (seq) => parentSeqs(store, seq));

export const subjectsOf = ({ body: { parties } }: StoredRecord) => [
  ...(parties?.subject ?? []),
  ...(parties?.inherited_subject ?? []),
];
export const sourcesOf = ({ body: { parties } }: StoredRecord) => [
  ...(parties?.source ?? []),
  ...(parties?.inherited_source ?? []),
];

/**
 * A new record's parties, made if need be. A correction is *about* the parties of what it corrects: it is forgotten
 * with them, and owes nothing to their standing as sources.
 */
export function linkParties(
  context: Writing,
  content: RecordContent,
  parents: StoredRecord[],
  corrected?: StoredRecord,
  inherited: InheritedNames = {},
): PartyLinks | undefined {
  const own = (name: string | undefined) => (name === undefined ? [] : [ensurePartyId(context, name, content.scope)]);
  const [subject, source] = [own(content.subject), own(content.source)];
  const besides = (ids: string[], ownIds: string[]) =>
    ids.length === 0 ? ids : [...new Set(ids)].filter((id) => id !== ownIds[0]);
  const about = corrected ? [...subjectsOf(corrected), ...sourcesOf(corrected)] : [];
  const named = (parties: InheritedNames["subjects"] = []) =>
    parties.map(({ name, scope }) => ensurePartyId(context, name, scope));
  const links = {
    subject,
    source,
    inherited_subject: besides([...parents.flatMap(subjectsOf), ...about, ...named(inherited.subjects)], subject),
    inherited_source: besides([...parents.flatMap(sourcesOf), ...named(inherited.sources)], source),
  };
  if (links.inherited_subject.length + links.inherited_source.length > MAX_INHERITED_PARTIES) {
    throw badInput(`A record can inherit at most ${MAX_INHERITED_PARTIES} subjects and sources.`, "too_many_parties");
  }
  let filled: PartyLinks | undefined;
  for (const role of PARTY_ROLES) {
    if (links[role].length === 0) continue;
    filled ??= {};
    filled[role] = links[role];
  }
  return filled;
}
