// Exact lookups, as terms of the sealed index. No SQL column holds a name or a hash of one.

import { skeletonOf } from "../guard/readings.js";
import { canonicalJson, type HiddenKind, isHiddenKind } from "../ledger/entry.js";
import type { IndexedDocument } from "../search/document.js";
import { tellingTerms } from "../search/query.js";
import { allOf, type Selection } from "../search/selection.js";
import { fold, type Term } from "../search/terms.js";
import { flag } from "../search/text-keys.js";
import type { Body } from "../store/bodies.js";
import type { Reader } from "../store/reader.js";
import { isInScope } from "./caller.js";
import type { Reading } from "./context.js";
import { isPersonal } from "./kinds.js";
import { isGone, loadAll } from "./load.js";
import { marksOf } from "./marks.js";
import {
  ALIASES,
  type PartyBody,
  type RecordBody,
  type RecordContent,
  type StoredRecord,
  validFrom,
  valueIn,
} from "./model.js";
import { traitsOf } from "./modulation.js";
import { foldName, foldSource } from "./source-spellings.js";
import { LOOKED_UP, pushValueTerms } from "./value-terms.js";

/** Each part follows its length, so that no two lists of parts give one term. */
function term(name: string, ...parts: (string | undefined)[]): string {
  let joined = `${name}:`;
  for (const part of parts) joined += part === undefined ? "-" : `${part.length} ${part}`;
  return joined;
}

export type Fact = Pick<RecordContent, "scope" | "subject" | "collection" | "key" | "private" | "agent">;
type TextFields = Pick<RecordContent, "scope" | "subject" | "text">;

const ODD_SPACE = /\s{2,}|[^\S ]/g;
const LAST_STOP = /[.!。]$/;
const claimIn = (text: string) => fold(text).replace(ODD_SPACE, " ").trim().replace(LAST_STOP, "");

/** An agent's private keys are its own. */
const ofFact = (name: string, of: Fact, ...more: string[]) =>
  term(name, of.scope, of.subject, of.collection, of.private ? of.agent : undefined, of.key, ...more);

/** Only its text tells it from the other records of its scope and subject, so one term serves for both. */
const isBare = (of: RecordContent) =>
  (of.session ?? of.valid_from ?? of.source ?? of.key ?? of.object ?? of.collection) === undefined &&
  (of.meta === undefined || Object.keys(of.meta).length === 0);
const bareCopies = (of: TextFields) => term("bare copies", of.scope, of.subject, of.text);
const otherCopies = (of: TextFields) => term("copies", of.scope, of.subject, of.text);

function identityOf({
  scope,
  subject,
  session,
  valid_from,
  source,
  key,
  object,
  collection,
  meta,
  text,
}: RecordContent) {
  return [scope, subject, session, valid_from, source, key, object, collection, canonicalJson(meta ?? {}), text];
}

