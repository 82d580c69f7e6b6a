import type { Command } from "commander";
import { withoutUndefined } from "../../../base/json.js";
import { parseGrant } from "../../http/grants.js";
import { tell } from "../output.js";
import { addAddressOptions, addressOf, runUntilStopped } from "../serving.js";
import { withMemory } from "../session.js";

const VIEWER_PORT = 7413;

async function runViewer(command: Command): Promise<void> {
  const [{ serveViewer }, { newToken }] = await Promise.all([
    import("../../viewer/serve.js"),
    import("../../http/bearer.js"),
  ]);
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
