import type { CallToolResult } from "@modelcontextprotocol/server";
import { z } from "zod";
import { MemsealError } from "../../keys/error.js";
import { fence } from "../guard/fence.js";

/** What a tool does to the store. It sets the tool's hints, and decides which switches let it be served. */
export type Effect = "reads" | "writes" | "destroys";

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  /** Plain and flat: strings, numbers, booleans and lists of those, which every client can show and fill in. */
  input: Input;
  effect: Effect;
  /** Whether a repeat with the same arguments changes nothing more. Reading always is. */
  idempotent?: boolean;
  /** Returns a JSON value with snake_case keys. All of it is fenced. */
  run(input: z.output<Input>): Promise<unknown>;
  /** The server's own words on a result. They stand outside the fence, so they must quote no stored text. */
  remark?(result: unknown): string | undefined;
}

export const defineTool = <Input extends z.ZodObject>(tool: Tool<Input>): Tool => tool;

export const hintsOf = ({ effect, idempotent = false }: Tool) => ({
  readOnlyHint: effect === "reads",
  destructiveHint: effect === "destroys",
  idempotentHint: effect === "reads" || idempotent,
  openWorldHint: false,
});

// Clients hand structured content to the model too, so only values that cannot carry a sentence stay unfenced.
const word = z.string().regex(/^[a-z_]{1,24}$/);
const UNFENCED = z.object({
  id: z
    .string()
    .regex(/^[0-9a-f]{32}$/)
    .optional()
    .describe("The record that the call made or concerned."),
  outcome: word.optional().describe("What became of a write."),
  status: word.optional().describe("The record's status."),
});

export const TOOL_OUTPUT = UNFENCED.extend({
  message: z.string().optional().describe("A remark from the server."),
  data: z.string().describe("The whole result, as one line of JSON between the fence's markers."),
});

const textOf = (text: string) => [{ type: "text" as const, text }];

export async function callTool(tool: Tool, input: Record<string, unknown>): Promise<CallToolResult> {
  try {
    const result = await tool.run(input);
    const message = tool.remark?.(result);
    const data = fence(JSON.stringify(result ?? null));
    return {
      content: textOf(message ? `${message}\n${data}` : data),
      structuredContent: { ...UNFENCED.safeParse(result).data, ...(message && { message }), data },
    };
  } catch (error) {
    if (error instanceof MemsealError) return { isError: true, content: textOf(`${error.code}: ${error.message}`) };
    // An unplanned error may quote anything, so its words go to the owner's log and not to the model.
    console.error(error);
    return { isError: true, content: textOf("internal_error: The call failed. The server's log has the cause.") };
  }
}
