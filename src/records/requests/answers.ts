// The steps that the owner takes by hand.

import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { REQUEST_TYPES } from "../../../verify/documents/register/formats.js";
import { dayOf, isoTime } from "../../ledger/entry.js";
import { DAY_MS } from "../../search/document.js";
import type { Reader } from "../../store/reader.js";
import { scopeFilter } from "../caller.js";
import type { Reading, Writing } from "../context.js";
import { DEFAULT_SCOPE } from "../model.js";
import { Redactor } from "../write/draft.js";
import { refuseNamesIn } from "./names.js";
import { ensureToken, notesOf, type RequestKey, writeNote } from "./notes.js";
import {
  type Entered,
  fieldsOf,
  logStep,
  type RegisteredRequest,
  requestIn,
  requestsOfScope,
  requestsWithId,
  requestWith,
  standingNow,
  viewOfRequest,
} from "./register.js";

export const requestIdField = field.name
  .max(200)
  .describe("Your reference for the request. It is never erased, so it must name nobody");

export const openInput = z.strictObject({
  id: requestIdField,
  type: z.enum(REQUEST_TYPES).describe("What is asked for"),
  subject: field.label.optional().describe("Whom it is about. It is kept until they are forgotten"),
  scope: field.name.optional().describe("The scope that the request belongs to (default: global)"),
  receivedAt: field.time.optional().describe("When the request came (default: now)"),
});

export const answerInput = z.strictObject({
  id: requestIdField.describe("The request's id"),
  scope: field.name.optional().describe("The request's scope. Needed if several have that id"),
  reason: field.shortText.optional().describe("Why. It is kept only until the subject is forgotten"),
});
type Answer = z.output<typeof answerInput>;

export const listInput = z.strictObject({
  open: z.boolean().optional().describe("Only those that still wait for an answer"),
  scope: field.name.optional().describe("Only this scope (default: every scope)"),
});

/** A day's slack allows for a date that is given in a zone ahead of UTC. */
export function refuseFutureReceipt(store: Reader, receivedAt: string | undefined): void {
  if (receivedAt !== undefined && receivedAt > isoTime(store.now() + DAY_MS))
    throw badInput("receivedAt: is in the future.");
}

/** A request that waits for an answer always has a deadline, and was received no later than it was first entered. */
export function receiptOfOpen(store: Reader, given: string | undefined, known?: Entered): string {
  const entered = known?.course.first.at ?? isoTime(store.now());
  return given !== undefined && given < entered ? given : entered;
}

const viewOf = (context: Reading, key: RequestKey) =>
  viewOfRequest(context, requestWith(context.store, key) as Entered);

export function openRequest(context: Writing, input: z.output<typeof openInput>): RegisteredRequest {
  const { store, caller } = context;
  const { id, type, subject, receivedAt } = input;
  const scope = scopeFilter(caller, input.scope);
  const subjects = subject === undefined ? [] : [subject];
  refuseNamesIn(id, subjects);
  refuseFutureReceipt(store, receivedAt);
  if (requestIn(context, scope, id)) {
    throw new MemsealError("request_exists", "That request is in the register already. A new one needs a new id.");
  }
  const key = { token: ensureToken(context, scope), id };
  logStep(store, { step: "open", type, ...fieldsOf(store, key), received_at: receiptOfOpen(store, receivedAt) });
  writeNote(context, scope ?? DEFAULT_SCOPE, { token: key.token, request_id: id, subjects });
  return viewOf(context, key);
}

export const ambiguousRequest = () =>
  badInput((option) => `Several scopes have a request of that id. Give ${option("scope")}.`, "ambiguous_request");

function requireRequest(context: Reading, { id, scope: asked }: Answer): Entered {
  const scope = scopeFilter(context.caller, asked);
  const inScope = requestIn(context, scope, id);
  const [request, another] = inScope || scope !== undefined ? [inScope] : requestsWithId(context.store, id);
  if (!request) throw badInput("The register has no request of that id.", "request_not_found");
  if (another) throw ambiguousRequest();
  return request;
}

/** A reason may name the subject. So it is kept only beside her note, goes with that, and is dropped once that has gone. */
function withReason(context: Writing, { key }: Entered, reason: string | undefined): RegisteredRequest {
  const first = reason === undefined ? undefined : notesOf(context, key)[0]?.body;
  if (first?.register)
    writeNote(context, first.scope, { ...first.register, reason: new Redactor(context).text(reason) });
  return viewOf(context, key);
}

const hasEnded = (status: string) => new MemsealError("request_ended", `That request is ${status} already.`);

export function extendRequest(context: Writing, answer: Answer): RegisteredRequest {
  const { store } = context;
  const request = requireRequest(context, answer);
  const { status, due_by, closing } = standingNow(store, request);
  if (closing) throw hasEnded(status);
  if (status === "open") {
    if (due_by !== null && dayOf(store.now()) > due_by) {
      const message = `An extension counts only within the first month, which ended on ${due_by} (UTC). Answer the request.`;
      throw new MemsealError("request_overdue", message);
    }
    logStep(store, { step: "extend", ...fieldsOf(store, request.key) });
  }
  return withReason(context, request, answer.reason);
}

/** To say it again moves no date, so an erasure that closed its request in time stays in time. */
export function endRequest(context: Writing, step: "close" | "refuse", answer: Answer): RegisteredRequest {
  const { store } = context;
  const request = requireRequest(context, answer);
  const { status, closing } = standingNow(store, request);
  if (!closing) logStep(store, { step, ...fieldsOf(store, request.key, request) });
  else if (status !== (step === "close" ? "closed" : "refused")) throw hasEnded(status);
  return withReason(context, request, answer.reason);
}

export function listRequests(context: Reading, { open, scope }: z.output<typeof listInput>): RegisteredRequest[] {
  return requestsOfScope(context, scopeFilter(context.caller, scope), open === true)
    .filter(({ course }) => open !== false || course.closing)
    .map((request) => viewOfRequest(context, request));
}
