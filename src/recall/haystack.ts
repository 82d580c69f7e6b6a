// Which records a search may see, settled from the index and the clear statuses, before any record is opened.

import { grown } from "../../base/columns.js";
import { badInput } from "../../base/error.js";
import { requireOpen, scopeFilter, scopeFor } from "../records/caller.js";
import type { Reading } from "../records/context.js";
import { lookup } from "../records/lookups.js";
import type { RecordContent } from "../records/model.js";
import { type Corpus, Haystack } from "../search/corpus.js";
import type { StoreCache } from "../store/caches.js";
import type { Reader } from "../store/reader.js";
import type { RecallRequest } from "./input.js";

export function areaOf({ caller, store }: Reading, request: RecallRequest) {
  const { scope, scopes, allScopes, subject, withShared, collection, knownAt } = request;
  requireOpen(caller, collection);
  if (allScopes && (scope ?? scopes) !== undefined)
    throw badInput((option) => `Give ${option("allScopes")} or name scopes, not both.`);
  const named = [scope, ...(scopes ?? [])].filter((name) => name !== undefined);
  for (const name of named) scopeFilter(caller, name);
  const unnamed = allScopes && caller.scope === undefined ? undefined : [scopeFor(caller, undefined)];
  return {
    /** Undefined for every scope. */
    scopes: named.length > 0 ? named : unnamed,
    subject,
    withShared,
    collection,
    agent: caller.agent,
    /** Only entries before this one. */
    size: knownAt === undefined ? store.size : store.catalog.sizeAt(Date.parse(knownAt)),
  };
}

export type SearchArea = ReturnType<typeof areaOf>;

/** The index holds hashes, so what it says is confirmed against each opened record. */
export const isWithin = ({ scopes, subject, withShared, collection, agent }: SearchArea, body: RecordContent) =>
  (scopes?.includes(body.scope) ?? true) &&
  (subject === undefined || body.subject === subject || (withShared === true && body.subject === undefined)) &&
  body.collection === collection &&
  (!body.private || body.agent === agent);

/** What searches need of the catalog, by `seq`, and the last search's haystack. */
class Marks implements StoreCache {
  /** 1 for each record that has had a change, and whose rank the index therefore cannot bound. */
  changed = new Uint8Array(0);
  /** Text that the owner has not approved. It may not move another record's score. */
  unapproved: number[] = [];
  last: { area: string; haystack: Haystack } | undefined;
  private hasSubject = new Uint8Array(0);
  /** How many entries each has been read from. */
  private read = { changed: 0, subjects: 0 };
  private isStale = true;

  /** A change that was taken back stays marked, which only loosens a bound. */
  rewound(size: number): void {
    this.hasSubject.fill(0, size);
    this.read = { changed: Math.min(this.read.changed, size), subjects: Math.min(this.read.subjects, size) };
    this.last = undefined;
    this.isStale = true;
  }

  erased(): void {
    this.rewound(0);
  }

  catchUp({ catalog, size }: Reader): void {
    if (!this.isStale && this.read.changed === size) return;
    this.last = undefined;
    this.changed = grown(this.changed, size);
    for (const seq of catalog.changedSince(this.read.changed)) this.changed[seq] = 1;
    this.unapproved = catalog.unadmittedRecords();
    this.read.changed = size;
    this.isStale = false;
  }

  /** 1 for each record that has a subject. Only a search with `withShared` needs it, so it is read when first asked for. */
  subjects({ catalog, size }: Reader): Uint8Array {
    this.hasSubject = grown(this.hasSubject, size);
    for (let seq = this.read.subjects; seq < size; seq++) if (catalog.hasSubject(seq)) this.hasSubject[seq] = 1;
    this.read.subjects = size;
    return this.hasSubject;
  }
}

const keptMarks = () => new Marks();

const [OUT, IN, PENDING, PRIVATE] = [0, 1, 2, 3];

/** Of the documents that are in, keeps those that have one of some terms. */
function keepOnly(corpus: Corpus, marks: Uint8Array, terms: string[]): void {
  for (const term of terms) corpus.remark(marks, term, IN, PENDING);
  for (let seq = 0; seq < marks.length; seq++) marks[seq] = marks[seq] === PENDING ? IN : OUT;
}

/** All that the search could see, whatever its subject. To it, nothing else was ever written. */
function presentIn(corpus: Corpus, area: SearchArea, hidden: Iterable<number>): Uint8Array {
  const { scopes, collection, agent, size } = area;
  const marks = new Uint8Array(corpus.size).fill(IN, 0, size);
  if (scopes) keepOnly(corpus, marks, scopes.map(lookup.scope));
  if (collection === undefined) corpus.remark(marks, lookup.anyCollection, IN, OUT);
  else keepOnly(corpus, marks, [lookup.collection(collection)]);
  corpus.remark(marks, lookup.anyPrivate, IN, PRIVATE);
  if (agent !== undefined) corpus.remark(marks, lookup.privateTo(agent), PRIVATE, IN);
  for (const seq of hidden) marks[seq] = OUT;
  return marks;
}

function membersOf(store: Reader, corpus: Corpus, present: Uint8Array, area: SearchArea): Uint8Array {
  const { subject, withShared } = area;
  const marks = present.slice();
  if (subject === undefined) return marks;
  keepOnly(corpus, marks, [lookup.subject(subject)]);
  if (!withShared) return marks;
  const hasSubject = store.cached(keptMarks).subjects(store);
  for (let seq = 0; seq < marks.length; seq++) if (present[seq] === IN && !hasSubject[seq]) marks[seq] = IN;
  return marks;
}

export function haystackOf({ store, index }: Reading, area: SearchArea, without?: ReadonlySet<number>) {
  const corpus = index.corpus(store);
  const known = store.cached(keptMarks);
  known.catchUp(store);
  const build = () => {
    const present = presentIn(corpus, area, [...known.unapproved, ...(without ?? [])]);
    return new Haystack(corpus, membersOf(store, corpus, present, area), present);
  };
  if (without) return { haystack: build(), changed: known.changed };
  const name = JSON.stringify(area);
  if (known.last?.area !== name || known.last.haystack.corpus !== corpus)
    known.last = { area: name, haystack: build() };
  return { haystack: known.last.haystack, changed: known.changed };
}
