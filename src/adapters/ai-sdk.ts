// `memseal/ai-sdk`: tools for the Vercel AI SDK.
import type { Tool } from "ai";
import type { Memory } from "../memory/memory.js";
import { type ToolOptions, toolkit } from "./toolkit.js";

export { type RecordedTurn, recordTurn, type TurnOptions } from "./decisions.js";
export type { ToolOptions } from "./toolkit.js";

/** For `tools` in `generateText`, `streamText` or an agent. */
export function memoryTools(memory: Memory, options: ToolOptions): Record<string, Tool<unknown, string>> {
  const tools = toolkit(memory, options);
  return Object.fromEntries(
    tools.map(({ name, description, input, run }) => [name, { description, inputSchema: input, execute: run }]),
  );
}
