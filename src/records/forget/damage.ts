// Damage is not absence. An erasure that cannot tell whether a record belongs to it refuses.

import { MemsealError } from "../../../base/error.js";
import type { Reader } from "../../store/reader.js";
import { seesAll } from "../caller.js";
import type { Reading } from "../context.js";
import { isGone } from "../load.js";
import { readable } from "../salvage.js";

export const isUnreadable = (store: Reader, seq: number) =>
  !isGone(store, seq) && !store.projections.isLost(seq) && readable(store, [seq]).length === 0;

/** A caller that is bound to a scope or a role is not told the id, which may not be theirs to know. */
export function mayBelong({ store, caller }: Reading, seq: number): MemsealError {
  const which = seesAll(caller) ? `record ${store.log.row(seq).id}` : "a record";
  return new MemsealError(
    "record_damaged",
    `Nothing was forgotten, because ${which} does not open and may belong with these. The owner can forget it by its id first, or recover a backup.`,
  );
}

/** The records that a lookup would leave out if they did not open. */
export const unsealedRecords = ({ store, index }: Reading) =>
  Array.from(store.projections.records(index.unsealedFrom(store)), ({ seq }) => seq);

function subjectOf({ projections }: Reader, seq: number): number | undefined {
  return projections.partyLinks(seq).find(({ role }) => role === "subject")?.party;
}

/**
 * A version, a copy, a held correction or an episode is known by its body. One that does not open is still a key
 * to ciphertext in backups and anchors. To forget only damaged records always goes ahead, since that is the cure.
 * `hits` are the records that the index named for this erasure.
 */
export function refuseIfDamageMayBelong(
  context: Reading,
  asked: number[],
  taken: Set<number>,
  hits: Set<number>,
): void {
  const { store } = context;
  if (asked.every((seq) => readable(store, [seq]).length === 0)) return;
  const suspects = new Set([...hits, ...unsealedRecords(context), ...store.projections.unadmittedRecords()]);
  for (const seq of taken) for (const parent of store.projections.parents(seq)) suspects.add(parent.seq);
  const damaged = [...suspects].filter((seq) => !taken.has(seq) && isUnreadable(store, seq));
  if (damaged.length === 0) return;
  // Each of those would have the subject of the record that it goes with.
  const subjects = new Set([...taken].map((seq) => subjectOf(store, seq)));
  const related = damaged.find((seq) => subjects.has(subjectOf(store, seq)));
  if (related !== undefined) throw mayBelong(context, related);
}

/** For a party that does not open. Unless a record of its own still names it, it could be anyone. */
export function refuseIfNameless(context: Reading, party: number): void {
  const { store } = context;
  const links = store.projections.isLost(party) ? [] : store.projections.recordsOf(party);
  const isNamed = links.some(
    ({ record, role }) => !role.startsWith("inherited") && readable(store, [record]).length > 0,
  );
  if (links[0] && !isNamed) throw mayBelong(context, links[0].record);
}
