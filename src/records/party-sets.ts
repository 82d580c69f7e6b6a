// A record that inherits many parties names a set in their place: an event that lists their ids, and those of earlier sets.
// Its heirs name the same set, so a running summary does not repeat all its sources at each step. A set is never changed
// or erased, so what a record inherits outlives the records that it came through.

import type { Body } from "../store/bodies.js";
import { MapCache } from "../store/caches.js";
import type { Reader } from "../store/reader.js";
import type { Writer } from "../store/writer.js";

const MOST_LISTED = 32;
const MOST_SETS_KEPT = 10_000;

interface PartySet extends Body {
  members: string[];
  /** No fewer than the parties that it holds, at any depth. */
  at_most: number;
}

const openedSets = () => new MapCache<string, PartySet>();

/** Undefined for a party. A set that does not open passes for a party that does not, which is in no good standing. */
function setNamed(store: Reader, id: string): PartySet | undefined {
  const seq = store.catalog.partySetSeq(id);
  if (seq === undefined) return undefined;
  const opened = store.cached(openedSets);
  if (opened.size >= MOST_SETS_KEPT) opened.clear();
  const set = opened.get(id) ?? store.bodies.open<PartySet>(seq)?.body;
  if (set) opened.set(id, set);
  return set;
}

/** The parties that some ids name or hold, each once. It leaves out the ids that are `passed`, and adds to those. */
export function partiesAmong(store: Reader, ids: string[] = [], passed = new Set<string>()): string[] {
  const parties = [];
  const stack = ids.toReversed();
  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    if (passed.has(id)) continue;
    passed.add(id);
    const set = setNamed(store, id);
    if (set) for (const member of set.members.toReversed()) stack.push(member);
    else parties.push(id);
  }
  return parties;
}

/** Whether `test` holds of a party among some ids. With the same `answers`, each party and set is looked at once. */
export function anyParty(store: Reader, ids: string[], test: (id: string) => boolean, answers: Map<string, boolean>) {
  const stack = ids.toReversed();
  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    if (answers.has(id)) continue;
    const members = setNamed(store, id)?.members;
    const unanswered = members?.filter((member) => !answers.has(member)) ?? [];
    if (unanswered.length === 0) answers.set(id, members ? members.some((member) => answers.get(member)) : test(id));
    else for (const next of [id, ...unanswered]) stack.push(next);
  }
  return ids.some((id) => answers.get(id));
}

/** No fewer than the parties among some ids, without walking their sets. */
export const mostAmong = (store: Reader, ids: string[]) =>
  ids.reduce((sum, id) => sum + (setNamed(store, id)?.at_most ?? 1), 0);

/** The ids themselves or, if they are many, that of a new set of them. */
export const asFewIds = (store: Writer, members: string[], at_most: number) =>
  members.length > MOST_LISTED ? [store.appendEvent("party_set", { members, at_most }).id] : members;
