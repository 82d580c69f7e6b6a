import type * as z from "zod";
import { parse } from "../../../base/parse.js";
import { FOR_AGENTS, operation } from "../../operations/declare.js";
import { commitInGroup, type Reading, read } from "../context.js";
import { findDecision, unknownDecision, viewOfDecision, whichInput } from "./decision.js";
import { decisionsInput, listDecisions } from "./list.js";
import { recordDecision, recordInput } from "./record.js";

export type RecordDecisionOptions = Omit<z.input<typeof recordInput>, "id">;
export type GetDecisionOptions = Omit<z.input<typeof whichInput>, "id">;
export type ListDecisionsOptions = z.input<typeof decisionsInput>;

function getDecision(context: Reading, which: z.output<typeof whichInput>) {
  const decision = findDecision(context, which);
  return decision && viewOfDecision(context, decision);
}

export const decisionOperations = {
  /** Logs the reply to a decision that `context` logged or, with `used`, both. To say the same again changes nothing. */
  record: operation({
    name: "record_decision",
    summary: "Log what was served for a decision, and salted digests of its prompt and answer",
    ...FOR_AGENTS,
    effect: "write",
    input: recordInput,
    tool: {
      set: "decisions",
      description:
        "Log your answer to a decision whose id you gave to memory_context, or name the records that you used for a new one.",
      optional: ["used", "subject", "scope", "model", "input", "output"],
      idempotent: true,
    },
    parameters: (id: string, options: RecordDecisionOptions = {}) => ({ ...options, id }),
    run: (context, input) => commitInGroup(context, (writing) => recordDecision(writing, input)),
  }),

  /** Undefined if the id is unknown, forgotten or another agent's. */
  get: operation({
    name: "get_decision",
    summary: "Show a decision: each record that it used, as it stood then and as it stands now",
    ...FOR_AGENTS,
    input: whichInput,
    tool: { set: "decisions", optional: ["scope"] },
    read(context, which) {
      const decision = getDecision(context, which);
      if (!decision) throw unknownDecision();
      return decision;
    },
    method: async (context, id: string, options: GetDecisionOptions = {}) =>
      read(context, (reading) => getDecision(reading, parse(whichInput, { ...options, id }))),
  }),

  /** A page of decisions, oldest first. An agent has only its own. */
  list: operation({
    name: "list_decisions",
    summary: "List the decisions that used a record or a source, or are about a subject",
    ...FOR_AGENTS,
    input: decisionsInput,
    tool: { set: "decisions" },
    parameters: (options: ListDecisionsOptions = {}) => options,
    read: listDecisions,
  }),
};
