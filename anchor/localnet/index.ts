import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MemsealError } from "../../base/error.js";
import { loadPeer } from "../../base/optional-peer.js";
import { Faults } from "./faults.js";
import { type Router, serverOf } from "./serve.js";

const WALLET_LAMPORTS = 100_000_000_000;

export type Localnet = Awaited<ReturnType<typeof startLocalnet>>;

/**
 * Starts a Solana node, an upload service and a gateway on loopback. They keep everything in memory.
 * Given a port, they take it and the next two; else any free ones.
 * `wallet` is the path of a funded Solana keypair, which is removed on closing.
 */
export async function startLocalnet({ port = 0 }: { port?: number } = {}) {
  const [{ Chain }, { rpcRouter }, { Storage }, { Keypair }] = await loadPeer(
    ["litesvm", "@solana/web3.js", "@dha-team/arbundles", "axios"],
    () => Promise.all([import("./chain.js"), import("./rpc.js"), import("./storage.js"), import("@solana/web3.js")]),
  );
  const [chain, storage, faults] = [new Chain(), new Storage(), new Faults()];
  const folder = mkdtempSync(join(tmpdir(), "memseal-localnet-"));
  const wallet = join(folder, "wallet.json");
  const payer = Keypair.generate();
  writeFileSync(wallet, JSON.stringify([...payer.secretKey]), { mode: 0o600 });
  chain.airdrop(payer.publicKey.toBase58(), WALLET_LAMPORTS);

  const servers: Server[] = [];
  async function start(router: Router): Promise<string> {
    const server = serverOf(router, faults);
    await once(server.listen(port && port + servers.length, "127.0.0.1"), "listening");
    servers.push(server);
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
  async function close(): Promise<void> {
    const closed = servers.map((server) => once(server.close(), "close"));
    for (const server of servers) server.closeAllConnections();
    await Promise.all(closed);
    rmSync(folder, { recursive: true, force: true });
  }

  try {
    const rpc = await start(rpcRouter(chain));
    const upload = await start(storage.uploadRouter);
    const gateway = await start(storage.gatewayRouter);
    return { rpc, upload, gateway, wallet, chain, storage, faults, close };
  } catch (cause) {
    await close();
    const message = `The localnet cannot listen: ${(cause as Error).message}. Choose another --port.`;
    throw new MemsealError("port_unavailable", message, "refused", { cause });
  }
}
