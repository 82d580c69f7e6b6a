// How bundles reach the check. folder.ts gives them from files, and solana/evidence.ts from a network.
import type { Bundle, BundleHeader } from "../core/bundle.js";
import type { Problem } from "../core/problem.js";
import type { SignedHead } from "./consistency.js";

export interface Evidence {
  /** "folder", or the name of a network. */
  place: string;
  sources: BundleSource[];
  /** How many nodes were asked. */
  nodes: number;
  /** Failed transactions, memos by strangers, and all else. In a folder, other JSON files count as they are met. */
  ignored: { failed: number; strangers: number; unrelated: number };
  /** What was wrong with the listing itself. */
  problems: Problem[];
  /** What no check of this place can prove. */
  notProven: string[];
}

export interface BundleSource {
  anchor?: PostedAnchor;
  /** Hands the bundle to `accept`, which throws if it is wrong. Nothing is kept, so this may be called twice. */
  load(accept: (bytes: Uint8Array) => void): Promise<void>;
}

/** What the key signed on a network about one bundle. It stands even if the bundle is lost. A folder has none. */
export interface PostedAnchor {
  head: SignedHead;
  day: string;
  /** The transaction, and its time in Unix seconds if the node knows it. */
  signature: string;
  blockTime: number | null;
  arweaveId: string;
  /** Throws unless this is the bundle that was anchored. */
  checkBundle(bundle: Bundle): void;
  /** Whether a later bundle makes good the loss of this one, once `replayed` entries have been checked. */
  isCoveredBy(later: KeptBundle, replayed: number): boolean;
}

/** What is kept of a bundle once it has been read: its header, and how many entries it held. */
export type KeptBundle = BundleHeader & { entries: number };
