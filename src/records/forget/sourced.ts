// Tells what is about a subject from what they only said about others.

import { NumberSet } from "../../../base/number-set.js";
import type { PartyLinks } from "../../store/catalog/row.js";
import type { Reader } from "../../store/reader.js";
import { append } from "../append.js";
import type { Reading } from "../context.js";
import { reach } from "../lineage.js";
import { anyParty } from "../party-sets.js";
import { readable } from "../salvage.js";
import { isUnreadable, mayBelong } from "./damage.js";
import { leaving, type SubjectReach } from "./subject.js";

/** Of a subject's reach, the records that are about someone else, and that the subject was only a source of. */
function onlySourced(context: Reading, { records, reached }: SubjectReach): NumberSet {
  const { store } = context;
  const isSubject = (id: string) => reached.parties.includes(id);
  const [theirs, others] = [new Map<string, boolean>(), new Map<string, boolean>()];
  const aboutOthers = new NumberSet();
  const about = new NumberSet();
  const linked = new NumberSet();
  const made = new NumberSet();
  const corrections = new Map<number, number[]>();
  for (const seq of records) {
    const [record] = readable(store, [seq]);
    const { subject = [], inherited_subject = [] } = record?.body.parties ?? linksInCatalog(store, seq);
    const { corrects, made_by } = record?.body ?? {};
    if (anyParty(store, [...subject, ...inherited_subject], (id) => !isSubject(id), others)) aboutOthers.add(seq);
    if (made_by !== undefined) made.add(seq);
    if (corrects !== undefined) append(corrections, store.catalog.seqOf(corrects) ?? -1, seq);
    if (anyParty(store, inherited_subject, isSubject, theirs)) linked.add(seq);
    // A correction counts the sources of what it corrects among its subjects, and passes them on to copies and children.
    const isPassedOn =
      corrects !== undefined ||
      made_by === "revert" ||
      store.catalog.parents(seq).some((parent) => linked.has(parent.seq));
    if (subject.some(isSubject) || (linked.has(seq) && !isPassedOn) || reached.twins.has(seq)) about.add(seq);
  }
  // Whether it is a correction, or memseal made it, decides which way it and its children go.
  const damaged = aboutOthers.size > 0 ? records.find((seq) => isUnreadable(store, seq)) : undefined;
  if (damaged !== undefined) throw mayBelong(context, damaged);
  const below = (seq: number) => [...store.catalog.children(seq), ...(corrections.get(seq) ?? [])];
  for (const seq of reach(about, below)) about.add(seq);

  const taken = new NumberSet(records.filter((seq) => about.has(seq) || !aboutOthers.has(seq)));
  // What memseal made of a record goes with it, whomever it is about.
  for (const seq of reach(taken, (parent) => store.catalog.children(parent).filter((child) => made.has(child))))
    taken.add(seq);
  return new NumberSet(records.filter((seq) => !taken.has(seq)));
}

function linksInCatalog({ catalog }: Reader, seq: number): PartyLinks {
  const links: PartyLinks = {};
  for (const { party, role } of catalog.partyLinks(seq))
    links[role] = [...(links[role] ?? []), catalog.partyId(party) ?? catalog.idOf(party)];
  return links;
}

/** The reach without what the subject only sourced. The name stays for as long as it is a source of those. */
export function withoutSourced(context: Reading, whole: SubjectReach): SubjectReach {
  const sourced = onlySourced(context, whole);
  return { ...leaving(context.store, whole, sourced), sourced: [...sourced] };
}
