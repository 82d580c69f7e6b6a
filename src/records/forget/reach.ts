// How far an erasure reaches. Nothing here changes the store.

import type { Reader } from "../../store/reader.js";
import { isInScope, seesAll } from "../caller.js";
import type { Reading } from "../context.js";
import { parentSeqs, reach } from "../lineage.js";
import { isGone } from "../load.js";
import { areCopies, COPY_TERMS, hasLookup, lookup } from "../lookups.js";
import { EPISODES, type Party, type StoredRecord } from "../model.js";
import { readable } from "../salvage.js";
import { chainedVersions } from "../versions/chained-versions.js";
import { isVisible } from "../visible.js";
import { refuseIfDamageMayBelong } from "./damage.js";

export interface Reach {
  /** In log order. */
  records: number[];
  /** Derived records that stay. */
  derived: number[];
  /** Versions and exact copies that stay. */
  versions?: number[];
  /** Records about others that stay, although the subject was their source. */
  sourced?: number[];
  /** Parties to forget by name, whatever their standing. */
  parties: Party[];
  /** Records of other scopes derive from these, and stay. */
  leftElsewhere?: true | undefined;
}

export const living = (store: Reader, seqs: Iterable<number>) =>
  [...seqs].filter((seq) => !isGone(store, seq)).sort((a, b) => a - b);

/** As `canSee`, and true also of a record whose newest change is damaged. */
export const isCallers = ({ store, caller }: Reading, seq: number) =>
  seesAll(caller) ? !isGone(store, seq) : readable(store, [seq]).some((record) => isVisible(store, caller, record));

/** The owner of a scope is told this much, or would answer a request as if it were done. An agent answers none. */
const anyElsewhere = (context: Reading, seqs: number[]) =>
  (context.caller.agent === undefined && seqs.some((seq) => !isCallers(context, seq))) || undefined;

/** A record whose newest change is damaged still has its text, so an erasure must still find it. */
function readableWith({ store, index }: Reading, term: string): StoredRecord[] {
  return readable(store, index.lookup(store, term)).filter(({ body }) => hasLookup(body, term));
}

/** Every version of some records, of any status, the records themselves included. */
export function withVersions(context: Reading, seqs: number[]): Set<number> {
  const { store } = context;
  const factOf = ({ body }: StoredRecord) => (body.key === undefined ? [] : lookup.versions(body));
  const facts = new Set(seqs.flatMap((seq) => readable(store, [seq]).flatMap(factOf)));
  const keyed = [...facts].flatMap((fact) => readableWith(context, fact).map(({ seq }) => seq));
  const versions = new Set([...seqs, ...keyed, ...chainedVersions(store, seqs)]);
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
export function withCorrections(context: Reading, seqs: number[], counts = (_: StoredRecord) => true): Set<number> {
  const { store } = context;
  const found = new Set(seqs);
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
function derivedOf(context: Reading, taken: Set<number>, asked: Set<number>): Set<number> {
  const { store } = context;
  const found = new Set(taken);
  const isNew = (seq: number) => !found.has(seq);
  for (let fresh = [...taken]; fresh.length > 0; ) {
    const reached = [...fresh, ...reach(fresh, (seq) => store.catalog.children(seq).filter(isNew))];
    for (const seq of reached) found.add(seq);
    const unasked = living(store, reached).filter((seq) => !asked.has(seq));
    fresh = [...withCorrections(context, unasked, ({ body }) => body.made_by !== "rederive")].filter(isNew);
  }
  return new Set([...found].filter((seq) => !taken.has(seq)));
}

/** What a revert wrote is a copy of somebody's own words, and shares their fate. */
const isMade = ({ body }: StoredRecord) => body.made_by !== undefined && body.made_by !== "revert";

const isEpisode = ({ body }: StoredRecord) => body.collection === EPISODES;

/** The records that have the same text, scope and subject as one of these, themselves included. */
function copiesOf(context: Reading, seqs: Iterable<number>): Set<number> {
  // One text at a time, so that forgetting most of a large store does not hold it all in memory.
  const copies = new Set<number>();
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
const inView = (context: Reading, seqs: Iterable<number>) =>
  [...seqs].filter((seq) => isGone(context.store, seq) || isCallers(context, seq));

function withVersionsAndCopies(context: Reading, seqs: number[]): Set<number> {
  const versions = inView(context, withVersions(context, seqs));
  return new Set([...versions, ...inView(context, copiesOf(context, versions))]);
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

  const parents = [...taken].flatMap((seq) => parentSeqs(store, seq));
  for (const episode of readable(store, inView(context, new Set(parents))).filter(isEpisode)) taken.add(episode.seq);

  const goesWithParent = (child: number) =>
    readable(store, [child]).some((record) => isMade(record) || isEpisode(record));
  const isMadeForScope = (record: StoredRecord) =>
    isMade(record) && !record.body.private && isInScope(caller.scope, record.body.scope);
  const mayTake = (seq: number) => isCallers(context, seq) || readable(store, [seq]).some(isMadeForScope);
  const allBelow = derivedOf(context, taken, new Set(seqs));
  const below = withDerived ? allBelow : reach(taken, (seq) => store.catalog.children(seq).filter(goesWithParent));
  for (const made of below) if (mayTake(made)) taken.add(made);

  const staying = (reached: Set<number>) => living(store, reached).filter((seq) => !taken.has(seq));
  const derived = staying(allBelow);
  return {
    records: living(store, taken),
    derived: inView(context, derived),
    leftElsewhere: anyElsewhere(context, derived),
    versions: alone.length > 0 ? staying(withVersionsAndCopies(context, alone)) : [],
    parties: [],
  };
}

export function reachOfRecords(context: Reading, seqs: number[], extent: Extent): Reach {
  const { result: found, met } = context.store.notingDamage(() => reachFrom(context, seqs, extent));
  refuseIfDamageMayBelong(context, seqs, [...found.records, ...found.derived, ...(found.versions ?? [])], met);
  return found;
}
