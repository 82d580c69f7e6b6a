import { hexToBytes } from "@noble/hashes/utils.js";
import { isDay, parseCount } from "./encoding.js";
import type { TreeHead } from "./merkle.js";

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
