// The networks that are known by name, and which nodes and gateways a check asks.
import { badUsage } from "../core/problem.js";

export type NetworkName = "mainnet" | "devnet" | "localnet";

export interface Network {
  name: NetworkName;
  /** A localnet has none that is fixed. */
  genesisHash?: string;
  rpc?: string;
  gateways: string[];
}

export const NETWORKS: Record<NetworkName, Network> = {
  mainnet: {
    name: "mainnet",
    genesisHash: "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d",
    rpc: "https://api.mainnet.solana.com",
    // The upload service's own gateway comes first, since it has a new bundle soonest.
    gateways: ["https://turbo-gateway.com", "https://arweave.net"],
  },
  devnet: {
    name: "devnet",
    genesisHash: "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG",
    rpc: "https://api.devnet.solana.com",
    gateways: ["https://ar-io.dev", "https://turbo-gateway.com", "https://arweave.net"],
  },
  localnet: { name: "localnet", gateways: [] },
};

export interface Endpoints {
  network: Network;
  rpcs: string[];
  gateways: string[];
}

export const isPlainUrl = (url: string): boolean => /^https?:\/\/[^/@]+(\/|$)/i.test(url) && URL.canParse(url);
export const isLoopback = (url: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);

/** URLs that are given replace the defaults, and a localnet never leaves loopback. */
export function endpointsOf(name: string, rpcs: string[] = [], gateways: string[] = []): Endpoints {
  const network = Object.values(NETWORKS).find((known) => known.name === name);
  if (!network) throw badUsage("The network is one of mainnet, devnet and localnet.");
  for (const url of [...rpcs, ...gateways]) {
    if (!isPlainUrl(url)) {
      throw badUsage("A node's or gateway's URL starts with http:// or https://, and holds no user name.");
    }
    if (name === "localnet" && !isLoopback(url)) throw badUsage("A localnet's URLs must be on loopback.");
  }
  const chosen = {
    network,
    rpcs: rpcs.length > 0 || !network.rpc ? rpcs : [network.rpc],
    gateways: gateways.length > 0 ? gateways : network.gateways,
  };
  if (chosen.rpcs.length === 0 || chosen.gateways.length === 0) {
    throw badUsage("A localnet has no default URLs. Give the node and gateway that `memseal localnet` printed.");
  }
  return chosen;
}
