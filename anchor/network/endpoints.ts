import { badInput } from "../../base/error.js";
import { withoutEndSlashes } from "../../base/paths.js";
import { endpointsOf, isLoopback, NETWORKS, type Network, type NetworkName } from "../../verify/solana/networks.js";
import type { NetworkOptions } from "../options.js";

export type Services = ReturnType<typeof servicesOf>;

const TURBO: Record<NetworkName, { upload?: string; payment?: string }> = {
  mainnet: { upload: "https://upload.ardrive.io", payment: "https://payment.ardrive.io" },
  // The sandbox keeps data for a few days, and never passes it to Arweave.
  devnet: { upload: "https://upload.services.ar-io.dev", payment: "https://payment.services.ar-io.dev" },
  localnet: {},
};

export function publicUrlsOf(name: NetworkName): string[] {
  const { rpc = [], gateways } = NETWORKS[name];
  return [rpc, gateways, Object.values(TURBO[name])].flat();
}

function serviceUrl(url: string | undefined, network: Network): string {
  if (url === undefined)
    throw badInput(
      (option) => `A localnet has no default URLs. Give the ${option("upload")} that \`memseal localnet\` printed.`,
    );
  if (!/^https?:\/\/[^/@?#]+(\/[^?#]*)?$/i.test(url) || !URL.canParse(url)) {
    throw badInput("An upload service's URL starts with http:// or https://, and holds no user name or query.");
  }
  if (network.name === "localnet" && !isLoopback(url)) throw badInput("A localnet's URLs must be on loopback.");
  return withoutEndSlashes(url);
}

/** A URL that is given replaces the default, and a localnet never leaves loopback. */
export function servicesOf(urls: NetworkOptions) {
  const { network, rpcs, gateways } = endpointsOf(urls.network, [urls.rpc ?? []].flat(), [urls.gateway ?? []].flat());
  const [rpc, ...others] = rpcs;
  if (!rpc || others.length > 0) throw badInput("Anchoring takes one node.");
  const defaults = TURBO[network.name];
  const upload = serviceUrl(urls.upload ?? defaults.upload, network);
  const payment = serviceUrl(urls.payment ?? urls.upload ?? defaults.payment, network);
  return { network, rpc, upload, payment, gateways };
}
