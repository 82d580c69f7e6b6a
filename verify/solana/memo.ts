// A memo, which anchors one bundle: docs/formats.md, "Memos".
import { equalBytes } from "@noble/ciphers/utils.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import { isDay, parseCount } from "../core/encoding.js";
import type { TreeHead } from "../core/merkle.js";
import { failed } from "../core/problem.js";
import type { KeptBundle } from "../log/evidence.js";

export interface Memo {
  /** The bundle root, in hex, and the number of leaves under it. */
  root: string;
  leaves: number;
  arweaveId: string;
  day: string;
  log: TreeHead;
}

const MEMO = /^MEMSEAL v1 root=([0-9a-f]{64}) n=(\d+) ar=([\w-]{43}) d=(\S{10}) log=(\d+):([0-9a-f]{64})$/;

/** Reads a memo's text. That says nothing of who wrote it: see `listAnchors`. */
export function parseMemo(text: string): Memo | undefined {
  const [, root, n, arweaveId, day, sizeText, logRoot] = MEMO.exec(text) ?? [];
  const [leaves, size] = [parseCount(n), parseCount(sizeText)];
  if (!root || !arweaveId || !logRoot || !isDay(day) || leaves === undefined || !size) return undefined;
  return { root, leaves, arweaveId, day, log: { size, root: hexToBytes(logRoot) } };
}

/** Gives the bundle back, if it is the one that a memo anchors. */
export function checkAgainstMemo(bundle: Bundle, memo: Memo): Bundle {
  const { size, root } = bundle.checkpoint;
  const isSameLog = size === memo.log.size && equalBytes(root, memo.log.root);
  const isSameContent = bundle.root === memo.root && bundle.leaves === memo.leaves;
  if (!isSameLog || !isSameContent || bundle.createdAt !== memo.day) {
    throw failed("bundle_changed", "The bundle is not the one that its memo anchors.");
  }
  return bundle;
}

/** Whether a later bundle makes good the loss of a memo's own: docs/formats.md, "Memos", on lost bundles. */
export function coversLoss(lost: Memo, later: KeptBundle, replayed: number): boolean {
  const { size } = lost.log;
  const isReissue = later.root === lost.root && later.checkpoint.size === size;
  const areEntriesReplayed = size <= replayed;
  if (!areEntriesReplayed) {
    // With neither bodies nor forgets it may have held only a checkpoint, and then only its proof was lost.
    const carriesProofAgain = isReissue && later.previousSize < size;
    return lost.leaves === 0 && carriesProofAgain;
  }
  const goesBackOverItsEntries = later.entries > 0 && later.first < size;
  const hasItsBodiesAndForgets = lost.leaves > 0 && later.root === lost.root;
  return isReissue || goesBackOverItsEntries || hasItsBodiesAndForgets;
}
