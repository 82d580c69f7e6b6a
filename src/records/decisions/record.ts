// Writes a decision and its reply, each once.

import { createHmac } from "node:crypto";
import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { type JsonObject, withoutUndefined } from "../../../base/json.js";
import { random } from "../../../keys/random.js";
import { hasRedaction } from "../../guard/secrets.js";
import { scopeFilter, scopeFor } from "../caller.js";
import type { Reading, Writing } from "../context.js";
import { subjectsOf } from "../lineage.js";
import { load } from "../load.js";
import type { Digest } from "../model.js";
import { partiesNamed, partyById } from "../parties.js";
import { requireRecord } from "../visible.js";
import { writeHidden } from "../write/hidden.js";
import {
  type Decision,
  type DecisionRecord,
  decisionsAt,
  decisionsNamed,
  mayKeepReply,
  type ReplyRecord,
  replyTo,
  theOneAmong,
  unknownDecision,
  viewOfDecision,
  whichInput,
} from "./decision.js";

const MAX_USED = 10_000;
const SALT_BYTES = 32;

/** It is never stored, so it may be longer than a record. */
const digested = z.string().max(16 * 2 ** 20);

export const recordInput = whichInput.extend({
  used: z
    .array(field.anyId)
    .max(MAX_USED)
    .optional()
    .describe("The ids of the records served, in order. Leave it out if `context` has logged them"),
  searches: z
    .array(field.id)
    .min(1)
    .max(1000)
    .optional()
    .describe("In place of `used`: the `record` of each earlier decision whose records this one gathers"),
  subject: field.name.optional().describe("Whom the decision is about. It is forgotten with them"),
  model: field.name.max(200).optional().describe("The model that answered"),
  input: digested.optional().describe("The prompt. Only a salted digest of it is kept"),
  output: digested.optional().describe("The answer, likewise"),
  alsoAbout: z
    .array(field.name)
    .max(100)
    .optional()
    .describe("Others whom the prompt or the answer speaks of. The reply is forgotten with any of them"),
});
type RecordInput = z.output<typeof recordInput>;

/** Some records in order, and the size of the log that they were read from. */
interface Served {
  used: string[];
  size: number;
  /** The other scopes in which the subject is meant. Undefined stands for all. */
  searched?: (string | undefined)[];
}

const taken = (what: string) =>
  new MemsealError(
    "decision_exists",
    `That id has another ${what} already, and none is ever changed. Use a new id.`,
    "input",
  );

function requireSame({ body }: DecisionRecord, subject: string | undefined, used: string[]): void {
  if (body.subject !== subject || body.cites.join() !== used.join()) throw taken("decision");
}

function writeDecision(
  context: Writing,
  label: string,
  scope: string,
  subject: string | undefined,
  { used, size, searched = [] }: Served,
) {
  if (used.length > MAX_USED) throw badInput(`A decision can use at most ${MAX_USED} records.`);
  if (context.caller.agent !== undefined && [subject, scope].some((name) => name && hasRedaction(name)))
    throw badInput("That name was shown with a secret masked, and is not the real one.");
  const records = used.map((id) => requireRecord(context, id));
  // A name is one subject's only within a scope, and the records may lie in others.
  const theirs = records.filter(({ body }) => subject !== undefined && body.subject === subject);
  const known = subject === undefined ? [] : searched.flatMap((one) => partiesNamed(context, subject, one));
  const scopes = [...theirs.map(({ body }) => body), ...known].map((named) => named.scope);
  const subjects = [...new Set(scopes)].map((one) => ({ name: subject as string, scope: one }));
  const content = { text: "A decision, and the records that were served for it.", scope, subject, label };
  const { seq } = writeHidden(context, "decision", { ...content, cites: used, meta: { size } }, { subjects });
  return load(context.store, seq) as DecisionRecord;
}

/** What an agent logged under an id is not what the owner was served, unless he names the agent. */
const earlierOf = (context: Reading, which: Pick<RecordInput, "id" | "agent">, scope: string) =>
  decisionsNamed(context, which, scope).find(({ body }) => body.agent === (which.agent ?? context.caller.agent));

