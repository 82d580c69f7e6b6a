// What the commands that run a server share.
import { realpathSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { expandPath } from "../../base/paths.js";
import { newToken } from "../http/bearer.js";
import type { Address, Listener } from "../http/site.js";
import { CLIENTS, clientConfig, type Launch } from "../mcp/client-config.js";
import type { Toolbox } from "../mcp/tool.js";
import { toList } from "./flags.js";
import { print, tell } from "./output.js";
import { showOnce, write, writeOut } from "./streams.js";

function toPort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("It must be 0 to 65535.");
  return Number(text);
}

export function addAddressOptions(command: Command, port: number): Command {
  return command
    .option("--host <address>", "the interface to listen on", "127.0.0.1")
    .option("--port <number>", "the port, or 0 for any that is free", toPort, port)
    .option("--allow-host <names>", "further host names to answer to, as behind a proxy", toList);
}

export function addressOf(command: Command): Address {
  const { host, port, allowHost } = command.opts();
  return { host, port, allowHosts: allowHost };
}

/** Prints one JSON line that says where the server is, and runs it until the process is told to stop. */
export async function runUntilStopped(listener: Listener, announcement: object): Promise<void> {
  const { isLoopback } = await import("../http/site.js");
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  if (!isLoopback(new URL(listener.url).hostname)) {
    tell("memseal: other machines can reach this server, and it speaks plain HTTP. Put TLS in front of it.");
  }
  // Whatever is announced besides the plain address holds a new token, without which nobody can use the server.
  const announce = Object.keys(announcement).length > 0 ? showOnce : writeOut;
  try {
    await announce(`${JSON.stringify({ url: listener.url, ...announcement })}\n`);
    await stopped;
  } finally {
    await listener.close();
  }
}

export function addMcpOptions(command: Command, port: number): Command {
  const printConfig = new Option("--print-config [client]", "print the settings with which a client starts this server")
    .choices(CLIENTS)
    .preset(CLIENTS[0])
    .conflicts("http");
  command.addOption(printConfig).option("--http", "serve Streamable HTTP, with the token MEMSEAL_TOKEN or a new one");
  return addAddressOptions(command, port);
}

const withFullPath = ({ flags }: Option, value: unknown) =>
  /<(?:file|dir|folder)>/.test(flags) ? expandPath(String(value)) : String(value);

/** The options that were typed, in a form that works from any folder and with no shell. */
function typedOptions(command: Command | null): string[] {
  if (!command) return [];
  const typed = command.options.flatMap((option) => {
    const name = option.attributeName();
    if (
      command.getOptionValueSource(name) !== "cli" ||
      ["printConfig", "json", "db", "adopt", "keyProvider"].includes(name)
    )
      return [];
    // `--pin FILE` and `--no-pin` share one value.
    if (option.negate !== (command.getOptionValue(name) === false)) return [];
    const flag = `--${option.name()}`;
    return option.required ? [flag, withFullPath(option, command.getOptionValue(name))] : [flag];
  });
  return [...typed, ...typedOptions(command.parent)];
}

/** Does what the options of `addMcpOptions` ask. `args` and `env` start the server again, with the options typed. */
export async function serveMcp(command: Command, toolbox: Toolbox, args: string[], env?: Launch["env"]): Promise<void> {
  const { printConfig, http } = command.opts();
  if (printConfig) {
    const script = realpathSync(process.argv[1] ?? "");
    const launch = { command: process.execPath, args: [script, ...args, ...typedOptions(command)], env };
    print(clientConfig(printConfig, toolbox.name, launch));
  } else if (http) {
    const { serveOverHttp } = await import("../mcp/http.js");
    const given = process.env.MEMSEAL_TOKEN;
    const token = given || newToken();
    await runUntilStopped(await serveOverHttp(toolbox, addressOf(command), token), given ? {} : { token });
  } else {
    const { serveOverStdio } = await import("../mcp/stdio.js");
    // No further call may be carried out once its answer cannot be given.
    process.stdout.once("error", () => process.exit());
    await serveOverStdio(toolbox, (text) => write(process.stdout, text));
  }
}
