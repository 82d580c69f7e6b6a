// How far an erasure reaches. Nothing here changes the store.

import { NumberSet } from "../../../base/number-set.js";
import type { Reader } from "../../store/reader.js";
import { isInScope, seesAll } from "../caller.js";
import type { Reading } from "../context.js";
import { parentSeqs, reach } from "../lineage.js";
import { isGone } from "../load.js";
import { areCopies, COPY_TERMS, hasLookup, lookup } from "../lookups.js";
import { EPISODES, type Party, type StoredRecord } from "../model.js";
import { readable } from "../salvage.js";
import { chainedVersions } from "../versions/chained-versions.js";
import { isVisible, ownsHidden } from "../visible.js";
import { isDisclosureNote } from "./companions.js";
import { refuseIfDamageMayBelong } from "./damage.js";

export interface Reach {
  /** In log order. */
  records: number[];
  /** Derived records that stay. */
  derived: number[];
  /** Versions and exact copies that stay. */
  versions?: number[];
  /** Records about others that stay, although the subject was their source, or may be named in a decision's id. */
  sourced?: number[];
  /** Parties to forget by name, whatever their standing. */
  parties: Party[];
  /** Records of other scopes derive from these, and stay. */
  leftElsewhere?: true | undefined;
}

export const living = (store: Reader, seqs: Iterable<number>) =>
  [...seqs].filter((seq) => !isGone(store, seq)).sort((a, b) => a - b);

/** As `canSee`, and true also of a record whose newest change is damaged, and of a hidden one that the caller owns. */
export const isCallers = ({ store, caller }: Reading, seq: number) =>
  seesAll(caller)
    ? !isGone(store, seq)
    : readable(store, [seq]).some((record) => isVisible(store, caller, record) || ownsHidden(store, caller, record));

/** The owner of a scope is told this much, or would answer a request as if it were done. An agent answers none. */
const anyElsewhere = (context: Reading, seqs: number[]) =>
  (context.caller.agent === undefined && seqs.some((seq) => !isCallers(context, seq))) || undefined;

/** A record whose newest change is damaged still has its text, so an erasure must still find it. */
function readableWith({ store, index }: Reading, term: string): StoredRecord[] {
  return readable(store, index.lookup(store, term)).filter(({ body }) => hasLookup(body, term));
}

function keyedVersions(context: Reading, seqs: number[]): NumberSet {
  const versions = new NumberSet();
  for (const seq of seqs) {
    const body = versions.has(seq) ? undefined : readable(context.store, [seq])[0]?.body;
    if (body?.key === undefined) continue;
    for (const version of readableWith(context, lookup.versions(body))) versions.add(version.seq);
  }
  return versions;
}

/** Every version of some records, of any status, the records themselves included. */
export function withVersions(context: Reading, seqs: number[]): NumberSet {
  const { store } = context;
  const versions = new NumberSet(seqs, keyedVersions(context, seqs), chainedVersions(store, seqs));
  // A correction that was never admitted supersedes nothing. A row that is unread does not show whether it is one.
  const isUnadmitted = (seq: number) => store.catalog.isUnadmitted(seq);
  const unread = readable(store, store.catalog.unreadEntries().filter(isUnadmitted));
  for (const version of versions) {
    const linked = readable(store, store.catalog.corrections(version).filter(isUnadmitted));
    for (const { seq, body } of [...linked, ...unread]) {
      if (store.catalog.seqOf(body.corrects ?? "") === version) versions.add(seq);
    }
  }
  return versions;
}

/** These records, and the corrections that were made of them. */
export function withCorrections(context: Reading, seqs: number[], counts = (_: StoredRecord) => true): NumberSet {
  const { store } = context;
  const found = new NumberSet(seqs);
  const versions = seqs.length > 0 ? living(store, withVersions(context, seqs)) : [];
  for (const seq of versions) {
    for (const version of readable(store, [seq]).filter(counts)) {
      if (found.has(store.catalog.seqOf(version.body.corrects ?? "") ?? -1)) found.add(seq);
    }
  }
  return found;
}

/**
 * All that derives from what is `taken`. A correction sheds the parents of what it corrects and may keep their words, so
 * it counts too, unless it is a version of a record that was `asked` for. A rederived record names its own parents.
 */
