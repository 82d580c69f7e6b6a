// An alias is a record in a collection of its own, so it is logged, sealed and forgotten like any other.

import * as z from "zod";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import type { Reading, Writing } from "../records/context.js";
import { selectRecords } from "../records/list.js";
import { loadAll } from "../records/load.js";
import { inCollection, lookup } from "../records/lookups.js";
import { ALIASES, isCurrent, type StoredRecord } from "../records/model.js";
import { isSlashed } from "../records/slashed.js";
import { draftOf, rememberInput } from "../records/write/draft.js";
import { type WriteResult, writeRecord } from "../records/write/write.js";
import { contentTerms, type Synonyms } from "../search/query.js";
import { allOf } from "../search/selection.js";
import type { Term } from "../search/terms.js";
import { inScopes, isWithin, type SearchArea } from "./haystack.js";

export const aliasInput = z.strictObject({
  from: field.name.describe("The old name"),
  to: field.name.describe("The new name"),
  ...rememberInput.pick({ scope: true, subject: true, source: true, derivedFrom: true }).shape,
});

export interface Alias {
  id: string;
  from: string;
  to: string;
  scope: string;
  subject?: string | undefined;
}

function aliasOf({ id, body: { meta, scope, subject } }: StoredRecord): Alias[] {
  const { from, to } = meta ?? {};
  return typeof from === "string" && typeof to === "string" ? [{ id, from, to, scope, subject }] : [];
}

export function addAlias(context: Writing, { from, to, ...rest }: z.output<typeof aliasInput>): WriteResult {
  if ([from, to].some((name) => contentTerms(name).length === 0)) throw badInput("Both names of an alias need a word.");
  const text = `${from} is also called ${to}`;
  const draft = draftOf(context, { ...rest, text, kind: "fact", collection: ALIASES, meta: { from, to } });
  return writeRecord(context, draft);
}

export const listAliases = (context: Reading, scope: string | undefined): Alias[] =>
  [...selectRecords(context, { collection: ALIASES, scope, status: "active" })].flatMap(aliasOf);

/** The aliases that a search may use, and that its terms lead to. No other is opened. */
export function synonymsFor({ store, index }: Reading, area: SearchArea, terms: Term[]): Synonyms[] {
  const ofAliases = { ...area, subject: undefined, collection: ALIASES };
  const inArea = allOf(inCollection(ALIASES), inScopes(area));
  if (index.candidates(store, inArea).next().done) return [];
  const isUsable = (record: StoredRecord) =>
    isWithin(ofAliases, record.body) && isCurrent(record, store.now()) && !isSlashed(store, record);
  const [opened, reached] = [new Set<number>(), new Set<number>()];
  const found: { place: number; seq: number; phrases: Synonyms }[] = [];
  for (let fresh = terms; fresh.length > 0; ) {
    for (const { key } of fresh) reached.add(key);
    const seqs = index
      .lookup(store, allOf(inArea, { any: fresh.map(lookup.aliasWith) }))
      .filter((seq) => seq < area.size && !opened.has(seq));
    for (const seq of seqs) opened.add(seq);
    fresh = [];
    for (const record of loadAll(store, seqs, area.size).filter(isUsable)) {
      for (const { from, to, scope } of aliasOf(record)) {
        const phrases: Synonyms = [contentTerms(from), contentTerms(to)];
        found.push({ place: area.scopes?.indexOf(scope) ?? 0, seq: record.seq, phrases });
        fresh.push(...phrases.flat().filter(({ key }) => !reached.has(key)));
      }
    }
  }
  // The first alias to reach a term decides what it stands for.
  return found.sort((a, b) => a.place - b.place || a.seq - b.seq).map(({ phrases }) => phrases);
}
