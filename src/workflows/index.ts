import * as z from "zod";
import { anyId } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { forOwner } from "../memory/access.js";
import type { Memory } from "../memory/memory.js";
import { bindingMethods } from "./bindings.js";
import { entityGroup } from "./entities.js";
import { freshnessGroup } from "./freshness.js";
import { handoffMethods } from "./handoffs.js";
import { jobGroup } from "./jobs.js";
import { profileGroup } from "./profiles.js";
import { DEFAULT_SKILL_POLICY, type SkillPolicy, skillPolicy } from "./skill-state.js";
import { skillGroup } from "./skills.js";
import { Stage } from "./stage.js";
import { turnMethods } from "./turns.js";

export type { Binding } from "./bindings.js";
export type { Relation, Walk } from "./entities.js";
export type { Probe, Probed } from "./freshness.js";
export type { Handoff, Resumed } from "./handoffs.js";
export type { Job } from "./job-state.js";
export type { JobHandler } from "./jobs.js";
export type { Prepared } from "./prepare.js";
export type { FieldType, FieldValue, Profile, ProfileField } from "./profiles.js";
export { RECOMMENDED_SKILL_POLICY, type Skill, type SkillPolicy } from "./skill-state.js";
export type { Stage } from "./stage.js";
export type { Logged, Turn } from "./turns.js";
export type { CheckResult, Freshness } from "./watches.js";

export interface WorkflowOptions {
  /** The least that a skill must pass. It is stored with each skill and trial, so a weaker one later lowers nothing. */
  skillPolicy?: SkillPolicy;
}

const optionsInput = z.strictObject({ skillPolicy: skillPolicy.default(DEFAULT_SKILL_POLICY) });

/** Workflows over a memory, within its scope and role. They keep no state outside it, and need no closing. */
export function workflows(memory: Memory, options: WorkflowOptions = {}) {
  const { skillPolicy: floor } = parse(optionsInput, options);
  return {
    ...handoffMethods(memory),
    ...bindingMethods(memory),
    ...turnMethods(memory, floor),
    skills: skillGroup(memory, floor),
    profiles: profileGroup(memory),
    freshness: freshnessGroup(memory),
    jobs: jobGroup(memory),
    entities: entityGroup(memory),
    stage: () => new Stage(memory),
    ...forOwner(memory, {
      /** Withdraws a handoff, skill, profile claim or relation, and all that rests on it. It stays as history. */
      async retire(id: string, reason?: string): Promise<{ invalidated: string[] }> {
        parse(anyId, id, "id");
        return memory.atomically((transaction) => ({ invalidated: transaction.invalidate(id, reason) }));
      },
    }),
  };
}

export type Workflows = ReturnType<typeof workflows>;
