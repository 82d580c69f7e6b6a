import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MemsealError } from "../../base/error.js";
import { loadPeer } from "../../base/optional-peer.js";
import type { Chain } from "./chain.js";
import { Faults } from "./faults.js";
import { type Service, serve } from "./serve.js";
import type { Storage } from "./storage.js";

const WALLET_LAMPORTS = 100_000_000_000;

export interface Localnet {
  rpc: string;
  upload: string;
  gateway: string;
  /** The path of a funded Solana keypair, which is removed on closing. */
  wallet: string;
  chain: Chain;
  storage: Storage;
  faults: Faults;
  close(): Promise<void>;
}

/**
 * Starts a Solana node, an upload service and a gateway on loopback. They keep everything in memory.
 * Given a port, they take it and the next two; else any free ones.
 */
export async function startLocalnet({ port = 0 }: { port?: number } = {}): Promise<Localnet> {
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

  const services: Service[] = [];
  async function start(router: Parameters<typeof serve>[0]): Promise<string> {
    const service = await serve(router, faults, port && port + services.length);
    services.push(service);
    return service.url;
  }
  async function close(): Promise<void> {
    await Promise.all(services.map((service) => service.close()));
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
