// What a skill's trials have proven so far.
import * as z from "zod";
import type { Transaction } from "../memory/atomic.js";
import { fold, meaningfulTerms } from "../search/terms.js";
import { annotations, describe, type Filed, filedIn } from "./collections.js";
import { footingOf } from "./evidence.js";

const atLeastOne = z.int().min(1).max(100);
export const skillPolicy = z.strictObject({ tasks: atLeastOne, verifiers: atLeastOne });

/** How many distinct tasks, and distinct verifiers, must have passed a skill. */
export type SkillPolicy = z.output<typeof skillPolicy>;

export const DEFAULT_SKILL_POLICY: Readonly<SkillPolicy> = Object.freeze({ tasks: 1, verifiers: 1 });
export const RECOMMENDED_SKILL_POLICY: Readonly<SkillPolicy> = Object.freeze({ tasks: 2, verifiers: 2 });

export const SKILLS = {
  collection: "skill",
  data: z.object({
    description: z.string().optional(),
    steps: z.array(z.string()),
    prerequisites: z.array(z.string()),
    policy: skillPolicy,
  }),
};

export const TRIALS = {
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

export const strictest = (policies: SkillPolicy[]): SkillPolicy =>
  policies.reduce((a, b) => ({ tasks: Math.max(a.tasks, b.tasks), verifiers: Math.max(a.verifiers, b.verifiers) }));

/** Another spelling of a name is not another task or verifier. */
export const nameKey = (name: string) => fold(name).trim().replace(/\s+/g, " ");

export function describeSkill({ name, description, prerequisites, steps }: Partial<Skill>): string {
  return describe({ skill: name, purpose: description, prerequisites, steps });
}

/** `floor` is the policy in force now. It can raise a skill's bar, and never lowers it. */
export function skillOf(transaction: Transaction, { record, data }: FiledSkill, floor: SkillPolicy): Skill {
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
