import { McpServer } from "@modelcontextprotocol/server";
import manifest from "../../package.json" with { type: "json" };
import { callTool, hintsOf, TOOL_OUTPUT, type Tool } from "./tool.js";

/** What one MCP server offers, over either transport. */
export interface Toolbox {
  name: string;
  /** Tells the model when to use the tools. */
  instructions: string;
  tools: Tool[];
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
        // A misspelt argument is an error: dropping it could widen a search or a write.
        inputSchema: tool.input.strict(),
        outputSchema: TOOL_OUTPUT,
        annotations: hintsOf(tool),
      },
      (input) => call(tool, input),
    );
  }
  return server;
}
