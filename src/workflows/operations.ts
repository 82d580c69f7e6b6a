// Each workflow declares its operations in its own file. Those that span several are here.
import * as z from "zod";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import type { Memory } from "../memory/memory.js";
import { requireAccess } from "../operations/access.js";
import { doorsOnly, FOR_AGENTS, operation } from "../operations/declare.js";
import type { Entrance } from "../operations/methods.js";
import { idInput, reasonField } from "../records/list.js";
import { bindingOperations } from "./bindings.js";
import { DEFAULT_SKILL_POLICY, type WorkflowContext } from "./context.js";
import { entityOperations } from "./entities.js";
import { freshnessOperations } from "./freshness.js";
import { handoffOperations } from "./handoffs.js";
import { jobOperations } from "./jobs.js";
import { profileOperations } from "./profiles.js";
import { skillOperations } from "./skills.js";
import { turnOperations } from "./turns.js";

const { propose, find, list } = skillOperations;
const { get, set } = profileOperations;

const sharedOperations = {
  // One tool for a model. Reporting a trial is not among its actions.
  skill: doorsOnly({
    summary: "Find proven skills, list candidates, or propose one",
    ...FOR_AGENTS,
    effect: "write",
    input: z.strictObject({
      action: z.enum(["find", "list", "propose"]).describe("What to do"),
      query: find.input.shape.query,
      ...propose.input.omit({ policy: true }).partial().shape,
      subject: propose.input.shape.subject,
    }),
    tool: {
      set: "workflows",
      description:
        "Reusable procedures. `find` gives those that have passed their trials, for a `query`. `propose` adds a " +
        "candidate with a `name`, `steps` and `evidence`; only the owner can report its trials. `list` shows how each stands.",
    },
    async run(context: WorkflowContext, { action, query, ...given }) {
      const { name, scope } = given;
      if (action === "propose") return propose.run(context, parse(propose.input, given));
      return action === "find"
        ? find.run(context, { query: query ?? name, scope })
        : list.run(context, { name, scope });
    },
  }),

  profile: doorsOnly({
    summary: "Read a subject's profile or, given a field, claim a value for it",
    ...FOR_AGENTS,
    effect: "write",
    input: set.input.partial({ field: true, evidence: true }).extend({
      scope: get.input.shape.scope,
      value: shortText.optional().describe('Its value: text or, for a field of another type, JSON such as 5 or ["a"]'),
    }),
    tool: {
      set: "workflows",
      description:
        "Read a subject's profile: each field is known with its sources, unknown or in conflict. To claim a value, " +
        "give `field`, `value` and `evidence`; the claim waits for the owner's approval.",
    },
    async run(context: WorkflowContext, input) {
      const { field, value, subject, scope } = input;
      const isRead = field === undefined && value === undefined;
      return isRead ? get.run(context, { subject, scope }) : set.run(context, parse(set.input, input));
    },
  }),

  /** Withdraws a handoff, skill, profile claim or relation, and all that rests on it. It stays as history. */
  retire: operation({
    summary: "Withdraw a handoff, skill, profile claim or relation, and all that rests on it",
    access: "owner",
    effect: "write",
    input: idInput.extend({ reason: reasonField }),
    parameters: (id: string, reason?: string) => ({ id, reason }),
    run: ({ memory }: WorkflowContext, { id, reason }) =>
      memory.atomically((transaction) => ({ invalidated: transaction.invalidate(id, reason) })),
  }),
};

// Spelt out, since the published declarations would copy an inferred spread without the comments that editors show.
type WorkflowOperations = typeof handoffOperations &
  typeof bindingOperations &
  typeof turnOperations &
  typeof sharedOperations & {
    skills: typeof skillOperations;
    profiles: typeof profileOperations;
    freshness: typeof freshnessOperations;
    jobs: typeof jobOperations;
    entities: typeof entityOperations;
  };

export const workflowOperations: WorkflowOperations = {
  ...handoffOperations,
  ...bindingOperations,
  ...turnOperations,
  ...sharedOperations,
  skills: skillOperations,
  profiles: profileOperations,
  freshness: freshnessOperations,
  jobs: jobOperations,
  entities: entityOperations,
};

export function workflowEntrance(memory: Memory, floor = DEFAULT_SKILL_POLICY): Entrance<WorkflowContext> {
  return (access, method) => {
    requireAccess(access, method, memory.caller);
    return { memory, floor };
  };
}
