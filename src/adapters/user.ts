// Whose memory an adapter works on, and in which role.
import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import { name } from "../../base/fields.js";
import type { Memory } from "../memory/memory.js";
import { DEFAULT_SCOPE } from "../records/model.js";
import { type DecisionOption, decisionOption } from "./decisions.js";

export interface UserOptions extends DecisionOption {
  /** The framework's user. It is the subject of all that is written, and of all that can be read. */
  user: string;
  /** The name on the model's writes (default: the agent that the memory is bound to, or `agent`). */
  agent?: string;
}

export const userInput = z.strictObject({ user: name, agent: name.optional(), ...decisionOption });

/** Enough for any question. A pasted document must not make the search fail. */
const MAX_QUERY_LENGTH = 10_000;

export const queryFrom = (words: string) => words.slice(0, MAX_QUERY_LENGTH);

/** Keeps a memory to one scope, since a list would otherwise read them all. */
export const inOneScope = (memory: Memory) => memory.as({ scope: memory.caller.scope ?? DEFAULT_SCOPE });

export const asAgent = (memory: Memory, agent = memory.caller.agent ?? "agent") => memory.as({ agent });

export function requireOwner(memory: Memory, adapter: string): Memory {
  if (memory.caller.agent === undefined) return memory;
  throw new MemsealError("owner_only", `${adapter} needs the owner's memory, not one that is bound to an agent.`);
}
