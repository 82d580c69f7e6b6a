// Reads the register. A step is a `request` event, or an erasure that bears a request id. Both outlive every erasure.

import { withoutUndefined } from "../../../base/json.js";
import type { Registered } from "../../../verify/documents/register/formats.js";
import {
  advance,
  type Course,
  type EVENT_STEPS,
  keyOf,
  type Step,
  standingOf,
  stepOf,
} from "../../../verify/documents/register/steps.js";
import { dayOf } from "../../ledger/entry.js";
import type { Body } from "../../store/bodies.js";
import { nameOfRequest, nameOfToken } from "../../store/catalog/row.js";
import type { Reader } from "../../store/reader.js";
import type { Writer } from "../../store/writer.js";
import type { Reading } from "../context.js";
import { notesOf, type RequestKey, scopeOf, type Token, tokensOf } from "./notes.js";

/** All that a step says of its request. It is never erased. */
export interface StepFields {
  request_id: string;
  scope_token?: string | undefined;
  received_at?: string | undefined;
  /** The `seq` of each earlier step that left the request open, if this one ends it. The catalog lists the rest. */
  settles?: number[] | undefined;
}

interface RequestEvent extends Body, StepFields {
  step: (typeof EVENT_STEPS)[number];
  type?: Registered["type"];
}

export interface Entered {
  key: RequestKey;
  course: Course;
  steps: Step[];
}

export interface RegisteredRequest {
  id: string;
  type: "erasure" | "access" | "correction" | "restriction";
  status: "open" | "extended" | "refused" | "closed";
  /** The UTC day by which it must be answered. Null if it was carried out with no date of receipt. */
  dueBy: string | null;
  receivedAt: string | null;
  /** It ended after that day, or is still open after it. */
  late: boolean;
  /** Its stated receipt came after its first step, which the deadline is counted from instead. */
  misdated?: true;
  /** What came of erasing, if that was tried. `held` is a refusal by a legal hold. */
  outcome?: "erased" | "nothing_matched" | "held";
  /** The UTC day on which it was closed or refused. */
  closedOn?: string;
  scope?: string;
  /** These two go when the subject is forgotten. */
  subject?: string;
  reasons?: string[];
}

export function stepAt({ catalog, bodies }: Reader, seq: number): Step | undefined {
  const body = bodies.open<Body & Record<string, unknown>>(seq)?.body;
  return body && stepOf(seq, catalog.kindOf(seq) === "erasure", body);
}

const inLogOrder = (seqs: number[]) => seqs.sort((a, b) => a - b);

/** The steps that may bear a name or, without one, all of them. */
export const stepsNamed = ({ catalog }: Reader, name?: string): number[] =>
  inLogOrder(
    (["erasure", "request"] as const).flatMap((kind) =>
      name === undefined ? catalog.events(kind) : catalog.mayName(kind, [name]),
    ),
  );

/** In the order in which they were entered. `seqs` must hold every step of each request that `isWanted`. */
export function requestsAmong(store: Reader, seqs: number[], isWanted = (_: Step) => true): Entered[] {
  const found = new Map<string, Entered>();
  for (const seq of seqs) {
    const step = stepAt(store, seq);
    if (!step || !isWanted(step)) continue;
    const name = keyOf(step.token, step.requestId);
    const known = found.get(name);
    const course = advance(known?.course, step);
    if (known) known.steps.push(step);
    else if (course) found.set(name, { key: { token: step.token, id: step.requestId }, course, steps: [step] });
  }
  return [...found.values()];
}

export function requestWith(store: Reader, { token, id }: RequestKey): Entered | undefined {
  const isIts = (step: Step) => step.token === token && step.requestId === id;
  return requestsAmong(store, stepsNamed(store, nameOfRequest(token, id)), isIts)[0];
}

/** The request of that id in a scope or, without one, among those that the whole store's owner entered under none. */
export const requestIn = (context: Reading, scope: string | undefined, id: string): Entered | undefined =>
  tokensOf(context, scope).flatMap((token) => requestWith(context.store, { token, id }) ?? [])[0];

/** In any scope. */
export const requestsWithId = (store: Reader, id: string) =>
  requestsAmong(store, stepsNamed(store, id), ({ requestId }) => requestId === id);

/** Opens the steps of no request that has ended. */
export function openRequests(store: Reader, unsettled = store.catalog.unsettledSteps()): Entered[] {
  const keys = new Map<string, RequestKey>();
  for (const seq of unsettled) {
    const step = stepAt(store, seq);
    if (step) keys.set(keyOf(step.token, step.requestId), { token: step.token, id: step.requestId });
  }
  return [...keys.values()].flatMap((key) => requestWith(store, key) ?? []).filter(({ course }) => !course.closing);
}

export function requestsOfScope(context: Reading, scope: string | undefined, onlyOpen: boolean): Entered[] {
  const { store } = context;
  if (scope === undefined) return onlyOpen ? openRequests(store) : requestsAmong(store, stepsNamed(store));
  const tokens = tokensOf(context, scope);
  const isOfScope = ({ token }: { token: Token }) => tokens.includes(token);
  // The steps of no scope bear no tag for that.
  const tagged = (token: Token) => stepsNamed(store, token === null ? undefined : nameOfToken(token));
  if (!onlyOpen) return requestsAmong(store, inLogOrder([...new Set(tokens.flatMap(tagged))]), isOfScope);
  const unsettled = tokens.flatMap((token) =>
    token === null ? store.catalog.unsettledSteps() : tagged(token).filter((seq) => store.catalog.isUnsettled(seq)),
  );
  return openRequests(store, inLogOrder(unsettled)).filter(({ key }) => isOfScope(key));
}

export const standingNow = (store: Reader, { course }: Entered) => standingOf(course, dayOf(store.now()));

export function viewOfRequest(context: Reading, request: Entered): RegisteredRequest {
  const { type, status, due_by, received_at, timing, misdated, outcome, closing } = standingNow(context.store, request);
  const notes = notesOf(context, request.key).flatMap(({ body }) => body.register ?? []);
  const [subject, another] = notes[0]?.subjects ?? [];
  const reasons = notes.flatMap(({ reason }) => reason ?? []);
  return withoutUndefined({
    id: request.key.id,
    type,
    status,
    dueBy: due_by,
    receivedAt: received_at,
    late: timing === "late",
    misdated: misdated || undefined,
    outcome: outcome ?? undefined,
    closedOn: closing?.day,
    scope: scopeOf(context, request.key.token),
    subject: another === undefined ? subject : undefined,
    reasons: reasons.length > 0 ? reasons : undefined,
  });
}

/** What a step says of its request. `ends` is the request so far, if the step closes or refuses it. */
export function fieldsOf({ catalog }: Reader, { token, id }: RequestKey, ends?: Entered): StepFields {
  const settles = (ends?.steps ?? []).map(({ seq }) => seq).filter((seq) => catalog.isUnsettled(seq));
  return { request_id: id, scope_token: token ?? undefined, settles: settles.length > 0 ? settles : undefined };
}

export function logStep(store: Writer, event: Omit<RequestEvent, "at">): void {
  store.appendEvent("request", event);
}
