// Exact lookups, as terms of the sealed index. No SQL column holds a name or a hash of one.

import { canonicalJson } from "../ledger/entry.js";
import type { IndexedDocument } from "../search/document.js";
import { fold } from "../search/terms.js";
import type { Body } from "../store/bodies.js";
import type { Reader } from "../store/reader.js";
import type { Reading } from "./context.js";
import { loadAll } from "./load.js";
import { type PartyBody, type RecordBody, type RecordContent, type StoredRecord, validFrom } from "./model.js";
import { traitsOf } from "./modulation.js";

/** Each part follows its length, so that no two lists of parts give one term. */
function term(name: string, ...parts: (string | undefined)[]): string {
  let joined = `${name}:`;
  for (const part of parts) joined += part === undefined ? "-" : `${part.length} ${part}`;
  return joined;
}

type KeyFields = Pick<RecordContent, "scope" | "subject" | "collection" | "key" | "private" | "agent">;
type TextFields = Pick<RecordContent, "scope" | "subject" | "text">;

const ODD_SPACE = /\s{2,}|[^\S ]/g;
const LAST_STOP = /[.!。]$/;
const claimIn = (text: string) => fold(text).replace(ODD_SPACE, " ").trim().replace(LAST_STOP, "");

export const lookup = {
  scope: (scope: string) => term("scope", scope),
  subject: (subject: string) => term("subject", subject),
  source: (source: string) => term("source", source),
  collection: (collection: string) => term("collection", collection),
  collectionInScope: (scope: string, collection: string) => term("collection in scope", scope, collection),
  anyCollection: term("any collection"),
  anyPrivate: term("any private"),
  privateTo: (agent: string | undefined) => term("private", agent),
  /** The records of a collection that have this session or subject. */
  inCollection: (collection: string, name: string) => term("in collection", collection, name),
  /** Every use of a key's name, whatever its scope or subject. */
  keyName: (key: string) => term("key name", key),
  /** Every keyed record of a scope, outside collections. */
  keyed: (scope: string) => term("keyed", scope),
  /** The versions of one fact. An agent's private keys are its own. */
  versions: (of: KeyFields) =>
    term("versions", of.scope, of.subject, of.collection, of.private ? of.agent : undefined, of.key),
  /** Exact copies of a text, within one scope and subject. */
  copies: (of: TextFields) => term("copies", of.scope, of.subject, of.text),
  /** Narrower than `copies`, so that a text said in every session does not slow each write. */
  duplicates: (of: RecordContent) => term("duplicates", of.scope, of.subject, of.session, of.valid_from, of.text),
  /** What a source claims, whatever its case, spacing or last stop. */
  claim: (of: TextFields) => term("claim", of.scope, of.subject, claimIn(of.text)),
  party: (name: string) => term("party", name),
  partyInScope: (scope: string, name: string) => term("party in scope", scope, name),
};

/** Without either field the `copies` term serves, which saves most records a term that no other shares. */
const hasOccasion = (content: RecordContent) => (content.session ?? content.valid_from) !== undefined;

function lookupsOf(body: RecordContent): string[] {
  const terms = [lookup.scope(body.scope), lookup.copies(body)];
  if (hasOccasion(body)) terms.push(lookup.duplicates(body));
  if (body.subject !== undefined) terms.push(lookup.subject(body.subject));
  if (body.source !== undefined) terms.push(lookup.source(body.source), lookup.claim(body));
  if (body.collection !== undefined) {
    terms.push(lookup.collection(body.collection), lookup.anyCollection);
    terms.push(lookup.collectionInScope(body.scope, body.collection));
    for (const name of new Set([body.session, body.subject])) {
      if (name !== undefined) terms.push(lookup.inCollection(body.collection, name));
    }
  }
  if (body.private) terms.push(lookup.anyPrivate, lookup.privateTo(body.agent));
  if (body.key !== undefined) terms.push(lookup.keyName(body.key), lookup.versions(body));
  if (body.key !== undefined && body.collection === undefined) terms.push(lookup.keyed(body.scope));
  return terms;
}

export const hasLookup = (body: RecordContent, lookupTerm: string) => lookupsOf(body).includes(lookupTerm);

/** The unforgotten records that have a lookup term, in log order, each confirmed against its opened body. */
export function recordsWith({ store, index }: Reading, lookupTerm: string, open = loadAll): StoredRecord[] {
  return open(store, index.lookup(store, lookupTerm)).filter(({ body }) => hasLookup(body, lookupTerm));
}

/** The records with the same text, scope, subject, session and start of validity. */
export function duplicatesOf(context: Reading, content: RecordContent, open = loadAll): StoredRecord[] {
  if (hasOccasion(content)) return recordsWith(context, lookup.duplicates(content), open);
  return recordsWith(context, lookup.copies(content), open).filter(({ body }) => !hasOccasion(body));
}

const IDENTITY = ["source", "key", "object", "collection", "private"] as const;

/** The records, of any status, that the same write would make: equal in all that tells one record from another. */
export function sameWrites(context: Reading, content: RecordContent, parentIds: string[], open = loadAll) {
  const sorted = (ids: string[]) => ids.toSorted().join();
  return duplicatesOf(context, content, open).filter(
    ({ seq, body }) =>
      IDENTITY.every((name) => body[name] === content[name]) &&
      (!content.private || body.agent === content.agent) &&
      canonicalJson(body.meta ?? {}) === canonicalJson(content.meta ?? {}) &&
      sorted(context.store.catalog.parents(seq).map(({ id }) => id)) === sorted(parentIds),
  );
}

function recordDocument(seq: number, body: RecordBody): IndexedDocument {
  const { text, scope, session } = body;
  return {
    seq,
    text,
    scope,
    session,
    validFrom: validFrom({ body }),
    recordedAt: Date.parse(body.at),
    lookups: lookupsOf(body),
    names: [body.subject, body.source].filter((name) => name !== undefined),
    traits: traitsOf(body),
  };
}

function partyDocument(seq: number, { name, scope, at }: PartyBody): IndexedDocument {
  const lookups = [lookup.party(name), lookup.partyInScope(scope, name)];
  return { seq, text: "", scope, validFrom: Date.parse(at), recordedAt: Date.parse(at), lookups };
}

export const documentOf = (seq: number, body: Body, isParty: boolean) =>
  isParty ? partyDocument(seq, body as PartyBody) : recordDocument(seq, body as RecordBody);

/** What the index holds for the entries from `from` up to, and not including, `to`. */
export function* documentsOf(store: Reader, from: number, to: number): Generator<IndexedDocument> {
  const { catalog, bodies } = store;
  for (let seq = from; seq < to; seq++) {
    // The index notes what is missing, and says so to whoever asks it.
    const opened = catalog.isOwner(seq) && store.despiteDamage(() => bodies.open(seq));
    if (opened) yield documentOf(seq, opened.body, catalog.kindOf(seq) === "party");
  }
}
