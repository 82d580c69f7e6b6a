import { type Command, Option } from "commander";
import { withoutUndefined } from "../../../base/json.js";
import { expandPath } from "../../../base/paths.js";
import { checkTokens, newToken } from "../../http/bearer.js";
import { callerOf, DEFAULT_AGENT, parseGrant, parseGrants, ROLES } from "../../http/grants.js";
import type { Memory } from "../../memory/memory.js";
import { dataFolderVariables } from "../../store/keys/keyring-place.js";
import { toList } from "../flags.js";
import { tell } from "../output.js";
import { readSecretFile } from "../passphrase.js";
import { providerSettings } from "../provider-settings.js";
import { addAddressOptions, addMcpOptions, addressOf, runUntilStopped, serveMcp } from "../serving.js";
import { namedProvider, openFor, storePath, withMemory } from "../session.js";

const API_PORT = 7411;
const MCP_PORT = 7412;
const VIEWER_PORT = 7413;

function addBindingOptions(command: Command): Command {
  return command
    .option("--scope <name>", "the one scope that it can reach (default for an agent: global)")
    .option("--all-scopes", "let an agent name any scope")
    .option("--collections <names>", "collections of yours that an agent may use", toList)
    .option("--agent <name>", `the name that the agent's writes carry (default: ${DEFAULT_AGENT})`);
}

async function runMcp(command: Command): Promise<void> {
  const { scope, allScopes, agent, collections, tools, readOnly, allowDestructive, strict } = command.optsWithGlobals();
  if (strict && allowDestructive) tell("memseal: strict mode ignores --allow-destructive.");
  const { memoryToolbox } = await import("../../mcp/memory-tools.js");
  const toolbox = memoryToolbox(() => openFor(command, { create: !readOnly }), {
    agent: DEFAULT_AGENT,
    ...callerOf(parseGrant(withoutUndefined({ token: "", role: "agent", scope, allScopes, agent, collections }))),
    sets: tools,
    readOnly,
    allowDestructive: allowDestructive && !strict,
  });
  const { printConfig, keyring, pin, passphraseFile, passphraseCommand } = command.optsWithGlobals();
  if (printConfig && process.env.MEMSEAL_PASSPHRASE && (passphraseFile ?? passphraseCommand) === undefined) {
    tell("memseal: these settings lack MEMSEAL_PASSPHRASE. Add --passphrase-file or --passphrase-command.");
  }
  // A client passes on few variables, and the server must make and find keyrings and pins where this shell does.
  const folders = keyring === undefined || pin === undefined ? dataFolderVariables() : undefined;
  const uri = namedProvider(command);
  const provider = printConfig && uri !== undefined ? await providerSettings(uri) : undefined;
  const args = ["mcp", "--db", expandPath(storePath(command)), ...(provider?.args ?? [])];
  try {
    await serveMcp(command, toolbox, args, provider ? { ...folders, ...provider.env } : folders);
  } finally {
    await toolbox.close();
  }
}

async function runApi(command: Command): Promise<void> {
  const { tokenFile, role = "owner", scope, allScopes, agent, collections } = command.opts();
  const { apiRoutes } = await import("../../http/api.js");
  const { listen } = await import("../../http/site.js");
  const made = tokenFile || process.env.MEMSEAL_TOKEN ? undefined : newToken();
  const token = made ?? process.env.MEMSEAL_TOKEN;
  const grants =
    tokenFile === undefined
      ? [parseGrant(withoutUndefined({ token, role, scope, allScopes, agent, collections }))]
      : parseGrants(readSecretFile(tokenFile, "The file of --token-file"));
  checkTokens(grants);
  async function serve(memory: Memory) {
    const listener = await listen(apiRoutes(memory, grants), addressOf(command));
    await runUntilStopped(listener, made ? { token: made, role } : {});
  }
  await withMemory(command, serve, { create: grants.some((grant) => grant.role !== "auditor") });
}

export function addDoorCommands(program: Command): void {
  const mcp = program
    .command("mcp")
    .description("Serve the memory to a model over MCP")
    .option("--tools <sets>", "further sets of tools to serve, or all", toList)
    .addOption(new Option("--read-only", "serve no tool that writes").conflicts("allowDestructive"))
    .option("--allow-destructive", "serve memory_forget");
  addMcpOptions(addBindingOptions(mcp), MCP_PORT).action(() => runMcp(mcp));

  const tokenFile = new Option("--token-file <file>", "a JSON list of tokens, each with its role and scope");
  const api = program
    .command("api")
    .description("Serve every operation over HTTP")
    .addOption(tokenFile.conflicts(["role", "scope", "allScopes", "agent", "collections"]))
    .addOption(
      new Option("--role <role>", "the role of MEMSEAL_TOKEN, or of a new token (default: owner)").choices(ROLES),
    );
  addAddressOptions(addBindingOptions(api), API_PORT).action(() => runApi(api));
}

async function runViewer(command: Command): Promise<void> {
  const { serveViewer } = await import("../../viewer/serve.js");
  // Always a new one: a browser may keep the address in its history, so the token must die with the server.
  const grant = parseGrant(withoutUndefined({ token: newToken(), role: "owner", scope: command.opts().scope }));
  await withMemory(command, async (memory) => {
    const listener = await serveViewer(memory, grant, addressOf(command));
    const url = `${listener.url}/#token=${grant.token}`;
    if (process.stderr.isTTY)
      tell(`Open this address, and keep it to yourself. Ctrl+C stops the viewer.\n\n  ${url}\n`);
    await runUntilStopped(listener, { url });
  });
}

export function addViewerCommand(program: Command): void {
  const command = program
    .command("viewer")
    .description("Browse, review and forget in a web page")
    .option("--scope <name>", "show only this scope");
  addAddressOptions(command, VIEWER_PORT).action(() => runViewer(command));
}