export const lookup = {
  scope: (scope: string) => term("scope", scope),
  subject: (subject: string) => term("subject", subject),
  source: (source: string) => term("source", source),
  session: (session: string) => term("session", session),
  collection: (collection: string) => term("collection", collection),
  /** Every use of a key's name, whatever its scope or subject. */
  key: (key: string) => term("key", key),
  privateTo: (agent: string | undefined) => term("private", agent),
  noSubject: flag("no subject"),
  anyCollection: flag("any collection"),
  anyKey: flag("any key"),
  anyPrivate: flag("any private"),
  /** Every keyed record of a scope, outside collections. */
  keyed: (scope: string) => term("keyed", scope),
  /** The versions of one fact. */
  versions: (of: Fact) => ofFact("versions", of),
  /** Those of them that have one value. */
  value: (of: RecordContent) => ofFact("value", of, valueIn(of)),
  /** The keyed records that are an agent's, and an identity or a preference. */
  personalVersion: flag("personal version"),
  /** The records that are equal in all but their parents, their privacy, and what a repeat may change. */
  duplicates: (of: RecordContent) => (isBare(of) ? bareCopies(of) : term("duplicates", ...identityOf(of))),
  /** What a source claims, whatever its case, spacing or last stop. */
  claim: (of: TextFields) => term("claim", of.scope, of.subject, claimIn(of.text)),
  attestedBy: (key: string) => term("attested by", key),
  signature: (signature: string) => term("signature", signature),
  /** The aliases that a query may use once it has a term. */
  aliasWith: ({ text }: Term) => term("alias", text),
  /** Hidden records have these four, and no term by which an ordinary record is found. Without a scope, they are of all. */
  hidden: (kind: HiddenKind, scope?: string, subject?: string) => term("hidden", kind, scope, subject),
  hiddenBy: (agent: string | undefined) => term("hidden by", agent),
  labelled: (kind: HiddenKind, label: string, scope?: string) => term("labelled", kind, label, scope),
  labelWord: (word: string, scope?: string) => term("label word", word, scope),
  /** The register's records have these besides. */
  tokenOfScope: (scope: string) => term("token of scope", scope),
  scopeOfToken: (token: string | null) => term("scope of token", token ?? undefined),
  request: (token: string | null, id: string) => term("request", token ?? undefined, id),
  requestAbout: (subject: string, scope?: string) => term("request about", subject, scope),
  reasonWord: (word: string, scope?: string) => term("reason word", word, scope),
  party: (name: string) => term("party", name),
  partyInScope: (scope: string, name: string) => term("party in scope", scope, name),
  /** The parties whose names are other spellings of one that `foldSource` gives. */
  respelt: (scope: string, voice: string) => term("respelt", scope, voice),
  /** The parties, of one scope or of all, whose names are another case or width of one that `foldName` gives. */
  recased: (folded: string, scope?: string) => term("recased", scope, folded),
  partiesOf: (scope: string) => term("parties", scope),
  /** The parties whose names a reader could take for this one. */
  partiesLike: (name: string) => term("look", skeletonOf(name)),
};

/** Each copy of a text has one of these terms, and some records that are no copy do too. A source's claim serves, to save a term. */
export const COPY_TERMS = [bareCopies, otherCopies, lookup.claim];

export const areCopies = (left: TextFields, right: TextFields) =>
  left.text === right.text && left.scope === right.scope && left.subject === right.subject;

type Names = { [Name in (typeof LOOKED_UP)[number]]?: string | undefined };

/** The records that have each of the names given. */
export const named = (names: Names) =>
  allOf(...LOOKED_UP.map((name) => (names[name] === undefined ? undefined : lookup[name](names[name]))));

/** The records of a collection or, without one, the ordinary records. */
export const inCollection = (collection: string | undefined): Selection =>
  collection === undefined ? { lacks: lookup.anyCollection } : lookup.collection(collection);

/** The records about a subject or, without one, about nobody. */
export const about = (subject: string | undefined) =>
  subject === undefined ? lookup.noSubject : lookup.subject(subject);

/** Those, and the records about nobody. */
export const aboutOrShared = (subject: string): Selection => ({ any: [lookup.subject(subject), lookup.noSubject] });

/** The records that are shared, or are an agent's own. */
export const openTo = (agent: string | undefined): Selection => ({
  any: [{ lacks: lookup.anyPrivate }, ...(agent === undefined ? [] : [lookup.privateTo(agent)])],
});

function lookupsOf(body: RecordContent, claim?: string): string[] {
  const terms = [lookup.scope(body.scope), about(body.subject), lookup.duplicates(body)];
  if (!isBare(body) && body.source === undefined) terms.push(otherCopies(body));
  if (body.session !== undefined) terms.push(lookup.session(body.session));
  if (body.source !== undefined) terms.push(lookup.source(body.source), claim ?? lookup.claim(body));
  if (body.collection !== undefined) terms.push(lookup.collection(body.collection), lookup.anyCollection);
  if (body.attestation) terms.push(lookup.attestedBy(body.attestation.key));
  if (body.attestation?.at !== undefined) terms.push(lookup.signature(body.attestation.signature));
  if (body.private) terms.push(lookup.anyPrivate, lookup.privateTo(body.agent));
  if (body.key !== undefined)
    terms.push(lookup.anyKey, lookup.key(body.key), lookup.versions(body), lookup.value(body));
  if (body.key !== undefined && body.collection === undefined) terms.push(lookup.keyed(body.scope));
  return terms;
}

