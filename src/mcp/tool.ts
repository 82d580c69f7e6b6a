import { type CallToolResult, McpServer, type StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { id } from "../../base/fields.js";
import manifest from "../../package.json" with { type: "json" };
import { asArgument, parseWire, toWire, wireSchema } from "../doors/wire.js";
import { enclose } from "../guard/fence.js";
import { logError } from "../guard/printable.js";
import { redactSecrets } from "../guard/secrets.js";
import type { Effect } from "../operations/declare.js";

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  /** Plain and flat: strings, numbers, booleans and lists of those, which every client can show and fill in. */
  input: Input;
  effect: Effect;
  /** Whether a repeat with the same arguments changes nothing more. Reading always is. */
  idempotent?: boolean;
  /** Returns a JSON value, all of which is fenced. Names here and in `input` reach the client in snake_case. */
  run(input: z.output<Input>): Promise<unknown>;
  /** The server's own words on a result. They stand outside the fence, so they must quote no stored text. */
  remark?(result: unknown): string | undefined;
}

const hintsOf = ({ effect, idempotent = false }: Tool) => ({
  readOnlyHint: effect === "read",
  destructiveHint: effect === "destructive",
  idempotentHint: effect === "read" || idempotent,
  openWorldHint: false,
});

// Clients hand structured content to the model too, so only values that cannot carry a sentence stay unfenced.
const word = z.string().regex(/^[a-z_]{1,24}$/);
const UNFENCED = z.object({
  id: id.optional().describe("The record that the call made or concerned."),
  outcome: word.optional().describe("What became of a write."),
  status: word.optional().describe("The record's status."),
});

const TOOL_OUTPUT = UNFENCED.extend({
  message: z.string().optional().describe("A remark from the server."),
  data: z.string().describe("The whole result, as one line of JSON between the fence's markers."),
});

// A result is sent twice over and escaped again, and the official clients hang up on a message past 10 MB.
const MAX_RESULT_BYTES = 2_000_000;

const textOf = (text: string) => [{ type: "text" as const, text }];

export async function callTool(tool: Tool, input: unknown): Promise<CallToolResult> {
  try {
    // A misspelt argument is an error: dropping it could widen a search or a write.
    const result = await tool.run(parseWire(tool.input.strict(), input));
    const message = tool.remark?.(result);
    const json = JSON.stringify(toWire(result) ?? null);
    if (Buffer.byteLength(json) > MAX_RESULT_BYTES)
      throw badInput("The result is over 2 MB. Ask for less.", "too_large");
    const data = enclose(json);
    return {
      content: textOf(message ? `${message}\n${data}` : data),
      structuredContent: { ...UNFENCED.safeParse(result).data, ...(message && { message }), data },
    };
  } catch (error) {
    if (error instanceof MemsealError)
      return { isError: true, content: textOf(`${error.code}: ${redactSecrets(error.messageWith(asArgument)).text}`) };
    // An unplanned error may quote anything, so its words go to the owner's log and not to the model.
    logError(error);
    return { isError: true, content: textOf("internal_error: The call failed. The server's log has the cause.") };
  }
}

/** What one MCP server offers, over either transport. */
export interface Toolbox {
  name: string;
  /** Tells the model when to use the tools. */
  instructions: string;
  tools: Tool[];
}

/** `callTool` checks the arguments, so that a bad one gets the same one-line error and code as at every other door. */
function describedOnly({ input }: Tool): StandardSchemaWithJSON {
  const describe = () => wireSchema(input.strict());
  const jsonSchema = { input: describe, output: describe };
  return { "~standard": { version: 1, vendor: "memseal", validate: (value) => ({ value }), jsonSchema } };
}

export function createServer({ name, instructions, tools }: Toolbox, call = callTool): McpServer {
  const server = new McpServer(
    { name, version: manifest.version },
    { instructions, capabilities: { tools: { listChanged: false } } },
  );
  for (const tool of tools) {
    const schemas = { inputSchema: describedOnly(tool), outputSchema: TOOL_OUTPUT };
    const offer = { description: tool.description, ...schemas, annotations: hintsOf(tool) };
    server.registerTool(tool.name, offer, (input) => call(tool, input));
  }
  return server;
}
