import * as z from "zod";
import { parse } from "../../base/parse.js";
import type { Memory } from "../memory/memory.js";
import { type Methods, methodsOf } from "../operations/methods.js";
import { type SkillPolicy, skillPolicy } from "./context.js";
import { workflowEntrance, workflowOperations } from "./operations.js";
import { Stage } from "./stage.js";

export type { Binding } from "./bindings.js";
export { RECOMMENDED_SKILL_POLICY, type SkillPolicy } from "./context.js";
export type { Relation, Walk } from "./entities.js";
export type { Probe, Probed } from "./freshness.js";
export type { Handoff, Resumed } from "./handoffs.js";
export type { Job } from "./job-state.js";
export type { JobHandler } from "./jobs.js";
export type { FieldType, FieldValue, Profile, ProfileField } from "./profiles.js";
export type { Skill } from "./skills.js";
export type { Stage } from "./stage.js";
export type { Logged, Prepared, Turn } from "./turns.js";
export type { CheckResult, Freshness } from "./watches.js";

export interface WorkflowOptions {
  /** The least that a skill must pass. It is stored with each skill and trial, so a weaker one later lowers nothing. */
  skillPolicy?: SkillPolicy;
}

export interface Workflows extends Methods<typeof workflowOperations> {
  stage(): Stage;
}

const optionsInput = z.strictObject({ skillPolicy: skillPolicy.optional() });

/** Workflows over a memory, within its scope and role. They keep no state outside it, and need no closing. */
export function workflows(memory: Memory, options: WorkflowOptions = {}): Workflows {
  const enter = workflowEntrance(memory, parse(optionsInput, options).skillPolicy);
  return { ...methodsOf(workflowOperations, enter), stage: () => new Stage(memory) };
}
