// Damage is not absence. An erasure that cannot tell whether a record belongs to it refuses.

import { MemsealError } from "../../../base/error.js";
import { mayHaveChanged } from "../../store/party-entry-id.js";
import type { Reader } from "../../store/reader.js";
import { seesAll } from "../caller.js";
import type { Reading } from "../context.js";
import { parentSeqs } from "../lineage.js";
import { isGone } from "../load.js";
import { lookup } from "../lookups.js";
import type { Party } from "../model.js";
import { loadParty } from "../parties.js";
import { readable } from "../salvage.js";

export const isUnreadable = (store: Reader, seq: number) =>
  !isGone(store, seq) && !store.catalog.isLost(seq) && readable(store, [seq]).length === 0;

const doesNotOpen = ({ catalog, bodies }: Reader, seq: number) => catalog.hasBody(seq) && !bodies.open(seq);

/**
 * The record or party to forget, if `id` names one that has a body which does not open, or names that body's entry. A
 * record counts so too if it inherits a set whose members are unknown.
 */
export function damagedOwner(store: Reader, id: string): number | undefined {
  const { catalog } = store;
  const seq = catalog.seqOf(id) ?? -1;
  if (catalog.heirsOfUnknown().includes(seq)) return seq;
  const owner = catalog.bodyOf(seq)?.owner ?? "";
  const first = catalog.kindOf(seq) === "party" ? catalog.partySeq(owner) : catalog.seqOf(owner);
  const entries = first === seq ? [seq, ...catalog.changes(seq)] : [seq];
  return entries.some((entry) => doesNotOpen(store, entry)) ? first : undefined;
}

/** Stands in for a party that does not open, so that it can be erased. */
export const nameless = (seq: number): Party => ({ seq, id: "", name: "", scope: "", state: {} });

/** To forget a name and leave its records would lift its hold or slash from them. */
export function damagedParty(store: Reader, seq: number): Party {
  if (!mayHaveChanged(store, seq)) return nameless(seq);
  throw new MemsealError(
    "record_damaged",
    `Nothing was forgotten, because the subject or source ${store.catalog.idOf(seq)} may be under a hold or a slash. Forget it by its name, or recover a backup.`,
  );
}

/** A caller that is bound to a scope or a role is not told the id, which may not be theirs to know. */
export function mayBelong({ store, caller }: Reading, seq: number): MemsealError {
  const which = seesAll(caller)
    ? `${store.catalog.kindOf(seq) === "party" ? "the name" : "record"} ${store.catalog.idOf(seq)}`
    : "a record";
  return new MemsealError(
    "record_damaged",
    `Nothing was forgotten, because ${which} does not open and may belong with these. The owner can forget it by its id first, or recover a backup.`,
  );
}

function setDamaged({ store, caller }: Reading, heir: number): MemsealError {
  const which = seesAll(caller) ? `, such as ${store.catalog.idOf(heir)},` : "";
  return new MemsealError(
    "record_damaged",
    `Nothing was forgotten, because an entry that lists the subjects or sources which some records inherit does not open. The owner can forget those records${which} by their ids first, or recover a backup.`,
  );
}

function subjectOf({ catalog }: Reader, seq: number): number | undefined {
  return catalog.partyLinks(seq).find(({ role }) => role === "subject")?.party;
}

/**
 * A version, a copy, a held correction or an episode is known by its body. One that does not open is still a key to
 * ciphertext in backups and anchors, and hides its own copies. To forget only such records goes ahead, as it is the cure.
 * `met` are the bodies that did not open while `reached` was found.
 */
export function refuseIfDamageMayBelong(context: Reading, asked: number[], reached: number[], met: Set<number>): void {
  const { store } = context;
  const named = new Set(asked);
  const damaged = [...met].filter((seq) => !named.has(seq) && isUnreadable(store, seq));
  if (damaged.length === 0 || asked.every((seq) => readable(store, [seq]).length === 0)) return;
  const linked = new Set(reached.flatMap((seq) => [seq, ...parentSeqs(store, seq), ...store.catalog.children(seq)]));
  // Any other would have the subject of the record that it goes with.
  const subjects = new Set(reached.map((seq) => subjectOf(store, seq)));
  const related = damaged.find((seq) => linked.has(seq) || subjects.has(subjectOf(store, seq)));
  if (related !== undefined) throw mayBelong(context, related);
}

/** A party that does not open could be anyone, unless a record of its own still names it. */
function isNameless(store: Reader, party: number): boolean {
  if (store.catalog.partyId(party) === undefined || loadParty(store, party)) return false;
  const own = store.catalog.recordsOf(party).filter(({ role }) => !role.startsWith("inherited"));
  return own.every(({ record }) => readable(store, [record]).length === 0);
}

/** The catalog links a subject's records whether they open or not. This refuses for what only bodies can show. */
export function refuseIfDamageMayBeTheirs(
  context: Reading,
  name: string,
  { records, parties }: { records: number[]; parties: Party[] },
  met: Set<number>,
): void {
  const { store, index } = context;
  const { catalog } = store;
  // A set shows whom its heirs are about.
  const damagedSets = [...met].filter((seq) => catalog.kindOf(seq) === "party_set");
  const [inDoubt] = [...catalog.heirsOfUnknown(), ...damagedSets.flatMap((set) => catalog.bearers(set))];
  if (inDoubt !== undefined) throw setDamaged(context, inDoubt);
  if (met.size === 0) return;
  const unknown = [...index.lookup(store, lookup.party(name)), ...index.holes(store)].find((seq) =>
    isNameless(store, seq),
  );
  if (unknown !== undefined) throw mayBelong(context, unknown);

  const taken = new Set(records);
  const links = parties.flatMap(({ seq }) => catalog.recordsOf(seq));
  const heirs = new Set(links.map(({ record }) => record));
  for (const { record, role } of links) if (!role.startsWith("inherited")) heirs.delete(record);
  // The twin of any other is theirs too, or has a parent that is.
  const isOnlyTied = (seq: number) => heirs.has(seq) && !parentSeqs(store, seq).some((parent) => taken.has(parent));
  const subjectsOfTwins = new Set(records.filter(isOnlyTied).map((seq) => subjectOf(store, seq)));
  const mayBeUnlinked = catalog.lostEntries().some((seq) => catalog.kindOf(seq) === "party");
  const matters = (seq: number) =>
    taken.has(seq) ? isOnlyTied(seq) : mayBeUnlinked || subjectsOfTwins.has(subjectOf(store, seq));
  const damaged = [...met].find((seq) => isUnreadable(store, seq) && matters(seq));
  if (damaged !== undefined) throw mayBelong(context, damaged);
}