export const hasLookup = (body: RecordContent, lookupTerm: string) => lookupsOf(body).includes(lookupTerm);

/** The unforgotten records that have a lookup term, of any scope or of one, in log order, each confirmed against its opened body. */
export function recordsWith(
  { store, index }: Reading,
  lookupTerm: string,
  open = loadAll,
  scope?: string,
): StoredRecord[] {
  const seqs = index.lookup(store, scope === undefined ? lookupTerm : allOf(lookupTerm, lookup.scope(scope)));
  return open(store, seqs).filter(({ body }) => hasLookup(body, lookupTerm) && isInScope(scope, body.scope));
}

/** The records of a scope, with any that the index lacks, or those of all scopes. Nothing is opened. */
export function* recordsIn({ store, index }: Reading, scope: string | undefined): Generator<number> {
  if (scope === undefined) for (const { seq } of store.catalog.records()) yield seq;
  else for (const seq of index.candidates(store, lookup.scope(scope))) if (!isGone(store, seq)) yield seq;
}

function recordDocument(seq: number, body: RecordBody): IndexedDocument {
  if (isHiddenKind(body.made_by)) return hiddenDocument(seq, body.made_by, body);
  const { text, scope, session } = body;
  const claim = lookup.claim(body);
  const lookups = lookupsOf(body, claim);
  // Not among `lookupsOf`, since it is dear, and each record that is found would pay for it.
  if (body.key !== undefined && body.agent !== undefined && isPersonal(body)) lookups.push(lookup.personalVersion);
  for (const name of body.collection === ALIASES ? [body.meta?.from, body.meta?.to] : []) {
    if (typeof name === "string") for (const word of tellingTerms(name)) lookups.push(lookup.aliasWith(word));
  }
  pushValueTerms(body, lookups);
  return {
    seq,
    text,
    scope,
    session,
    validFrom: validFrom({ body }),
    lookups,
    names: [body.subject, body.source].filter((name) => name !== undefined),
    traits: traitsOf(body),
    marks: marksOf(body, claim),
  };
}

export const wordsOf = (text: string): string[] => fold(text).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/** A capital after a small letter may begin a word, as in "loanForAnn", or not, as in "loan-McDonald". */
export const readingsOf = (label: string) => [wordsOf(label), wordsOf(label.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " "))];

export function registerLookups({ scope, register }: Pick<RecordContent, "scope" | "register">): string[] {
  if (!register) return [];
  const { token, request_id: id, subjects = [], reason = "" } = register;
  if (id === undefined) return [lookup.tokenOfScope(scope), lookup.scopeOfToken(token)];
  const named = (within: string | undefined) => [
    ...subjects.map((subject) => lookup.requestAbout(subject, within)),
    ...readingsOf(reason)
      .flat()
      .map((word) => lookup.reasonWord(word, within)),
  ];
  return [lookup.request(token, id), ...named(scope), ...named(undefined)];
}

function hiddenDocument(
  seq: number,
  kind: HiddenKind,
  { scope, subject, agent, label, register, at }: RecordBody,
): IndexedDocument {
  const lookups = new Set([lookup.anyCollection, lookup.hiddenBy(agent), ...registerLookups({ scope, register })]);
  for (const within of [scope, undefined]) {
    lookups.add(lookup.hidden(kind, within)).add(lookup.hidden(kind, within, subject));
    if (label === undefined) continue;
    lookups.add(lookup.labelled(kind, label, within));
    for (const word of readingsOf(label).flat()) lookups.add(lookup.labelWord(word, within));
  }
  return { seq, text: "", scope, validFrom: Date.parse(at), lookups: [...lookups] };
}

function partyDocument(seq: number, { name, scope, at }: PartyBody): IndexedDocument {
  const lookups = [
    lookup.party(name),
    lookup.partyInScope(scope, name),
    lookup.partiesOf(scope),
    lookup.partiesLike(name),
  ];
  const voice = foldSource(name);
  if (voice !== name) lookups.push(lookup.respelt(scope, voice));
  const folded = foldName(name);
  if (folded !== name) lookups.push(lookup.recased(folded), lookup.recased(folded, scope));
  return { seq, text: "", scope, validFrom: Date.parse(at), lookups };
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
