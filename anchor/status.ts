// Trips and destinations as callers see them.
import { rawUrl } from "../verify/solana/http.js";
import { NETWORKS } from "../verify/solana/networks.js";
import { isHeartbeat, type Manifest, type Place, type PublishMode, type Trip, type TripState } from "./journal.js";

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
  /** It is empty, and repeats the size before it. */
  heartbeat?: true;
}

export interface AnchorStatus extends Place, BundleSummary {
  state: TripState;
  /** The bundle's file name or Arweave id. */
  location?: string;
  transaction?: string;
  /** In ISO 8601, as the node gave it. */
  blockTime?: string;
  /** A run with an anchoring credential noted it. */
  byCredential?: true;
  /** On devnet and mainnet. */
  links?: { transaction?: string; bundle?: string };
}

export function summaryOf(bundle: Manifest & { bodies: number }): BundleSummary {
  const { publish, createdAt, size, logRoot: root, first, entries, bodies, leaves, bytes } = bundle;
  // A copy, since the journal keeps its own between calls, and seals it again.
  const witnesses = structuredClone(bundle.witnesses);
  const summary = {
    publish,
    createdAt,
    size,
    root,
    first,
    entries,
    bodies,
    forgets: leaves - bodies,
    bytes,
    witnesses,
  };
  return isHeartbeat(bundle) ? { ...summary, heartbeat: true } : summary;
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
  const where = { location, transaction, blockTime, links: linksOf(trip) };
  return {
    network,
    destination,
    state,
    ...summaryOf(trip),
    ...where,
    byCredential: trip.byCredential,
  };
}

export const NOTICES: Record<Place["network"], string> = {
  folder: "A folder proves history only as far as it is out of your hands. Copy it to a place that you cannot rewrite.",
  localnet: "A localnet is for testing. It proves nothing, and its anchors end with it.",
  devnet:
    "Devnet may be reset, and its upload sandbox keeps bundles for about three days. It is for trying things out.",
  mainnet: "These anchors and bundles are public, and cannot be taken back.",
};

/** What these bundles show to anyone, in plain words. */
export function revealedBy(bundles: BundleSummary[], place: Place): string[] {
  if (bundles.length === 0) return [];
  const total = (field: "entries" | "bodies" | "forgets") => bundles.reduce((sum, bundle) => sum + bundle[field], 0);
  const [entries, forgets, bodies] = [total("entries"), total("forgets"), total("bodies")];
  return [
    "The log's size and root hash, today's date, and the store's public key.",
    entries > 0 &&
      `${entries.toLocaleString("en")} receipts, ${forgets.toLocaleString("en")} of them tombstones: each one's day, ` +
        "type, status and random id, its links to others, and which were erased together. No word or name.",
    bodies > 0 &&
      `${bodies.toLocaleString("en")} encrypted bodies, and their lengths to 64 bytes. Forgetting destroys their ` +
        "keys, and cannot call back the ciphertext.",
    place.network !== "folder" && "The time of each anchor, and the address of each wallet that pays.",
  ].filter((line) => line !== false);
}
