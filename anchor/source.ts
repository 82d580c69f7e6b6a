import { type Checkpoint, openCheckpoint, parseVerifierKey, type VerifierKey } from "../verify/core/note.js";
import { hex } from "./hash.js";

/** The log, as anchoring sees it. Ranges include `from` and exclude `to`. */
export interface LogSource {
  readonly verifierKey: string;
  /** The UTC date, by the store's clock. It is never before the last entry's. */
  today(): string;
  /** What that clock says, in milliseconds, even if it is behind the log. */
  clock(): number;
  /** When the log began, in milliseconds. */
  beganAt(): number;
  size(): number;
  /** The checkpoint that was signed with the last write. Nothing is published that it does not extend. */
  latestCheckpoint(): string;
  /** Signs a checkpoint for an earlier size. */
  checkpointAt(size: number): string;
  rootAt(size: number): Uint8Array;
  consistencyProof(fromSize: number, toSize: number): Uint8Array[];
  inclusionProof(seq: number, size: number): Uint8Array[];
  /** The exact text of each entry. */
  entries(from: number, to: number): string[];
  seqOf(entryId: string): number | undefined;
  /** The entries whose bodies may leave the machine, in log order: none that is held, rejected or forgotten. */
  publishableBodies(): number[];
  /** An entry's ciphertext, unless it has been forgotten. */
  body(seq: number): Uint8Array | undefined;
  /** Signs a bundle's statement with the log key, under the domain of bundles. */
  signBundle(statement: string): Uint8Array;
  signWithAnchorKey(message: Uint8Array): Uint8Array;
}

/** A log at the moment that a run began. */
export interface SignedLog {
  source: LogSource;
  key: VerifierKey;
  head: Checkpoint;
}

export function signedLogOf(source: LogSource): SignedLog {
  const key = parseVerifierKey(source.verifierKey);
  return { source, key, head: openCheckpoint(source.latestCheckpoint(), key) };
}

/** The size of a log, and its root there in hex. */
export interface LogHead {
  size: number;
  logRoot: string;
}

export const headOf = ({ size, root }: Pick<Checkpoint, "size" | "root">): LogHead => ({ size, logRoot: hex(root) });

export const entryAt = (source: LogSource, seq: number): string | undefined => source.entries(seq, seq + 1)[0];
