import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { name, shortText } from "../../base/fields.js";
import type { Transaction } from "../memory/atomic.js";
import { FOR_AGENTS, operation } from "../operations/declare.js";
import { describe, filedIn, lineageFields, read, scopeField, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { type Footing, footingOf, rememberOn } from "./evidence.js";

const items = (description: string) => z.array(shortText).max(100).default([]).describe(description);

const taskState = {
  goal: shortText.describe("What the task is to achieve"),
  done: items("What is finished"),
  pending: items("What remains"),
  decisions: items("What was decided, and why"),
  constraints: items("What must be respected"),
  artifacts: items("Files, branches and links"),
};

const resumeInput = z.strictObject({ task: name.describe("The task's name"), scope: scopeField });
const checkpointInput = resumeInput.extend({
  ...taskState,
  nextAction: shortText.optional().describe("The first thing to do on resuming"),
  ...lineageFields,
});

const HANDOFFS = { collection: "handoff", data: z.object({ ...taskState, next_action: z.string().optional() }) };

export interface Handoff extends z.output<z.ZodObject<typeof taskState>> {
  id: string;
  task: string;
  nextAction?: string;
  evidence: string[];
  agent?: string;
  recordedAt: string;
}

export interface Resumed {
  handoff?: Handoff;
  /** Newer handoffs that were not given, and why. Their text is never shown. */
  passedOver: { id: string; reason: Exclude<Footing, "holds"> }[];
}

export function describeHandoff(handoff: Omit<Handoff, "id" | "evidence" | "recordedAt">): string {
  const { task, goal, done, pending, decisions, constraints, artifacts, nextAction } = handoff;
  return describe({ task, goal, done, pending, decisions, constraints, artifacts, "next action": nextAction });
}

export function resume(transaction: Transaction, task: string, scope: string, servedTo?: string): Resumed {
  const passedOver: Resumed["passedOver"] = [];
  for (const { record, data } of filedIn(transaction, HANDOFFS, { scope, session: task, servedTo })) {
    const { id, derivedFrom: evidence, agent, recordedAt } = record;
    const { next_action: nextAction, ...rest } = data;
    const footing = footingOf(transaction, record);
    if (footing === "holds")
      return { handoff: { id, task, ...rest, nextAction, evidence, agent, recordedAt }, passedOver };
    passedOver.push({ id, reason: footing });
  }
  return { passedOver };
}

export const handoffOperations = {
  /** Saves where a task stands, for whoever takes it up next. */
  checkpoint: operation({
    name: "checkpoint_task",
    summary: "Save where a task stands, for whoever takes it up next",
    ...FOR_AGENTS,
    effect: "write",
    input: checkpointInput,
    tool: {
      set: "workflows",
      name: "memory_checkpoint",
      description:
        "Before you stop or hand a task on, save where it stands. Give as `evidence` the ids of the records that the " +
        "plan rests on, so that it is withdrawn if one of them is corrected.",
    },
    parameters: (task: string, state: Omit<z.input<typeof checkpointInput>, "task">) => ({ ...state, task }),
    run({ memory }: WorkflowContext, input) {
      const { task: session, evidence, subject, source, scope: asked, nextAction, ...rest } = input;
      const scope = scopeIn(memory, asked);
      const text = describeHandoff(input);
      return memory.atomically((transaction) => {
        const [newest] = filedIn(transaction, HANDOFFS, { scope, session });
        const last = newest?.record;
        // `after` makes a return to an earlier state a new handoff. Only a repeat of the newest is a duplicate.
        const lastLineage = [last?.subject, last?.source, new Set(last?.derivedFrom)];
        const isRepeat = last?.text === text && isDeepStrictEqual(lastLineage, [subject, source, new Set(evidence)]);
        return rememberOn(transaction, { ...input, scope }, text, {
          collection: HANDOFFS.collection,
          kind: "state",
          session,
          meta: { ...rest, next_action: nextAction, after: isRepeat ? last.meta.after : last?.id },
        });
      });
    },
  }),

  /** The newest handoff whose evidence still holds. */
  resume: operation({
    name: "resume_task",
    summary: "Give a task's newest handoff whose evidence still holds",
    ...FOR_AGENTS,
    effect: "read",
    input: resumeInput,
    tool: {
      set: "workflows",
      name: "memory_resume",
      description: "When you take a task up, get its newest handoff whose evidence still holds.",
    },
    parameters: (task: string, options: { scope?: string } = {}) => ({ ...options, task }),
    run: ({ memory }: WorkflowContext, { task, scope }) =>
      read(memory, (transaction) => resume(transaction, task, scopeIn(memory, scope))),
  }),
};
