import { equalBytes } from "@noble/ciphers/utils.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import { isDay, parseCount } from "../core/encoding.js";
import type { TreeHead } from "../core/merkle.js";
import { failed } from "../core/problem.js";

export interface Memo {
  /** The bundle root, in hex, and the number of leaves under it. */
  root: string;
  leaves: number;
  arweaveId: string;
  day: string;
  log: TreeHead;
}

const MEMO = /^MEMSEAL v1 root=([0-9a-f]{64}) n=(\d+) ar=([\w-]{43}) d=(\S{10}) log=(\d+):([0-9a-f]{64})$/;

/** Reads a memo's text. That says nothing of who wrote it: see anchors.ts. */
export function parseMemo(text: string): Memo | undefined {
  const [, root, n, arweaveId, day, sizeText, logRoot] = MEMO.exec(text) ?? [];
  const [leaves, size] = [parseCount(n), parseCount(sizeText)];
  if (!root || !arweaveId || !logRoot || !isDay(day) || leaves === undefined || !size) return undefined;
  return { root, leaves, arweaveId, day, log: { size, root: hexToBytes(logRoot) } };
}

/** Checks that a bundle is the one a memo anchors. */
export function checkAgainstMemo(bundle: Bundle, memo: Memo): void {
  const { size, root } = bundle.checkpoint;
  const sameLog = size === memo.log.size && equalBytes(root, memo.log.root);
  if (!sameLog || bundle.root !== memo.root || bundle.leaves !== memo.leaves || bundle.createdAt !== memo.day) {
    throw failed("bundle_changed", "The bundle is not the one that its memo anchors.");
  }
}
