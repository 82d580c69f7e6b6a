import type { Bundle } from "../verify/core/bundle.js";
import type { Journal, Manifest, Place, Trip, TripProgress } from "./journal.js";

/** An anchor at a destination that the journal does not list as finished. */
export interface Found extends Omit<TripProgress, "state"> {
  /** What the anchor itself fixes, whether or not its bundle can be had. */
  claims: Pick<Manifest, "size" | "logRoot" | "bundleRoot" | "leaves" | "createdAt">;
  /** Whether it is this open trip, which arrived before its run could say so. */
  is(trip: Trip): boolean;
  /** Undefined if the bundle is known to be gone. */
  fetch(): Promise<{ bundle: Bundle; bytes: Uint8Array } | undefined>;
}

export interface Differences {
  /** Oldest first. */
  found: Found[];
  /** Anchors whose bundles are gone or damaged. */
  lost: Trip[];
}

export interface Cost {
  /** Transaction fees. */
  lamports: number;
  /** The upload service's price in its credits (10^12 winc to one), before any free allowance; null if it gave none. */
  winc: string | null;
  /** The largest upload that the service says it takes for free, while the wallet's allowance lasts. */
  freeUploadBytes: number | null;
}

/** What the wallet that pays the fees holds, in lamports. */
export interface Funds {
  address: string;
  lamports: number;
  /** What it holds above the least that an account must keep. */
  spendable: number;
  usualFee: number;
}

export interface Destination {
  readonly place: Place;
  /** Whether an anchor outlives its bundle, as a memo does. */
  readonly keepsLostAnchors: boolean;
  /** Compares the destination with the anchors in the journal, and fails if it cannot. Changes nothing. */
  compare(anchors: Trip[], options: { repair: boolean }): Promise<Differences>;
  /** Whether a bundle that was sent is known not to be there. */
  hasLost?(trip: Trip): Promise<boolean>;
  /** Takes an open trip from wherever it stands to `anchored`. */
  deliver(trip: Trip, journal: Journal): Promise<Trip>;
  /** Posts those of the succession statements that the network lacks, in order. */
  announce?(statements: string[]): Promise<void>;
  /** Clears away what is left of a lost bundle. */
  setAside?(trip: Trip): void;
  /** The cost of anchoring bundles of these lengths. Fails if the wallet that was given cannot pay their fees. */
  estimate?(lengths: number[]): Promise<Cost>;
  /** Undefined with no wallet, or if the node does not say. */
  funds?(): Promise<Funds | undefined>;
}
