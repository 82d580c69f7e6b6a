import type * as z from "zod";
import type { Memory } from "../memory/memory.js";

export type Role = "owner" | "agent" | "auditor";

/** One thing that can be asked of a memory through a door. Names in `input` and in the result are camelCase. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Result = unknown, Name extends string = string> {
  /** In snake_case. */
  name: Name;
  summary: string;
  /** Who may call it besides the owner. The facade enforces an agent's limits again. */
  roles: Exclude<Role, "owner">[];
  /** `destructive` is a write that cannot be taken back. */
  effect: "read" | "write" | "destructive";
  input: Input;
  run(memory: Memory, input: z.output<Input>): Promise<Result>;
}

export const operation = <Input extends z.ZodObject, Result, Name extends string>(
  definition: Operation<Input, Result, Name>,
) => definition;
