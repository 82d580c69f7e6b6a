// Which records a search may see, settled from the index and the clear statuses, before any record is opened.
import { badInput } from "../../../keys/error.js";
import { type Corpus, Field, grown } from "../../search/corpus.js";
import type { Store } from "../../store/store.js";
import type { Context } from "../context.js";
import { lookup } from "../lookups.js";
import type { RecordContent } from "../model.js";
import { scopeFilter, scopeFor } from "../read.js";
import type { RecallRequest } from "./input.js";

export interface Reach {
  /** Undefined for every scope. */
  scopes: string[] | undefined;
  subject: string | undefined;
  collection: string | undefined;
  agent: string | undefined;
  /** Only entries before this one. */
  size: number;
}

export function reachOf({ caller, store }: Context, request: RecallRequest): Reach {
  const { scope, scopes, allScopes, subject, collection, knownAt } = request;
  if (allScopes && (scope ?? scopes) !== undefined) throw badInput("Give allScopes or name scopes, not both.");
  const named = [scope ?? [], scopes ?? []].flat();
  for (const name of named) scopeFilter(caller, name);
  return {
    scopes:
      named.length > 0 ? named : allScopes && caller.scope === undefined ? undefined : [scopeFor(caller, undefined)],
    subject,
    collection,
    agent: caller.agent,
    size: knownAt === undefined ? store.size : store.log.sizeAt(Date.parse(knownAt)),
  };
}

/** The index holds hashes, so what it says is confirmed against each opened record. */
export const isWithin = ({ scopes, subject, collection, agent }: Reach, body: RecordContent) =>
  (scopes?.includes(body.scope) ?? true) &&
  (subject === undefined || body.subject === subject) &&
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

function catchUp({ projections, size }: Store, corpus: Corpus): Known {
  const before = knownOf.get(corpus);
  if (before?.size === size) return before;
  const changed = grown(before?.changed ?? new Uint8Array(0), size);
  for (const seq of projections.changedSince(before?.size ?? 0)) changed[seq] = 1;
  const known = { size, changed, unapproved: projections.unadmittedRecords() };
  knownOf.set(corpus, known);
  return known;
}

const [OUT, IN, PENDING] = [0, 1, 2];

function membersOf(corpus: Corpus, { scopes, subject, collection, agent, size }: Reach): Uint8Array {
  const marks = new Uint8Array(corpus.size);
  // Each required term lowers a record's mark by one, so only those that have them all come down to IN.
  const required = [
    scopes?.map(lookup.scope),
    subject === undefined ? undefined : [lookup.subject(subject)],
    collection === undefined ? undefined : [lookup.collection(collection)],
  ].filter((terms) => terms !== undefined);
  marks.fill(IN + required.length, 0, size);
  required.forEach((terms, met) => {
    const mark = IN + required.length - met;
    for (const term of terms) corpus.remark(marks, term, mark, mark - 1);
  });
  if (collection === undefined) corpus.remark(marks, lookup.anyCollection, IN, OUT);
  const hidden = PENDING + required.length;
  corpus.remark(marks, lookup.anyPrivate, IN, hidden);
  if (agent !== undefined) corpus.remark(marks, lookup.privateTo(agent), hidden, IN);
  return marks;
}

export function fieldOf({ store, index }: Context, reach: Reach, without?: ReadonlySet<number>) {
  const corpus = index.corpus();
  const known = catchUp(store, corpus);
  const build = () => {
    const members = membersOf(corpus, reach);
    for (const seq of [...known.unapproved, ...(without ?? [])]) members[seq] = OUT;
    return new Field(corpus, members);
  };
  if (without) return { field: build(), changed: known.changed };
  const name = JSON.stringify(reach);
  if (known.last?.reach !== name) known.last = { reach: name, field: build() };
  return { field: known.last.field, changed: known.changed };
}
