// Which records a search may see, settled from the index and the clear statuses, before any record is opened.
import { badInput } from "../../base/error.js";
import type { Context } from "../records/context.js";
import { lookup } from "../records/lookups.js";
import type { RecordContent } from "../records/model.js";
import { requireOpen, scopeFilter, scopeFor } from "../records/read.js";
import { type Corpus, Field, grown } from "../search/corpus.js";
import type { Store } from "../store/store.js";
import type { RecallRequest } from "./input.js";

export interface Reach {
  /** Undefined for every scope. */
  scopes: string[] | undefined;
  subject: string | undefined;
  withShared: boolean | undefined;
  collection: string | undefined;
  agent: string | undefined;
  /** Only entries before this one. */
  size: number;
}

export function reachOf({ caller, store }: Context, request: RecallRequest): Reach {
  const { scope, scopes, allScopes, subject, withShared, collection, knownAt } = request;
  requireOpen(caller, collection);
  if (allScopes && (scope ?? scopes) !== undefined)
    throw badInput((option) => `Give ${option("allScopes")} or name scopes, not both.`);
  const named = [scope ?? [], scopes ?? []].flat();
  for (const name of named) scopeFilter(caller, name);
  return {
    scopes:
      named.length > 0 ? named : allScopes && caller.scope === undefined ? undefined : [scopeFor(caller, undefined)],
    subject,
    withShared,
    collection,
    agent: caller.agent,
    size: knownAt === undefined ? store.size : store.log.sizeAt(Date.parse(knownAt)),
  };
}

/** The index holds hashes, so what it says is confirmed against each opened record. */
export const isWithin = ({ scopes, subject, withShared, collection, agent }: Reach, body: RecordContent) =>
  (scopes?.includes(body.scope) ?? true) &&
  (subject === undefined || body.subject === subject || (withShared === true && body.subject === undefined)) &&
  body.collection === collection &&
  (!body.private || body.agent === agent);

/** What is remembered between searches. A corpus is replaced after a rollback or an erasure, and this goes with it. */
interface Known {
  size: number;
  /** 1 for each record that has had a change, and whose rank the index therefore cannot bound. */
  changed: Uint8Array;
  /** Text that the owner has not approved. It may not move another record's score. */
  unapproved: number[];
  last?: { reach: string; field: Field };
}

const knownOf = new WeakMap<Corpus, Known>();
const subjectMarksOf = new WeakMap<Corpus, { size: number; marks: Uint8Array }>();

function catchUp({ projections, size }: Store, corpus: Corpus): Known {
  const before = knownOf.get(corpus);
  if (before?.size === size) return before;
  const changed = grown(before?.changed ?? new Uint8Array(0), size);
  for (const seq of projections.changedSince(before?.size ?? 0)) changed[seq] = 1;
  const known = { size, changed, unapproved: projections.unadmittedRecords() };
  knownOf.set(corpus, known);
  return known;
}

const [OUT, IN, PENDING, PRIVATE] = [0, 1, 2, 3];

/** Of the documents that are in, keeps those that have one of some terms. */
function keepOnly(corpus: Corpus, marks: Uint8Array, terms: string[]): void {
  for (const term of terms) corpus.remark(marks, term, IN, PENDING);
  for (let seq = 0; seq < marks.length; seq++) marks[seq] = marks[seq] === PENDING ? IN : OUT;
}

/** All that the search could see, whatever its subject. To it, nothing else was ever written. */
function presentIn(corpus: Corpus, { scopes, collection, agent, size }: Reach, hidden: Iterable<number>): Uint8Array {
  const marks = new Uint8Array(corpus.size).fill(IN, 0, size);
  if (scopes) keepOnly(corpus, marks, scopes.map(lookup.scope));
  if (collection === undefined) corpus.remark(marks, lookup.anyCollection, IN, OUT);
  else keepOnly(corpus, marks, [lookup.collection(collection)]);
  corpus.remark(marks, lookup.anyPrivate, IN, PRIVATE);
  if (agent !== undefined) corpus.remark(marks, lookup.privateTo(agent), PRIVATE, IN);
  for (const seq of hidden) marks[seq] = OUT;
  return marks;
}

/** 1 for each record that has a subject. Only a search with `withShared` needs it, so it is read when first asked for. */
function subjectMarks({ projections, size }: Store, corpus: Corpus): Uint8Array {
  const before = subjectMarksOf.get(corpus);
  const marks = grown(before?.marks ?? new Uint8Array(0), size);
  for (const seq of projections.withSubject(before?.size ?? 0)) marks[seq] = 1;
  subjectMarksOf.set(corpus, { size, marks });
  return marks;
}

function membersOf(store: Store, corpus: Corpus, present: Uint8Array, { subject, withShared }: Reach): Uint8Array {
  const marks = present.slice();
  if (subject === undefined) return marks;
  keepOnly(corpus, marks, [lookup.subject(subject)]);
  if (!withShared) return marks;
  const hasSubject = subjectMarks(store, corpus);
  for (let seq = 0; seq < marks.length; seq++) if (present[seq] === IN && !hasSubject[seq]) marks[seq] = IN;
  return marks;
}

export function fieldOf({ store, index }: Context, reach: Reach, without?: ReadonlySet<number>) {
  const corpus = index.corpus();
  const known = catchUp(store, corpus);
  const build = () => {
    const present = presentIn(corpus, reach, [...known.unapproved, ...(without ?? [])]);
    return new Field(corpus, membersOf(store, corpus, present, reach), present);
  };
  if (without) return { field: build(), changed: known.changed };
  const name = JSON.stringify(reach);
  if (known.last?.reach !== name) known.last = { reach: name, field: build() };
  return { field: known.last.field, changed: known.changed };
}
