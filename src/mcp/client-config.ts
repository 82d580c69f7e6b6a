export const CLIENTS = ["claude-desktop", "claude-code", "cursor", "vscode", "codex"] as const;
export type Client = (typeof CLIENTS)[number];

export interface Launch {
  command: string;
  args: string[];
  env?: Record<string, string> | undefined;
}

/** The settings with which a client starts a server. Clients have no shell and a bare PATH, so give full paths. */
export function clientConfig(client: Client, name: string, launch: Launch): string {
  if (client === "codex") {
    // A JSON string or list of strings is also TOML.
    const table = (title: string, fields: object) =>
      [`[${title}]`, ...Object.entries(fields).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)].join("\n");
    const { env, ...start } = launch;
    const server = table(`mcp_servers.${name}`, start);
    return env ? `${server}\n\n${table(`mcp_servers.${name}.env`, env)}` : server;
  }
  const settings =
    client === "vscode" ? { servers: { [name]: { type: "stdio", ...launch } } } : { mcpServers: { [name]: launch } };
  return JSON.stringify(settings, null, 2);
}