function derivedOf(context: Reading, taken: NumberSet, asked: NumberSet): NumberSet {
  const { store } = context;
  const found = new NumberSet(taken);
  const isNew = (seq: number) => !found.has(seq);
  const newChildren = (seq: number) => store.catalog.children(seq).filter(isNew);
  for (let fresh = taken; fresh.size > 0; ) {
    const reached = new NumberSet(fresh, reach(fresh, newChildren));
    for (const seq of reached) found.add(seq);
    const unasked = reached.filter((seq) => !asked.has(seq) && !isGone(store, seq));
    fresh = new NumberSet(withCorrections(context, unasked, ({ body }) => body.made_by !== "rederive").filter(isNew));
  }
  return new NumberSet(found.filter((seq) => !taken.has(seq)));
}

/** What a revert wrote is a copy of somebody's own words, and shares their fate. */
const isMade = ({ body }: StoredRecord) => body.made_by !== undefined && body.made_by !== "revert";

const isEpisode = ({ body }: StoredRecord) => body.collection === EPISODES;

/** The parents whose words a record may repeat. The note of a disclosure repeats none. */
function madeOf(store: Reader, seq: number): number[] {
  const parents = parentSeqs(store, seq);
  return parents.length === 1 && readable(store, [seq]).some(isDisclosureNote) ? [] : parents;
}

/** The records that have the same text, scope and subject as one of these, themselves included. */
function copiesOf(context: Reading, seqs: Iterable<number>): NumberSet {
  // One text at a time, so that forgetting most of a large store does not hold it all in memory.
  const copies = new NumberSet();
  for (const seq of seqs) {
    if (copies.has(seq)) continue;
    for (const { body } of readable(context.store, [seq])) {
      const alike = COPY_TERMS.flatMap((termOf) => readableWith(context, termOf(body)));
      for (const copy of alike) if (areCopies(copy.body, body)) copies.add(copy.seq);
    }
  }
  return copies;
}

/** A forgotten record stays among them, since links lead through it. */
function* inView(context: Reading, seqs: Iterable<number>): Generator<number> {
  for (const seq of seqs) if (isGone(context.store, seq) || isCallers(context, seq)) yield seq;
}

function withVersionsAndCopies(context: Reading, seqs: number[]): NumberSet {
  const found = new NumberSet(inView(context, withVersions(context, seqs)));
  for (const copy of inView(context, copiesOf(context, found))) found.add(copy);
  return found;
}

interface Extent {
  withDerived: boolean;
  /** Whether a record takes its versions and exact copies along. Its episodes go either way. */
  takesVersions(seq: number): boolean;
}

/** It takes only what the caller sees, and what memseal made of that for its scope. */
function reachFrom(context: Reading, seqs: number[], { withDerived, takesVersions }: Extent): Reach {
  const { store, caller } = context;
  const taken = withVersionsAndCopies(context, seqs.filter(takesVersions));
  const alone = seqs.filter((seq) => !takesVersions(seq));
  for (const seq of alone) taken.add(seq);
  for (const seq of inView(context, copiesOf(context, alone))) {
    if (!taken.has(seq) && readable(store, [seq]).some(isEpisode)) taken.add(seq);
  }

  const parents = new NumberSet();
  for (const seq of taken) for (const parent of madeOf(store, seq)) parents.add(parent);
  for (const parent of inView(context, parents)) if (readable(store, [parent]).some(isEpisode)) taken.add(parent);

  const goesWithParent = (child: number) =>
    readable(store, [child]).some((record) => isMade(record) || isEpisode(record));
  const isMadeForScope = (record: StoredRecord) =>
    isMade(record) && (!record.body.private || isDisclosureNote(record)) && isInScope(caller.scope, record.body.scope);
  const mayTake = (seq: number) => isCallers(context, seq) || readable(store, [seq]).some(isMadeForScope);
  const allBelow = derivedOf(context, taken, new NumberSet(seqs));
  const below = withDerived ? allBelow : reach(taken, (seq) => store.catalog.children(seq).filter(goesWithParent));
  for (const made of below) if (mayTake(made)) taken.add(made);

  const staying = (reached: NumberSet) =>
    living(
      store,
      reached.filter((seq) => !taken.has(seq)),
    );
  const derived = staying(allBelow);
  return {
    records: living(store, taken),
    derived: [...inView(context, derived)],
    leftElsewhere: anyElsewhere(context, derived),
    versions: alone.length > 0 ? staying(withVersionsAndCopies(context, alone)) : [],
    parties: [],
  };
}

export function reachOfRecords(context: Reading, seqs: number[], extent: Extent): Reach {
  const { result: found, met } = context.store.notingDamage(() => reachFrom(context, seqs, extent));
  if (met.size > 0)
    refuseIfDamageMayBelong(context, seqs, found.records.concat(found.derived, found.versions ?? []), met);
  return found;
}
