import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { anyId, name, shortText, text } from "../../base/fields.js";
import type { Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import { FOR_AGENTS, operation } from "../operations/declare.js";
import { fold, meaningfulTerms } from "../search/terms.js";
import type { Filed } from "./collections.js";
import { annotations, describe, filedAs, filedIn, lineageFields, read, scopeField, scopeIn } from "./collections.js";
import { type SkillPolicy, skillPolicy, type WorkflowContext } from "./context.js";
import { footingOf, rememberOn, requireEvidence } from "./evidence.js";

const SKILLS = {
  collection: "skill",
  data: z.object({
    description: z.string().optional(),
    steps: z.array(z.string()),
    prerequisites: z.array(z.string()),
    policy: skillPolicy,
  }),
};

const TRIALS = {
  collection: "skill_trial",
  ownerOnly: true,
  /** Each repeats the policy, so that the bar does not rest on the word of the agent that proposed the skill. */
  data: z.object({ task: z.string(), verifier: z.string(), passed: z.boolean(), policy: skillPolicy }),
};

export type FiledSkill = Filed<z.output<typeof SKILLS.data>>;

export interface Skill {
  id: string;
  name: string;
  status: "held" | "candidate" | "proven" | "stale" | "retired";
  policy: SkillPolicy;
  /** The distinct tasks and verifiers that have passed it. */
  passed: SkillPolicy;
  evidence: string[];
  /** An agent is shown these three only while the skill is proven. */
  description?: string;
  prerequisites?: string[];
  steps?: string[];
}

const strictest = (policies: SkillPolicy[]): SkillPolicy =>
  policies.reduce((a, b) => ({ tasks: Math.max(a.tasks, b.tasks), verifiers: Math.max(a.verifiers, b.verifiers) }));

/** Another spelling of a name is not another task or verifier. */
const nameKey = (name: string) => fold(name).trim().replace(/\s+/g, " ");

export function describeSkill({ name, description, prerequisites, steps }: Partial<Skill>): string {
  return describe({ skill: name, purpose: description, prerequisites, steps });
}

/** `floor` is the policy in force now. It can raise a skill's bar, and never lowers it. */
function skillOf(transaction: Transaction, { record, data }: FiledSkill, floor: SkillPolicy): Skill {
  const trials = [...annotations(transaction, TRIALS, record)];
  const policy = strictest([floor, data.policy, ...trials.map((trial) => trial.data.policy)]);
  const passes = trials.filter((trial) => trial.data.passed && footingOf(transaction, trial.record) !== "retired");
  const distinct = (field: "task" | "verifier") => new Set(passes.map((pass) => nameKey(pass.data[field]))).size;
  const passed = { tasks: distinct("task"), verifiers: distinct("verifier") };
  const isProven = passed.tasks >= policy.tasks && passed.verifiers >= policy.verifiers;
  const footing = footingOf(transaction, record);
  const byTrials = isProven ? "proven" : "candidate";
  const status = footing === "holds" ? byTrials : footing;
  return { id: record.id, name: record.session ?? "", status, evidence: record.derivedFrom, ...data, policy, passed };
}

/** The newest proven skill of each name. With a query, those that share its words, the most first. */
export function provenSkills(
  transaction: Transaction,
  scope: string,
  floor: SkillPolicy,
  query?: string,
  servedTo?: string,
): Skill[] {
  const byName = new Map<string | undefined, Skill>();
  for (const filed of filedIn(transaction, SKILLS, { scope, servedTo })) {
    if (filed.record.status !== "active" || byName.has(filed.record.session)) continue;
    const skill = skillOf(transaction, filed, floor);
    if (skill.status === "proven") byName.set(filed.record.session, skill);
  }
  if (query === undefined) return [...byName.values()];
  const wanted = new Set(meaningfulTerms(query));
  return Array.from(byName.values(), (skill) => {
    const terms = new Set(meaningfulTerms([skill.name, skill.description, skill.steps].flat().join("\n")));
    return { skill, shared: [...terms].filter((term) => wanted.has(term)).length };
  })
    .filter(({ shared }) => shared > 0)
    .sort((a, b) => b.shared - a.shared)
    .map(({ skill }) => skill);
}

const proposeInput = z.strictObject({
  name: name.describe("The skill's name"),
  steps: z.array(shortText).min(1).max(100).describe("What to do, in order"),
  description: shortText.optional().describe("What it is for"),
  prerequisites: z.array(shortText).max(100).default([]).describe("What must be true first"),
  policy: skillPolicy
    .optional()
    .describe('Passes needed, such as {"tasks":2,"verifiers":2}; it can only raise the bar'),
  ...lineageFields,
});

const trialInput = z.strictObject({
  id: anyId.describe("The skill's id"),
  outcome: z.enum(["passed", "failed"]).describe("How it went; a failure retires the skill"),
  task: name.describe("The task that it was tried on"),
  verifier: name.describe("Who or what judged the result"),
  note: shortText.optional().describe("What was seen"),
  evidence: lineageFields.evidence,
  subject: lineageFields.subject,
});

const findInput = z.strictObject({
  query: text.optional().describe("Only skills that share words with this"),
  scope: scopeField,
});
const listInput = z.strictObject({ name: name.optional().describe("Only skills of this name"), scope: scopeField });

function requireSkill(transaction: Transaction, id: string): FiledSkill {
  const skill = filedAs(SKILLS, transaction.get(id));
  if (skill) return skill;
  const quoted = JSON.stringify(id.slice(0, 64));
  throw badInput(`There is no skill ${quoted}. It may have been forgotten.`, "skill_not_found");
}

function recordTrial(transaction: Transaction, trial: z.output<typeof trialInput>, floor: SkillPolicy): Skill {
  const { id, outcome, task, verifier, note, evidence, subject } = trial;
  const filed = requireSkill(transaction, id);
  const { status, policy } = skillOf(transaction, filed, floor);
  const { agent, scope } = filed.record;
  const passed = outcome === "passed";
  if (status === "held" || status === "retired") {
    throw new MemsealError(`skill_${status}`, `Skill ${id} is ${status}, so it cannot be tried.`);
  }
  if (passed && agent !== undefined && nameKey(agent) === nameKey(verifier)) {
    throw new MemsealError("own_trial", "The agent that proposed a skill cannot be its verifier.");
  }
  transaction.annotate(id, describe({ "trial of": id, task, verifier, outcome, note }), {
    collection: TRIALS.collection,
    kind: "fact",
    session: id,
    subject,
    derivedFrom: requireEvidence(transaction, evidence, scope),
    meta: { task, verifier, passed, policy },
  });
  // Marked on the skill itself, so that forgetting the trial does not bring it back.
  if (!passed) transaction.invalidate(id, "It failed a trial.");
  return skillOf(transaction, requireSkill(transaction, id), floor);
}

/** An agent sees the steps only of a skill that is proven. */
function shownTo({ caller }: Memory, skill: Skill): Skill {
  const { description: _, prerequisites: __, steps: ___, ...outline } = skill;
  return caller.agent === undefined || skill.status === "proven" ? skill : outline;
}

/** Steps are text for a model or a person. Nothing here runs them. */
export const skillOperations = {
  /** Adds a candidate. It takes the strictest of its own policy, the one in force and those of its namesakes. */
  propose: operation({
    name: "propose_skill",
    summary: "Add a candidate skill, which stays out of context until it passes its trials",
    ...FOR_AGENTS,
    effect: "write",
    input: proposeInput,
    parameters: (skill: z.input<typeof proposeInput>) => skill,
    run({ memory, floor }: WorkflowContext, input) {
      const { name: session, description, steps, prerequisites } = input;
      const scope = scopeIn(memory, input.scope);
      return memory.atomically((transaction) => {
        const namesakes = [...filedIn(transaction, SKILLS, { scope, session })];
        const earlier = namesakes.map((namesake) => skillOf(transaction, namesake, floor).policy);
        return rememberOn(transaction, { ...input, scope }, describeSkill(input), {
          collection: SKILLS.collection,
          kind: "procedure",
          session,
          meta: { description, steps, prerequisites, policy: strictest([floor, input.policy ?? floor, ...earlier]) },
        });
      });
    },
  }),

  /** The skills that may enter a model's context. */
  find: operation({
    name: "find_skills",
    summary: "Give the skills that have passed their trials and whose evidence still holds",
    ...FOR_AGENTS,
    effect: "read",
    input: findInput,
    tool: { set: "workflows", name: "memory_skill" },
    run: ({ memory, floor }: WorkflowContext, { query, scope }) =>
      read(memory, (transaction) => provenSkills(transaction, scopeIn(memory, scope), floor, query)),
  }),

  /** Skills of every status, newest first. */
  list: operation({
    name: "list_skills",
    summary: "List skills of every status, with their trials so far",
    ...FOR_AGENTS,
    effect: "read",
    input: listInput,
    run: ({ memory, floor }: WorkflowContext, { name: session, scope }) =>
      read(memory, (transaction) =>
        Array.from(filedIn(transaction, SKILLS, { scope: scopeIn(memory, scope), session }), (filed) =>
          shownTo(memory, skillOf(transaction, filed, floor)),
        ),
      ),
  }),

  trial: operation({
    name: "report_trial",
    summary: "Record how a skill did on a task",
    access: "owner",
    effect: "write",
    input: trialInput,
    parameters: (id: string, result: Omit<z.input<typeof trialInput>, "id">) => ({ ...result, id }),
    run: ({ memory, floor }: WorkflowContext, trial) =>
      memory.atomically((transaction) => recordTrial(transaction, trial, floor)),
  }),
};
