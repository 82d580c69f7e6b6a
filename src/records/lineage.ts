import { badInput } from "../../base/error.js";
import { NumberSet } from "../../base/number-set.js";
import { PARTY_ROLES, type PartyLinks } from "../store/catalog/row.js";
import type { Reader } from "../store/reader.js";
import type { Writer } from "../store/writer.js";
import type { Writing } from "./context.js";
import type { RecordContent, StoredRecord } from "./model.js";
import { ensurePartyId } from "./parties.js";
import { asFewIds, mostAmong, partiesAmong } from "./party-sets.js";

const MAX_INHERITED_PARTIES = 10_000;

export type InheritedNames = Partial<Record<"subjects" | "sources", { name: string; scope: string }[]>>;

/** All that can be reached from `start` in one step or more. Iterative, because chains can be very deep. */
export function reach(start: Iterable<number>, step: (seq: number) => Iterable<number>): NumberSet {
  const found = new NumberSet();
  for (const seqs of [start, found]) for (const seq of seqs) for (const next of step(seq)) found.add(next);
  return found;
}

export const parentSeqs = (store: Reader, child: number) => store.catalog.parents(child).map(({ seq }) => seq);

/** Links outlive forgetting, so these walk through forgotten records and include them. */
export const descendantsOf = (store: Reader, seqs: Iterable<number>) =>
  reach(seqs, (seq) => store.catalog.children(seq));
export const ancestorsOf = (store: Reader, seqs: Iterable<number>) => reach(seqs, (seq) => parentSeqs(store, seq));

/** As `descendantsOf`, for one root after another. What has been `walked` is not walked again, so a chain of roots costs its length. */
export function unwalkedBelow(store: Reader, seqs: number[], walked: Set<number>): number[] {
  function unwalkedChildren(seq: number): number[] {
    if (walked.has(seq)) return [];
    walked.add(seq);
    return store.catalog.children(seq);
  }
  return [...reach(seqs, unwalkedChildren)];
}

/** As its body lists them, so that an id may be that of a set of parties. */
export const listedSubjects = ({ body: { parties } }: StoredRecord) => [
  ...(parties?.subject ?? []),
  ...(parties?.inherited_subject ?? []),
];
export const listedSources = ({ body: { parties } }: StoredRecord) => [
  ...(parties?.source ?? []),
  ...(parties?.inherited_source ?? []),
];

/** Those that some records have or inherit. */
export const subjectsOf = (store: Reader, records: StoredRecord[]) =>
  partiesAmong(store, records.flatMap(listedSubjects));
export const sourcesOf = (store: Reader, records: StoredRecord[]) =>
  partiesAmong(store, records.flatMap(listedSources));
export const partiesOf = (store: Reader, record: StoredRecord) =>
  partiesAmong(store, [...listedSubjects(record), ...listedSources(record)]);

/** Refuses too many, and puts a set in the place of a long list. */
function withinLimits(store: Writer, links: Required<PartyLinks>): Required<PartyLinks> {
  const { subject, source, inherited_subject, inherited_source } = links;
  let [subjects, sources] = [mostAmong(store, inherited_subject), mostAmong(store, inherited_source)];
  if (subjects + sources > MAX_INHERITED_PARTIES) {
    subjects = partiesAmong(store, inherited_subject, new Set(subject)).length;
    sources = partiesAmong(store, inherited_source, new Set(source)).length;
    if (subjects + sources > MAX_INHERITED_PARTIES) {
      throw badInput(`A record can inherit at most ${MAX_INHERITED_PARTIES} subjects and sources.`, "too_many_parties");
    }
  }
  // A set may also hold the record's own party, which was not counted.
  return {
    ...links,
    inherited_subject: asFewIds(store, inherited_subject, subjects + subject.length),
    inherited_source: asFewIds(store, inherited_source, sources + source.length),
  };
}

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
  const about = corrected ? [...listedSubjects(corrected), ...listedSources(corrected)] : [];
  const named = (parties: InheritedNames["subjects"] = []) =>
    parties.map(({ name, scope }) => ensurePartyId(context, name, scope));
  const links = withinLimits(context.store, {
    subject,
    source,
    inherited_subject: besides([...parents.flatMap(listedSubjects), ...about, ...named(inherited.subjects)], subject),
    inherited_source: besides([...parents.flatMap(listedSources), ...named(inherited.sources)], source),
  });
  let filled: PartyLinks | undefined;
  for (const role of PARTY_ROLES) {
    if (links[role].length === 0) continue;
    filled ??= {};
    filled[role] = links[role];
  }
  return filled;
}
