import * as z from "zod";
import type { Memory } from "../memory/memory.js";

/** What every operation of the workflows works on. */
export interface WorkflowContext {
  memory: Memory;
  /** The least that a skill must pass. */
  floor: SkillPolicy;
}

const atLeastOne = z.int().min(1).max(100);
export const skillPolicy = z.strictObject({ tasks: atLeastOne, verifiers: atLeastOne });

/** How many distinct tasks, and distinct verifiers, must have passed a skill. */
export type SkillPolicy = z.output<typeof skillPolicy>;

export const DEFAULT_SKILL_POLICY: Readonly<SkillPolicy> = Object.freeze({ tasks: 1, verifiers: 1 });
export const RECOMMENDED_SKILL_POLICY: Readonly<SkillPolicy> = Object.freeze({ tasks: 2, verifiers: 2 });
