// The steps that an erasure takes in the register, and what it takes out of it.

import { MemsealError } from "../../../base/error.js";
import { randomId } from "../../../keys/random.js";
import type { Reading, Writing } from "../context.js";
import { DEFAULT_SCOPE } from "../model.js";
import { partiesNamed } from "../parties.js";
import { receiptOfOpen } from "./answers.js";
import {
  ensureToken,
  isNamedAfter,
  lastTraceIn,
  notesAbout,
  notesLeftOf,
  notesOf,
  type RequestKey,
  scopeOf,
  subjectsIn,
  tokensOf,
  writeNote,
} from "./notes.js";
import { type Entered, fieldsOf, logStep, requestIn, requestsWithId, type StepFields } from "./register.js";

/** What the register needs to know of an erasure. */
export interface Erasing {
  requestId: string | undefined;
  receivedAt: string | undefined;
  /** The scope that the caller is bound to, or named. */
  scope: string | undefined;
  /** The subject that is being forgotten as a whole. */
  subject: string | undefined;
  /** Those of what it reaches. Without a request id, only those of the subject's name. */
  subjects: string[];
  scopes: string[];
}
type Asked = Erasing & { requestId: string };

const isAbout = (context: Reading, { key }: Entered, subjects: string[]) =>
  subjectsIn(notesOf(context, key)).some((subject) => subjects.includes(subject));

/** The whole store's owner need not name a scope both when he opens a request and when he erases. */
function requestMeant(
  context: Reading,
  { requestId: id, scope, subject, subjects, scopes }: Asked,
): Entered | undefined {
  if (context.caller.scope !== undefined) return requestIn(context, scope, id);
  const own = requestIn(context, undefined, id);
  if (scope !== undefined)
    return requestIn(context, scope, id) ?? (own && isAbout(context, own, subjects) ? own : undefined);
  const noted = subject === undefined ? [] : notesAbout(context, subject).map(({ body }) => body.scope);
  const [where, elsewhere] = new Set(scopes.length > 0 ? scopes : noted);
  if (where !== undefined) return (elsewhere === undefined ? requestIn(context, where, id) : undefined) ?? own;
  // Nothing is left to tell the scope by, as when an erasure is run again.
  const [only, another] = own ? [own] : requestsWithId(context.store, id);
  return another ? undefined : only;
}

function newKey(context: Writing, { requestId: id, scope, subject }: Asked): RequestKey {
  // An agent answers no request, and must neither close the owner's nor make it late.
  if (context.caller.agent !== undefined) return { token: randomId(), id };
  const wouldKeepName = scope !== undefined && subject !== undefined && isNamedAfter(scope, subject);
  if (wouldKeepName && tokensOf(context, scope).length === 0) return { token: randomId(), id };
  return { token: ensureToken(context, scope), id };
}

/** What the entry of an erasure that takes something says of its request. */
export function stepOfErasure(context: Writing, asked: Asked, isHousekeeping: boolean): StepFields {
  const request = context.caller.agent === undefined ? requestMeant(context, asked) : undefined;
  const ends = !isHousekeeping && request?.course.first.type === "erasure" ? request : undefined;
  return fieldsOf(context.store, request?.key ?? newKey(context, asked), ends);
}

/** Returns the request that it is a step of. An erasure that is run again is none, and nor is a slip in the name. */
export function enterNoMatch(context: Writing, asked: Asked): RequestKey | undefined {
  const { store } = context;
  const request = requestMeant(context, asked);
  if (request) {
    const { closing, first } = request.course;
    const noted = subjectsIn(notesOf(context, request.key));
    const isOfSomeoneElse = noted.length > 0 && !noted.includes(asked.subject ?? "");
    if (closing || first.type !== "erasure" || isOfSomeoneElse) return undefined;
  }
  const key = request?.key ?? newKey(context, asked);
  logStep(store, { step: "nothing_matched", ...fieldsOf(store, key, request), received_at: asked.receivedAt });
  return key;
}

/** A legal hold refused an erasure. That is taken back, so its request is entered in a transaction of its own. */
export class RequestHeld extends MemsealError {
  readonly #asked: Asked;

  constructor(refusal: MemsealError, asked: Asked) {
    super(refusal.code, refusal.message);
    this.#asked = asked;
  }

  /** It is open until the owner refuses it, or erases once the hold is released. */
  enter(context: Writing): void {
    const { store } = context;
    const asked = this.#asked;
    const request = requestMeant(context, asked);
    const { outcome, closing, isRefused } = request?.course ?? {};
    if (closing ? isRefused : outcome === "held") return;
    const key = request?.key ?? { token: ensureToken(context, asked.scope), id: asked.requestId };
    logStep(store, {
      step: "held",
      ...fieldsOf(store, key),
      received_at: receiptOfOpen(store, asked.receivedAt, request),
    });
    if (notesOf(context, key).length > 0) return;
    const subjects = asked.subject === undefined ? asked.subjects : [asked.subject];
    writeNote(context, scopeOf(context, key.token) ?? DEFAULT_SCOPE, {
      token: key.token,
      request_id: key.id,
      subjects,
    });
  }
}

/** The register's records that must follow an erasure, which has been made under `key`, if under any request. */
export function notesThatFollow(context: Reading, erasing: Erasing, key: RequestKey | undefined): number[] {
  const { subject, scope, scopes } = erasing;
  const own = key ? notesOf(context, key) : [];
  const noted = subjectsIn(own);
  if (subject === undefined) {
    // Her name went with the last of her records.
    const isForgotten = (name: string) =>
      erasing.subjects.includes(name) && partiesNamed(context, name, scope).length === 0;
    const going = new Set(noted.some(isForgotten) ? own.map(({ seq }) => seq) : []);
    const tracesOf = (name: string) =>
      scope !== undefined && isNamedAfter(scope, name) && isForgotten(name)
        ? lastTraceIn(context, scope, name, going)
        : [];
    return [...new Set([...going, ...erasing.subjects.flatMap(tracesOf)])];
  }
  // A reason may name her although the request was opened without her name.
  const unnamed = noted.length === 0 || noted.includes(subject) ? own.map(({ seq }) => seq) : [];
  const going = new Set([...unnamed, ...notesLeftOf(context, subject, scope, scopes.length > 0)]);
  const ofNotes = () => notesAbout(context, subject).map(({ body }) => body.scope);
  const mayBeHers = new Set(scope === undefined ? [subject, ...scopes, ...ofNotes()] : [scope]);
  return [...going, ...[...mayBeHers].flatMap((one) => lastTraceIn(context, one, subject, going))];
}
