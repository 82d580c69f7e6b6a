// `memseal/tools`: tool definitions for the OpenAI and Anthropic APIs, which need no package of theirs.
import { attempt } from "../../base/attempt.js";
import type { Memory } from "../memory/memory.js";
import { type ObjectSchema, schemaOf, type ToolOptions, toolkit } from "./toolkit.js";

export { type RecordedTurn, recordTurn, type TurnOptions } from "./decisions.js";
export type { ToolOptions } from "./toolkit.js";

interface FunctionDefinition {
  name: string;
  description: string;
  parameters: ObjectSchema;
  strict: true;
}

export interface MemoryTools {
  /** For `tools` in OpenAI's Chat Completions API. */
  openaiChat: { type: "function"; function: FunctionDefinition }[];
  /** For `tools` in OpenAI's Responses API. */
  openaiResponses: ({ type: "function" } & FunctionDefinition)[];
  /** For `tools` in Anthropic's Messages API. */
  anthropic: { name: string; description: string; input_schema: ObjectSchema }[];
  /** Runs a model's call, whose input is an object or JSON text, and gives the text to send back. */
  call(name: string, input: unknown): Promise<string>;
}

export function memoryTools(memory: Memory, options: ToolOptions): MemoryTools {
  const tools = toolkit(memory, options);
  const functions = tools.map((tool): FunctionDefinition => {
    return { name: tool.name, description: tool.description, parameters: schemaOf(tool), strict: true };
  });
  return {
    openaiChat: functions.map((definition) => ({ type: "function", function: definition })),
    openaiResponses: functions.map((definition) => ({ type: "function", ...definition })),
    anthropic: functions.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
    async call(name, input) {
      const tool = tools.find((each) => each.name === name);
      if (!tool) return `no_such_tool: The memory's tools are ${tools.map((each) => each.name).join(", ")}.`;
      if (typeof input !== "string") return tool.run(input);
      const given: unknown = attempt(() => JSON.parse(input));
      if (given === undefined) return "invalid_json: The arguments are not JSON.";
      return tool.run(given);
    },
  };
}
