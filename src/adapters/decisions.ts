// Logs what the adapters serve. Each search is a decision, logged before the model has it, and a turn gathers its searches.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { name } from "../../base/fields.js";
import { withoutUndefined } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import type { Memory } from "../memory/memory.js";
import { type Decision, decisionId } from "../records/decisions/decision.js";
import { recordInput } from "../records/decisions/record.js";

export interface DecisionOption {
  /** Logs each search as a decision, also outside `recordTurn`. */
  decisions?: boolean;
}

export const decisionOption = { decisions: z.boolean().optional() };

const turnInput = recordInput.pick({ scope: true, model: true, input: true, alsoAbout: true }).extend({
  user: name,
  decision: decisionId.optional(),
});

export interface TurnOptions extends z.input<typeof turnInput> {}

export interface RecordedTurn {
  output: string;
  /** Undefined if a record that it was served, or its user, was forgotten while it ran. Its searches stay logged. */
  decision: Decision | undefined;
}

/** It follows the turn's own calls, so that turns which run side by side over one adapter stay apart. */
const running = new AsyncLocalStorage<{ memory: Memory; searches: Decision[] }>();

const sees = ({ verifierKey, caller }: Memory, other: Memory) =>
  verifierKey === other.verifierKey &&
  (["scope", "agent"] as const).every((limit) => caller[limit] === undefined || caller[limit] === other.caller[limit]);

/** Call before the records are handed on. It throws if they cannot be logged. */
export async function logSearch(
  memory: Memory,
  isAsked: boolean | undefined,
  subject: string | undefined,
  used: string[],
) {
  const turn = running.getStore();
  if (!turn && !isAsked) return;
  if (turn && !sees(turn.memory, memory))
    throw badInput("Give `recordTurn` the memory that its adapters have, or one that is bound to less.");
  const search = await memory.decisions.record(`search-${randomUUID()}`, withoutUndefined({ subject, used }));
  turn?.searches.push(search);
}

const wasForgotten = (error: unknown) =>
  error instanceof MemsealError && ["record_not_found", "decision_not_found"].includes(error.code);

/** Runs one turn, which gives the model's answer. Logs all that the adapters served in it as one decision, with its reply. */
export async function recordTurn(
  memory: Memory,
  options: TurnOptions,
  run: () => Promise<string>,
): Promise<RecordedTurn> {
  const { decision: id = `turn-${randomUUID()}`, user: subject, ...given } = parse(turnInput, options);
  const searches: Decision[] = [];
  const output = await running.run({ memory, searches }, run);
  if (typeof output !== "string") throw badInput("A turn must give the model's answer, as text.");
  const [first] = searches;
  const served = first ? { scope: first.scope, searches: searches.map(({ record }) => record) } : { used: [] };
  const decision = await memory.decisions.record(id, { ...served, ...given, subject, output }).catch((error) => {
    if (wasForgotten(error)) return undefined;
    throw error;
  });
  return { output, decision };
}
