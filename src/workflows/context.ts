import type { Memory } from "../memory/memory.js";
import type { SkillPolicy } from "./skill-state.js";

/** What every operation of the workflows works on. */
export interface WorkflowContext {
  memory: Memory;
  /** The least that a skill must pass. */
  floor: SkillPolicy;
}
