// Which records a search may see, settled from the index and the clear statuses, before any record is opened.

import { badInput } from "../../base/error.js";
import { requireOpen, scopeFilter, scopeFor } from "../records/caller.js";
import type { Reading } from "../records/context.js";
import { about, aboutOrShared, inCollection, lookup, openTo } from "../records/lookups.js";
import type { RecordContent } from "../records/model.js";
import type { Corpus } from "../search/corpus.js";
import { Haystack } from "../search/haystack.js";
import { allOf } from "../search/selection.js";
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

export const inScopes = ({ scopes }: SearchArea) => scopes && { any: scopes.map(lookup.scope) };

const ofSubject = ({ subject, withShared }: SearchArea) =>
  subject === undefined ? undefined : withShared ? aboutOrShared(subject) : about(subject);

/** The records of the area's scopes and subjects, in any collection and whoever may see them. */
export const peersIn = (area: SearchArea) => allOf(inScopes(area), ofSubject(area));

/** To a search, nothing but what it could see was ever written. */
function emptyHaystack(corpus: Corpus, area: SearchArea, isHidden: (seq: number) => boolean): Haystack {
  const present = allOf(inScopes(area), inCollection(area.collection), openTo(area.agent));
  return new Haystack(corpus, present, ofSubject(area), isHidden);
}

/** The last search's haystack, which the next one in the same area only has to extend. */
class KeptHaystack implements StoreCache {
  private last: { area: string; haystack: Haystack; hidden: Set<number>; size: number } | undefined;

  rewound(size: number): void {
    if (this.last && size < this.last.size) this.last = undefined;
  }

  erased(): void {
    this.last = undefined;
  }

  of({ catalog, size }: Reader, corpus: Corpus, area: SearchArea): Haystack {
    const name = JSON.stringify({ ...area, size: undefined });
    let { last } = this;
    const hasMoved = (seq: number) => catalog.isUnadmitted(seq) || last?.hidden.has(seq);
    const isOfArea = last?.area === name && last.haystack.corpus === corpus && last.haystack.size <= area.size;
    if (!last || !isOfArea || catalog.changedSince(last.size).some(hasMoved)) {
      const hidden = new Set<number>();
      const isHidden = (seq: number) => {
        if (!catalog.isUnadmitted(seq)) return false;
        hidden.add(seq);
        return true;
      };
      last = { area: name, haystack: emptyHaystack(corpus, area, isHidden), hidden, size };
    }
    this.last = { ...last, size };
    return last.haystack.extend(area.size);
  }
}

const keptHaystack = () => new KeptHaystack();

/** It leaves out text that the owner has not approved, which may not move another record's score. */
export function haystackOf({ store, index }: Reading, area: SearchArea, without?: ReadonlySet<number>): Haystack {
  const corpus = index.corpus(store);
  if (!without) return store.cached(keptHaystack).of(store, corpus, area);
  return emptyHaystack(corpus, area, (seq) => without.has(seq) || store.catalog.isUnadmitted(seq)).extend(area.size);
}
