// The part of the register that can be erased: which scope a token stands for, whom a request is about, and why it went
// as it did. These hidden records have no party and no parent, so no erasure's reach, hold or question ever comes to them.

import { randomId } from "../../../keys/random.js";
import { HIDDEN_KINDS } from "../../ledger/entry.js";
import { allOf } from "../../search/selection.js";
import { isInScope } from "../caller.js";
import type { Reading, Writing } from "../context.js";
import { isUnreadable } from "../forget/damage.js";
import { hasLetters, hasOnlyWithin, hasWords } from "../forget/labels.js";
import { lookup, recordsIn, registerLookups, wordsOf } from "../lookups.js";
import { DEFAULT_SCOPE, type RegisterNote, type StoredRecord } from "../model.js";
import { partiesNamed } from "../parties.js";
import { readable } from "../salvage.js";
import { writeHidden } from "../write/hidden.js";

/** Null stands for the requests that the whole store's owner entered under no scope, as all of release 1's were. */
export type Token = string | null;

export interface RequestKey {
  token: Token;
  id: string;
}

const notesWith = ({ store, index }: Reading, term: string) =>
  readable(store, index.lookup(store, term)).filter(({ body }) => registerLookups(body).includes(term));

export function writeNote(context: Writing, scope: string, register: RegisterNote): void {
  writeHidden(context, "request", { text: "A note in the register of requests", scope, register });
}

/** A scope has a second token only if the record of its first did not open for an erasure. */
export function tokensOf(context: Reading, scope: string | undefined): Token[] {
  const kept = notesWith(context, lookup.tokenOfScope(scope ?? DEFAULT_SCOPE));
  const tokens = kept.map(({ body }) => body.register?.token ?? null);
  const isOwnersOwn = context.caller.scope === undefined && (scope ?? DEFAULT_SCOPE) === DEFAULT_SCOPE;
  return isOwnersOwn ? [null, ...tokens] : tokens;
}

export function ensureToken(context: Writing, scope: string | undefined): Token {
  const [known] = tokensOf(context, scope);
  if (known !== undefined) return known;
  const token = randomId();
  writeNote(context, scope ?? DEFAULT_SCOPE, { token });
  return token;
}

/** Undefined if no scope has the token: its name was forgotten, or the request was an agent's. */
export const scopeOf = (context: Reading, token: Token) =>
  token === null ? DEFAULT_SCOPE : notesWith(context, lookup.scopeOfToken(token))[0]?.body.scope;

/** Oldest first. */
export const notesOf = (context: Reading, { token, id }: RequestKey) => notesWith(context, lookup.request(token, id));

export const subjectsIn = (notes: StoredRecord[]) => notes[0]?.body.register?.subjects ?? [];

/** In one scope, or in all. */
export const notesAbout = (context: Reading, subject: string, scope?: string) =>
  notesWith(context, lookup.requestAbout(subject, scope));

/** A name of digits alone could be any number. */
function reasonsNaming({ store, index }: Reading, subject: string, scope: string | undefined): StoredRecord[] {
  if (!/\p{L}/u.test(subject)) return [];
  const seqs = index.lookup(store, allOf(...wordsOf(subject).map((word) => lookup.reasonWord(word, scope))));
  return readable(store, seqs).filter(({ body }) => {
    const { reason = "", subjects = [] } = body.register ?? {};
    return hasWords(reason, subject) && !subjects.some((other) => hasOnlyWithin(reason, subject, other));
  });
}

/** The notes that go with a subject, once her records and her name have gone from `scope`, or from wherever they were. */
export function notesLeftOf(context: Reading, subject: string, scope: string | undefined, wasKnown: boolean): number[] {
  const { store, index, caller } = context;
  const isInReach = ({ body }: StoredRecord) =>
    isInScope(scope, body.scope) && (body.register?.token !== null || caller.scope === undefined);
  // The whole store's owner need not say where she is, so his note goes with the last of her name.
  const isLastOfHer = ({ body }: StoredRecord) =>
    body.register?.token === null && wasKnown && partiesNamed(context, subject).length === 0;
  const searched = scope === undefined ? [undefined] : [...new Set([scope, DEFAULT_SCOPE])];
  const notes = searched.flatMap((one) => [
    ...notesAbout(context, subject, one),
    ...reasonsNaming(context, subject, one),
  ]);
  // One that does not open is known by the index alone.
  const isDamaged = (seq: number) => store.catalog.hiddenKind(seq) === "request" && isUnreadable(store, seq);
  const damaged = index.lookup(store, lookup.requestAbout(subject, scope)).filter(isDamaged);
  return [...notes.filter((note) => isInReach(note) || isLastOfHer(note)).map(({ seq }) => seq), ...damaged];
}

export const isNamedAfter = (scope: string, subject: string) => scope === subject || hasLetters(scope, subject);

/** The record of a scope's token, if it is the last thing in a scope that is named after the subject. */
export function lastTraceIn(context: Reading, scope: string, subject: string, going: Set<number>): number[] {
  if (!isNamedAfter(scope, subject)) return [];
  const own = notesWith(context, lookup.tokenOfScope(scope)).map(({ seq }) => seq);
  if (own.length === 0) return [];
  if (!recordsIn(context, scope).next().done) return [];
  const hidden = context.index.lookup(context.store, { any: HIDDEN_KINDS.map((kind) => lookup.hidden(kind, scope)) });
  return hidden.every((seq) => going.has(seq) || own.includes(seq)) ? own : [];
}
