// Trips as callers see them.
import { rawUrl } from "../verify/solana/gateway.js";
import { NETWORKS } from "../verify/solana/networks.js";
import type { Manifest, Place, PublishMode, Trip, TripState } from "./journal.js";

export interface BundleSummary {
  publish: PublishMode;
  createdAt: string;
  /** The size of the log that it anchors, and the log's root there, in hex. */
  size: number;
  root: string;
  /** The seq of its first entry, and how many entries, bodies and tombstones it holds. */
  first: number;
  entries: number;
  bodies: number;
  forgets: number;
  bytes: number;
  witnesses: string[];
}

export interface AnchorStatus extends Place, BundleSummary {
  state: TripState;
  /** The bundle's file name or Arweave id. */
  location?: string;
  transaction?: string;
  /** In ISO 8601, as the node gave it. */
  blockTime?: string;
  /** On devnet and mainnet. */
  links?: { transaction?: string; bundle?: string };
}

export function summaryOf(bundle: Manifest & { bodies: number }): BundleSummary {
  const { publish, createdAt, size, logRoot: root, first, entries, bodies, leaves, bytes, witnesses } = bundle;
  return { publish, createdAt, size, root, first, entries, bodies, forgets: leaves - bodies, bytes, witnesses };
}

function linksOf({ network, transaction, location }: Trip): AnchorStatus["links"] {
  if (network !== "mainnet" && network !== "devnet") return undefined;
  const [gateway] = NETWORKS[network].gateways;
  const cluster = network === "devnet" ? "?cluster=devnet" : "";
  return {
    transaction: transaction && `https://explorer.solana.com/tx/${transaction}${cluster}`,
    bundle: location && gateway && rawUrl(gateway, location),
  };
}

export function statusOf(trip: Trip): AnchorStatus {
  const { destination, network, state, location, transaction } = trip;
  const blockTime = trip.blockTime === undefined ? undefined : new Date(trip.blockTime * 1000).toISOString();
  return { network, destination, state, ...summaryOf(trip), location, transaction, blockTime, links: linksOf(trip) };
}
