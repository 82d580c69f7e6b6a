// The writer's half of verify/documents/register.

import { badInput } from "../../base/error.js";
import type { OpenedExcerpt } from "../../verify/documents/excerpt.js";
import { readRegister, totalsOf } from "../../verify/documents/register/read.js";
import type { Reading } from "../records/context.js";
import { ambiguousRequest } from "../records/requests/answers.js";
import { scopeOf, type Token, tokensOf } from "../records/requests/notes.js";
import { requestsAmong, stepAt, stepsNamed } from "../records/requests/register.js";
import type { Reader } from "../store/reader.js";

/** An erasure's tombstones are logged before the next erasure is. A step that is an event has none. */
export function tombstonesOf({ catalog, size }: Reader, step: number): number[] {
  const next = catalog.firstEvent("erasure", step + 1) ?? size;
  const between = catalog.tombstones(catalog.erasedWithin(step), catalog.erasedWithin(next));
  return between.flatMap(({ seq, erasure }) => (erasure === step ? seq : []));
}

/** The steps on either side of a stretch of the log, of each request that had a step in it or was open through it. */
export function stepsAround(store: Reader, start: number, end: number): number[] {
  if (start === 0 && end === store.size) return [];
  return requestsAmong(store, stepsNamed(store))
    .filter(({ course: { first, closing } }) => first.seq < end && (closing?.seq ?? Infinity) >= start)
    .flatMap(({ steps }) => steps.map(({ seq }) => seq))
    .filter((seq) => seq < start || seq >= end);
}

/** Without a scope, the id must be of one scope, or of none. */
function tokensMeant(context: Reading, tokens: Token[], scope: string | undefined): Token[] {
  if (scope !== undefined) return tokensOf(context, scope);
  const unscoped = tokens.filter((token) => token === null || scopeOf(context, token) === undefined);
  const scoped = tokens.filter((token) => !unscoped.includes(token));
  if (scoped.length > 1 || (scoped.length === 1 && unscoped.length > 0)) throw ambiguousRequest();
  return tokens;
}

/** Every step under one request id, and none of another scope's. */
export function stepsCertified(context: Reading, requestId: string, scope: string | undefined): number[] {
  const { store } = context;
  const steps = stepsNamed(store, requestId)
    .flatMap((seq) => stepAt(store, seq) ?? [])
    .filter((step) => step.requestId === requestId);
  const tokens = new Set(tokensMeant(context, [...new Set(steps.map(({ token }) => token))], scope));
  const seqs = steps.filter(({ token }) => tokens.has(token)).map(({ seq }) => seq);
  if (seqs.length === 0) throw badInput("No request has that id.", "request_not_found");
  return seqs;
}

export function registerMembers(opened: OpenedExcerpt, generatedAt: string) {
  const { requests, housekeeping } = readRegister(opened, generatedAt.slice(0, 10));
  const register = [...requests()];
  return { register, register_totals: totalsOf(register, housekeeping) };
}
