import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { openMemory } from "../../src/memory/open.js";
import { builtFile } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { seed } from "./samples.js";

export const newStorePath = () => join(tempDir(), "memory.db");

export async function seededStore() {
  const path = newStorePath();
  const memory = await openMemory({ path });
  const seeded = await seed(memory);
  await memory.close();
  return { path, ...seeded };
}

/** Starts a command that serves HTTP on a free loopback port, and gives the line that it prints. */
export async function startServer(args, env = {}) {
  const child = spawn(process.execPath, [builtFile("memseal.js"), ...args, "--port", "0"], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "close");
  const stop = async () => {
    child.kill();
    return (await ended)[0];
  };
  onTestFinished(async () => void (await stop()));
  for await (const line of createInterface({ input: child.stdout })) return { ...JSON.parse(line), stop };
  throw new Error("The server ended without saying where it listens.");
}

/** `fetch` will not send a `Host` of our choosing. */
export async function statusWith(url, headers) {
  const [response] = await once(request(url, { headers, agent: false }).end(), "response");
  response.resume();
  return response.statusCode;
}

/** The JSON inside a tool result's fence. */
export const unfenced = (result) => JSON.parse(result.structuredContent.data.split("\n")[2]);

async function connect(transport, options) {
  const client = new Client({ name: "test", version: "1" }, options);
  await client.connect(transport);
  onTestFinished(() => client.close());
  // Having listed the tools, the client checks each result against its output schema.
  const { tools } = await client.listTools();
  const call = (name, input = {}) => client.callTool({ name, arguments: input });
  return { client, tools, call, data: async (name, input) => unfenced(await call(name, input)) };
}

/** A client passes on few variables, and new keyrings and pins must not go to the user's own folders. */
export function ownFolders() {
  const { XDG_DATA_HOME, XDG_STATE_HOME } = process.env;
  return { XDG_DATA_HOME, XDG_STATE_HOME };
}

export function launch(server, options = {}) {
  const env = { ...ownFolders(), ...server.env };
  return connect(new StdioClientTransport({ ...server, env }), options);
}

export const overStdio = (args, options = {}) =>
  launch({ command: process.execPath, args: [builtFile("memseal.js"), "mcp", ...args] }, options);

export function overHttp({ url, token }, options = {}) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), options);
}
