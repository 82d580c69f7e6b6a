// Finds a store's anchors in the history of its anchor key: docs/formats.md, "Memos".

import type { VerifierKey } from "../core/note.js";
import { unchecked } from "../core/problem.js";
import type { Evidence } from "../log/evidence.js";
import { type Memo, parseMemo } from "./memo.js";
import type { Network } from "./networks.js";
import { badReply, checkGenesis, fetchTransaction, historyOf } from "./rpc.js";
import { isSignedBy, memosOf } from "./transaction.js";

export interface Anchor {
  signature: string;
  slot: number;
  /** In Unix seconds, if the node knows it. */
  blockTime: number | null;
  memo: Memo;
}

export interface AnchorList {
  /** Oldest first. */
  anchors: Anchor[];
  ignored: Evidence["ignored"];
  /** Whether the history held the transaction given as `until`. */
  reachedUntil?: true;
}

/**
 * Lists a key's anchors as one node tells them. If any transaction cannot be read, there is no list.
 * It stops at the transaction `until`, without reading that or any older one.
 */
export async function listAnchors(
  key: VerifierKey,
  rpc: string,
  network: Network,
  { until }: { until?: string } = {},
): Promise<AnchorList> {
  await checkGenesis(rpc, network);
  const anchors: Anchor[] = [];
  const ignored = { failed: 0, strangers: 0, unrelated: 0 };
  for await (const { signature, memoHint } of historyOf(rpc, key.anchorAddress)) {
    if (signature === until) return { anchors: anchors.reverse(), ignored, reachedUntil: true };
    // A node that lied in this hint could as well have left the transaction out.
    if (memoHint?.includes("MEMSEAL ") === false) {
      ignored.unrelated++;
      continue;
    }
    const { transaction, succeeded, slot, blockTime } = await fetchTransaction(rpc, signature);
    const texts = memosOf(transaction).filter((text) => text.startsWith("MEMSEAL "));
    const namesKeyAsSigner = transaction.signers.some(({ address }) => address === key.anchorAddress);
    if (!succeeded) ignored.failed++;
    else if (texts.length === 0) ignored.unrelated++;
    else if (!namesKeyAsSigner) ignored.strangers++;
    else if (!isSignedBy(transaction, key.anchorAddress)) throw badReply(rpc, "a transaction with a false signature");
    else {
      // The history runs from the newest, so a transaction's memos are taken last first too.
      for (const text of texts.reverse()) anchors.push({ signature, slot, blockTime, memo: readMemo(text, signature) });
    }
  }
  return { anchors: anchors.reverse(), ignored };
}

/** What the key signed in an unknown form may be an anchor, so it cannot be passed over. */
function readMemo(text: string, signature: string): Memo {
  const memo = parseMemo(text);
  if (memo) return memo;
  throw unchecked("format_unsupported", `The anchor key signed a memo of unknown form in ${signature}.`);
}
