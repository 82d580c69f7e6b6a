// An alias is a record in a collection of its own, so it is logged, sealed and forgotten like any other.

import * as z from "zod";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import type { Reading, Writing } from "../records/context.js";
import { selectRecords } from "../records/list.js";
import { loadAll } from "../records/load.js";
import { lookup } from "../records/lookups.js";
import { isCurrent, type StoredRecord } from "../records/model.js";
import { isSlashed } from "../records/slashed.js";
import { draftOf, rememberInput } from "../records/write/draft.js";
import { type WriteResult, writeRecord } from "../records/write/write.js";
import { contentTerms, type Synonyms } from "../search/query.js";
import { isWithin, type SearchArea } from "./haystack.js";

const ALIASES = "alias";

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

/** The aliases that a search may use. Only those of its scopes are opened. */
export function synonymsFor({ store, index }: Reading, area: SearchArea): Synonyms[] {
  const terms = area.scopes?.map((scope) => lookup.collectionInScope(scope, ALIASES)) ?? [lookup.collection(ALIASES)];
  const seqs = terms.flatMap((term) => index.lookup(store, term)).filter((seq) => seq < area.size);
  const ofAliases = { ...area, subject: undefined, collection: ALIASES };
  return loadAll(store, seqs, area.size)
    .filter((record) => isWithin(ofAliases, record.body) && isCurrent(record, store.now()) && !isSlashed(store, record))
    .flatMap(aliasOf)
    .map(({ from, to }) => [contentTerms(from), contentTerms(to)]);
}
