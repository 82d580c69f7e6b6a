import { McpServer, type StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import manifest from "../../package.json" with { type: "json" };
import { wireSchema } from "../doors/wire.js";
import { callTool, hintsOf, TOOL_OUTPUT, type Tool } from "./tool.js";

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
    server.registerTool(
      tool.name,
      {
        description: tool.description,
        inputSchema: describedOnly(tool),
        outputSchema: TOOL_OUTPUT,
        annotations: hintsOf(tool),
      },
      (input) => call(tool, input),
    );
  }
  return server;
}
