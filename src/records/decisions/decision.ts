// A decision is a hidden record of what an agent was served, and its reply is a second: docs/formats.md, "Decisions".

import * as z from "zod";
import { badInput } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { withoutUndefined } from "../../../base/json.js";
import type { Status } from "../../ledger/entry.js";
import type { Reader } from "../../store/reader.js";
import { isInScope, scopeFilter } from "../caller.js";
import type { Caller, Reading } from "../context.js";
import { isGone, load, loadAll } from "../load.js";
import { DEFAULT_SCOPE, hasEnded, type RecordBody, type StoredRecord, statusAt } from "../model.js";
import { canSee } from "../visible.js";
import { hiddenLabelled } from "../write/hidden.js";

export const decisionId = field.name.max(200);

export const whichInput = z.strictObject({
  id: decisionId.describe("The decision's id"),
  scope: field.name.optional().describe("The scope that it is in (default: global)"),
  agent: field.name.optional().describe("Whose it is, if several agents have used that id"),
});
type Which = z.output<typeof whichInput>;

/** `cites` has the ids served, in order, and `size` is that of the log that they were read from. */
export type DecisionRecord = StoredRecord & { body: { label: string; cites: string[]; meta: { size: number } } };

/** It cites its decision. The digests lie outside `meta`, so that no export has them. */
export type ReplyRecord = StoredRecord & {
  body: RecordBody & { meta: { model?: string } };
};

export interface UsedRecord {
  id: string;
  /** Its status when it was served. */
  then: Status;
  /** `withheld`: it is not the caller's to see. */
  now: Status | "forgotten" | "lost" | "withheld";
}

export interface Reply {
  /** The id of the hidden record that holds it. */
  record: string;
  recordedAt: string;
  model?: string;
  /** The salted digests of the prompt and the answer. Only a proof has the salts. */
  inputDigest?: string;
  outputDigest?: string;
}

export interface Decision {
  id: string;
  /** The id of the hidden record that holds it, by which the owner can forget it. */
  record: string;
  scope: string;
  subject?: string;
  agent?: string;
  recordedAt: string;
  /** How many entries the log had when the records were read. */
  size: number;
  /** In the order in which they were served. */
  used: UsedRecord[];
  reply?: Reply;
  /** A record that it used is forgotten or lost, so no reply to it is kept. */
  replyForgotten?: true;
}

/** An agent has its own decisions, and ids of its own for them. So it learns nothing of another's, even by a refusal. */
export const mayRead = ({ scope, agent }: Caller, { body }: StoredRecord) =>
  isInScope(scope, body.scope) && (agent === undefined || body.agent === agent);

/** The caller's decisions among some entries. */
export function decisionsAt({ store, caller }: Reading, seqs: number[]): DecisionRecord[] {
  const decisions = seqs.filter((seq) => store.catalog.hiddenKind(seq) === "decision");
  return loadAll(store, decisions).filter((record) => mayRead(caller, record)) as DecisionRecord[];
}

/** The caller's decisions with an id, in one scope or in all, oldest first. */
export function decisionsNamed(context: Reading, { id, agent }: Which, scope: string | undefined): DecisionRecord[] {
  const isMeant = (record: StoredRecord) =>
    mayRead(context.caller, record) && (agent === undefined || record.body.agent === agent);
  return hiddenLabelled(context, "decision", id, scope).filter(isMeant) as DecisionRecord[];
}

/** The owner's own comes before any agent's. */
export function theOneAmong(named: DecisionRecord[]): DecisionRecord | undefined {
  const [first, second] = named;
  if (named.some(({ body }) => body.scope !== first?.body.scope))
    throw badInput(
      (option) => `Several scopes have a decision with that id. Give ${option("scope")}.`,
      "ambiguous_decision",
    );
  const owners = named.find(({ body }) => body.agent === undefined);
  if (owners || !second) return owners ?? first;
  throw badInput(
    (option) => `Several agents have a decision with that id. Give ${option("agent")}.`,
    "ambiguous_decision",
  );
}

/** With no scope named, it is the default scope's or else the only one. */
export function findDecision(context: Reading, which: Which): DecisionRecord | undefined {
  const scope = scopeFilter(context.caller, which.scope);
  const named = decisionsNamed(context, which, scope ?? DEFAULT_SCOPE);
  return theOneAmong(named.length > 0 || scope !== undefined ? named : decisionsNamed(context, which, undefined));
}

export const unknownDecision = () =>
  badInput("There is no decision with that id. It may have been forgotten.", "decision_not_found");

export const replyTo = (store: Reader, { seq }: DecisionRecord) =>
  loadAll(store, store.catalog.citing(seq))[0] as ReplyRecord | undefined;

/** A reply's digests would confirm a guess at a record that its prompt quoted. */
export const mayKeepReply = ({ catalog }: Reader, { seq }: DecisionRecord) =>
  catalog.cited(seq).every((used) => catalog.hasBody(used));

/** A receipt shows an end as soon as it is logged, so only an ended record need be opened, for when that takes effect. */
function statusOf(store: Reader, seq: number, size: number, time: number): Status {
  const logged = store.catalog.statusWithin(seq, size) as Status;
  const record = hasEnded(logged) ? load(store, seq, size) : undefined;
  return record ? statusAt(record, time) : logged;
}

function statusNow(context: Reading, seq: number): UsedRecord["now"] {
  const { store } = context;
  if (isGone(store, seq)) return "forgotten";
  if (store.catalog.isLost(seq)) return "lost";
  return canSee(context, seq) ? statusOf(store, seq, store.size, store.now()) : "withheld";
}

const viewOfReply = ({ id, body: { at, meta, input, output } }: ReplyRecord): Reply =>
  withoutUndefined({
    record: id,
    recordedAt: at,
    model: meta.model,
    inputDigest: input?.digest,
    outputDigest: output?.digest,
  });

export function viewOfDecision(context: Reading, decision: DecisionRecord): Decision {
  const { store } = context;
  const { label, scope, subject, agent, at, meta } = decision.body;
  const reply = replyTo(store, decision);
  const used = store.catalog.cited(decision.seq).map((seq) => ({
    id: store.catalog.idOf(seq),
    // biome-ignore lint/suspicious/noThenProperty: it is a word, and only a function there makes a promise.
    then: statusOf(store, seq, meta.size, Date.parse(at)),
    now: statusNow(context, seq),
  }));
  return withoutUndefined({
    id: label,
    record: decision.id,
    scope,
    subject,
    agent,
    recordedAt: at,
    size: meta.size,
    used,
    reply: reply && viewOfReply(reply),
    replyForgotten: reply || mayKeepReply(store, decision) ? undefined : true,
  });
}
