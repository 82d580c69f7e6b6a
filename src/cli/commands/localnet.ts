import { type Command, InvalidArgumentError } from "commander";
import { tell } from "../output.js";
import { writeOut } from "../streams.js";

function toPort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_533) return Number(text);
  throw new InvalidArgumentError("It must be a port number, at most 65533.");
}

export function addLocalnetCommand(program: Command): void {
  program
    .command("localnet")
    .description("Run a Solana node, an upload service and a gateway on loopback, to try anchoring offline")
    .option("--port <number>", "the node's port; the other two take the next (default: any free ones)", toPort)
    .action(async ({ port }: { port?: number }) => {
      const { startLocalnet } = await import("../../../anchor/localnet/index.js");
      const net = await startLocalnet({ port });
      const stopped = new Promise((resolve) => {
        for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, resolve);
      });
      const { rpc, upload, gateway, wallet } = net;
      try {
        await writeOut(`${JSON.stringify({ rpc, upload, gateway, wallet })}\n`);
        if (process.stderr.isTTY) {
          tell(
            `Try: memseal l3 --network localnet --rpc ${rpc} --upload ${upload} --gateway ${gateway} --wallet ${wallet}`,
          );
        }
        await stopped;
      } finally {
        await net.close();
      }
    });
}
