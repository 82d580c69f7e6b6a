// How bundles reach the check. folder.ts gives them from files, tiles.ts from tiles, solana/evidence.ts from a network.
import type { Bundle, BundleHeader } from "../core/bundle.js";
import type { Checkpoint } from "../core/note.js";
import type { Problem } from "../core/problem.js";
import type { SignedHead } from "./consistency.js";

export interface InputFile {
  name: string;
  size: number;
  /** Differs whenever the file may have changed. Without one, a monitor reads the file in every run. */
  stamp?: string;
  /** The bytes are the reader's to change. */
  read(): Promise<Uint8Array>;
}

export interface Evidence {
  /** "folder", "tiles", or the name of a network. */
  place: string;
  sources: BundleSource[];
  tiles?: Tiles;
  /** How many nodes were asked. */
  nodes: number;
  /** Failed transactions, memos by strangers, and all else. In a folder, other JSON files count as they are met. */
  ignored: { failed: number; strangers: number; unrelated: number };
  /** What was wrong with the listing itself. */
  problems: Problem[];
  /** The texts of succession statements that came with it. On a network, oldest first. */
  statements?: string[];
  /** On a network, how many of the sources were posted before the key's first memo of unknown form, if it has one. */
  beforeUnknownMemo?: number;
  /** The `*.tsr` files of a folder. */
  timestamps?: InputFile[];
  /** What no check of this place can prove. */
  notProven: string[];
}

export const isOnChain = (place: string): boolean => place !== "folder" && place !== "tiles";

export interface Tiles {
  checkpoint: Checkpoint;
  /** The texts of the entries in one tile, as far as the checkpoint goes. */
  entriesOf(index: number): Promise<string[]>;
}

export interface BundleSource {
  /** The same in a later run only if the bundle is too. A monitor does not read again what it knows by its id. */
  id?: string;
  anchor?: PostedAnchor;
  /** Hands the bundle to `accept`, which throws if it is wrong. Nothing is kept, so this may be called twice. */
  load(accept: (bytes: Uint8Array) => void): Promise<void>;
}

/** A memo in a transaction, with its time in Unix seconds if the node knows it. */
export interface Posting {
  signature: string;
  slot: number;
  blockTime: number | null;
  text: string;
}

/** What the key signed on a network about one bundle. It stands even if the bundle is lost. A folder has none. */
export interface PostedAnchor extends Posting {
  head: SignedHead;
  day: string;
  arweaveId: string;
  /** Throws unless this is the bundle that was anchored. */
  checkBundle(bundle: Bundle): void;
  /** Whether a later bundle makes good the loss of this one, once `replayed` entries have been checked. */
  isCoveredBy(later: KeptBundle, replayed: number): boolean;
}

/** What is kept of a bundle once it has been read: its header, and how many entries it held. */
export type KeptBundle = BundleHeader & { entries: number };

/** A source of a check that passed. With no bundle, that was lost, and a later one covers it. */
export interface KeptSource {
  id?: string;
  posting?: Posting;
  bundle?: KeptBundle;
}
