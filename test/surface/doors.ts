// The commands, routes and tools, read from the programs that serve them.
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport } from "@modelcontextprotocol/server";
import { memoryTools } from "../../src/adapters/tools.js";
import { buildProgram } from "../../src/cli/program.js";
import { apiRoutes } from "../../src/http/api.js";
import { openApiDocument } from "../../src/http/openapi.js";
import { memoryToolbox } from "../../src/mcp/memory-tools.js";
import { notesToolbox } from "../../src/mcp/notes-tools.js";
import { createServer } from "../../src/mcp/tool.js";
import { openNotes } from "../../src/notes/index.js";
import { TOOL_SETS } from "../../src/operations/declare.js";
import { FLAGS as VERIFIER_FLAGS } from "../../verify/ui/command.js";
import { tempDir } from "../support/files.js";
import { requires, words } from "./listing.js";

function commandLines(command, prefix = "") {
  const path = prefix + command.name();
  const usage = command.registeredArguments.map((argument) => {
    const label = argument.name() + (argument.variadic ? "..." : "");
    return argument.required ? `<${label}>` : `[${label}]`;
  });
  const mandatory = command.options.filter((option) => option.mandatory).map((option) => option.long);
  return [
    [path, ...usage, ...mandatory.map((flag) => `(needs ${flag})`)].join(" "),
    ...command.aliases().map((alias) => `${prefix}${alias} = ${path}`),
    ...command.options.map(({ flags, argChoices }) => `${path} ${flags}${argChoices ? `: ${words(argChoices)}` : ""}`),
    ...command.commands.flatMap((subcommand) => commandLines(subcommand, `${path} `)),
  ];
}

export const listCommands = () => [
  ...commandLines(buildProgram()),
  ...Object.entries(VERIFIER_FLAGS).map(
    ([name, { type }]) => `l3-verify --${name}${type === "string" ? " <text>" : ""}`,
  ),
];

/** Gives the type of a JSON Schema, and adds a line to `lines` for each field in it. */
function typeOf(schema, path, lines) {
  const { anyOf = schema.oneOf, properties, required = [], items, additionalProperties: values } = schema;
  if (anyOf) return [...new Set(anyOf.map((option) => typeOf(option, path, lines)))].sort().join(" | ");
  if (schema.enum || "const" in schema) return words(schema.enum ?? [schema.const]);
  if (items) return `Array<${typeOf(items, path, lines)}>`;
  if (!properties)
    return values instanceof Object ? `Record<${typeOf(values, path, lines)}>` : String(schema.type ?? "any");
  for (const [name, field] of Object.entries(properties)) {
    lines.push(`${path} .${name}: ${typeOf(field, `${path} .${name}`, lines)}`);
  }
  lines.push(requires(path, required));
  return "{…}";
}

function schemaLines(path, schema) {
  const lines = [];
  typeOf(schema, path, lines);
  return lines;
}

export function listRoutes(memory) {
  const served = apiRoutes(memory, []).routes.filter(({ method }) => method !== "ALL");
  const described = Object.entries(openApiDocument().paths).flatMap(([path, { get, post }]) => {
    if (get) return `GET ${path}`;
    const { schema } = post.requestBody.content["application/json"];
    return [`POST ${path} (${post["x-effect"]}) for ${words(post["x-roles"])}`, ...schemaLines(`POST ${path}`, schema)];
  });
  return [...served.map(({ method, path }) => `${method} ${path}`), ...described];
}

async function toolsOf(toolbox) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "surface", version: "1" });
  await Promise.all([createServer(toolbox).connect(ours), client.connect(theirs)]);
  const { tools } = await client.listTools();
  await client.close();
  return tools;
}

export async function listTools(memory) {
  const served = (binding) => toolsOf(memoryToolbox(async () => memory, { agent: "agent", ...binding }));
  const linesOf = (door, tools) =>
    tools.flatMap(({ name, inputSchema }) => schemaLines(`${door} ${name}`, inputSchema));
  const names = (tools) => words(tools.map(({ name }) => name));
  const all = await served({ sets: ["all"], allowDestructive: true });
  const sets = TOOL_SETS.map(async (set) => `mcp --tools ${set} serves ${names(await served({ sets: [set] }))}`);
  const { anthropic } = memoryTools(memory, { user: "user" });
  return [
    ...(await Promise.all(sets)),
    `mcp --read-only --tools all serves ${names(await served({ sets: ["all"], readOnly: true }))}`,
    ...linesOf("mcp", all),
    ...all.flatMap(({ outputSchema }) => schemaLines("mcp (result)", outputSchema)),
    ...linesOf("notes mcp", await toolsOf(notesToolbox(await openNotes(tempDir())))),
    ...anthropic.flatMap(({ name, input_schema }) => schemaLines(`framework ${name}`, input_schema)),
  ];
}
