export const CLIENTS = ["claude-desktop", "claude-code", "cursor", "vscode", "codex"] as const;
export type Client = (typeof CLIENTS)[number];

/** The settings with which a client starts a server. Clients have no shell and a bare PATH, so give full paths. */
export function clientConfig(client: Client, name: string, launch: { command: string; args: string[] }): string {
  if (client === "codex") {
    // A JSON string or list of strings is also TOML.
    return `[mcp_servers.${name}]\ncommand = ${JSON.stringify(launch.command)}\nargs = ${JSON.stringify(launch.args)}`;
  }
  const settings =
    client === "vscode" ? { servers: { [name]: { type: "stdio", ...launch } } } : { mcpServers: { [name]: launch } };
  return JSON.stringify(settings, null, 2);
}