/** For `context`. To serve the same again is a retry. */
export function logServed(
  context: Writing,
  which: Pick<RecordInput, "id" | "scope" | "subject">,
  served: Served,
): void {
  const scope = scopeFor(context.caller, which.scope);
  const earlier = earlierOf(context, which, scope);
  if (earlier) requireSame(earlier, which.subject, served.used);
  else writeDecision(context, which.id, scope, which.subject, served);
}

function digestOf(text: string | undefined, salt = random(SALT_BYTES).toString("hex")): Digest | undefined {
  if (text === undefined) return undefined;
  return { salt, digest: createHmac("sha256", Buffer.from(salt, "hex")).update(text).digest("hex") };
}

function isSameReply({ body }: ReplyRecord, { model, input, output }: RecordInput): boolean {
  const isOf = (text: string | undefined, kept: Digest | undefined) =>
    digestOf(text, kept?.salt)?.digest === kept?.digest;
  return body.meta.model === model && isOf(input, body.input) && isOf(output, body.output);
}

function writeReply(context: Writing, decision: DecisionRecord, given: RecordInput): void {
  const { model, input, output, alsoAbout = [] } = given;
  const earlier = replyTo(context.store, decision);
  if (earlier && !isSameReply(earlier, given)) throw taken("reply");
  if (earlier || !mayKeepReply(context.store, decision)) return;
  const { scope, subject } = decision.body;
  const content = { text: "The reply to a decision.", scope, subject, cites: [decision.id] };
  const reply = { meta: withoutUndefined({ model }) as JsonObject, input: digestOf(input), output: digestOf(output) };
  const ofDecision = subjectsOf(context.store, [decision]).flatMap((id) => partyById(context.store, id) ?? []);
  const subjects = [...ofDecision, ...alsoAbout.map((name) => ({ name, scope }))];
  writeHidden(context, "reply", { ...content, ...reply }, { subjects });
}

/** Undefined if the caller does not say. */
function servedBy(context: Reading, { used, searches }: RecordInput): Served | undefined {
  const { store } = context;
  if (used && searches) throw badInput((option) => `Give ${option("used")} or ${option("searches")}, not both.`);
  if (!searches) return used && { used: [...new Set(used)], size: store.size };
  const found = decisionsAt(
    context,
    searches.map((id) => store.catalog.seqOf(id) ?? -1),
  );
  if (found.length < searches.length) throw unknownDecision();
  return {
    used: [...new Set(found.flatMap(({ body }) => body.cites))],
    size: Math.max(...found.map(({ body }) => body.meta.size)),
  };
}

/**
 * With no decision and no word on what was served, the reply may be late for one that has been forgotten, or is in another
 * scope, and no erasure would then reach its digests. An agent is not told whether any has been forgotten.
 */
function refuseStrayReply(context: Reading, given: RecordInput): void {
  const { store, caller } = context;
  const isElsewhere =
    scopeFilter(caller, given.scope) === undefined && decisionsNamed(context, given, undefined).length > 0;
  if (isElsewhere)
    throw badInput((option) => `That decision is in another scope. Give ${option("scope")}.`, "decision_not_found");
  const mayBeForgotten = caller.agent !== undefined || store.catalog.countForgotten("decision") > 0;
  if (!mayBeForgotten || (given.input ?? given.output) === undefined) return;
  throw badInput(
    (option) =>
      `There is no decision with that id. It may have been forgotten. For a new one, give ${option("used")}, even if it is empty.`,
    "decision_not_found",
  );
}

export function recordDecision(context: Writing, given: RecordInput): Decision {
  const { id, agent, subject, model, input, output } = given;
  const scope = scopeFor(context.caller, given.scope);
  const served = servedBy(context, given);
  let decision = served ? earlierOf(context, given, scope) : theOneAmong(decisionsNamed(context, given, scope));
  if (decision) requireSame(decision, subject ?? decision.body.subject, served?.used ?? decision.body.cites);
  else {
    // Nobody writes a decision in another's name.
    if (agent !== undefined && agent !== context.caller.agent) throw unknownDecision();
    if (!served) refuseStrayReply(context, given);
    decision = writeDecision(context, id, scope, subject, served ?? { used: [], size: context.store.size });
  }
  if ((model ?? input ?? output) !== undefined) writeReply(context, decision, given);
  return viewOfDecision(context, decision);
}
