// Finds a store's anchors in the history of its anchor key, as evidence for the log's check: docs/formats.md, "Memos".

import type { VerifierKey } from "../core/note.js";
import { type Problem, unchecked } from "../core/problem.js";
import { sentences } from "../log/claims.js";
import type { BundleSource, Evidence, PostedAnchor } from "../log/evidence.js";
import { fetchAccepted, hostOf } from "./http.js";
import { checkAgainstMemo, coversLoss, type Memo, parseMemo } from "./memo.js";
import type { Endpoints, Network } from "./networks.js";
import { badReply, checkGenesis, fetchTransaction, historyOf, isSameTime, type Placed, withAnyTime } from "./rpc.js";
import { isSignedBy, memosOf } from "./transaction.js";

export type SaveBundle = (arweaveId: string, bytes: Uint8Array) => void;

type NodeList = Awaited<ReturnType<typeof listOf>>;

async function listOf(key: VerifierKey, rpc: string, network: Network) {
  const list = await listAnchors(key, rpc, network);
  return { ...list, rpc, bySignature: new Map(list.anchors.map((anchor) => [anchor.signature, anchor])) };
}

function disagreement({ rpc, bySignature }: NodeList, anchors: Anchor[]): Problem | undefined {
  for (const anchor of anchors.toReversed()) {
    const its = bySignature.get(anchor.signature);
    if (its && isSameTime(its, anchor)) continue;
    const what = `the anchor of ${anchor.memo.log.size} entries that another node lists`;
    const fault = its ? "gives another time for" : "lacks";
    return unchecked("nodes_disagree", `${hostOf(rpc)} ${fault} ${what}, transaction ${anchor.signature}.`);
  }
  return undefined;
}

function posted({ memo, signature, blockTime }: Anchor): PostedAnchor {
  return {
    head: { ...memo.log, note: `transaction ${signature}` },
    day: memo.day,
    signature,
    blockTime,
    arweaveId: memo.arweaveId,
    checkBundle: (bundle) => checkAgainstMemo(bundle, memo),
    isCoveredBy: (later, replayed) => coversLoss(memo, later, replayed),
  };
}

function notProvenOf({ name }: Network, nodes: number): string[] {
  const omission =
    nodes > 1
      ? `All ${nodes} nodes could have left out a newer anchor`
      : "One node was asked, and it could have left out a newer anchor";
  return sentences([
    `That the newest anchor seen is the newest. ${omission}, and other networks were not asked: use --since or another --rpc.`,
    name === "localnet" && "Anything that lasts: a localnet is a simulation on one machine.",
    name === "devnet" && "Anything that lasts: devnet may be reset.",
  ]);
}

/** Every node must answer, and all must list the same anchors at the same times. */
export async function fromNetwork(key: VerifierKey, endpoints: Endpoints, save?: SaveBundle): Promise<Evidence> {
  const { network, rpcs, gateways } = endpoints;
  const lists = await Promise.all(rpcs.map((rpc) => listOf(key, rpc, network)));
  const fullest = lists.reduce((best, list) => (list.anchors.length > best.anchors.length ? list : best));
  const toldOf = ({ signature }: Anchor) => lists.map(({ bySignature }) => bySignature.get(signature));
  const anchors = fullest.anchors.map((anchor) => withAnyTime(anchor, toldOf(anchor)));
  const problems = lists.flatMap((list) => disagreement(list, anchors) ?? []);
  const silent = new Map<string, Problem>();
  const sourceOf = (anchor: PostedAnchor): BundleSource => ({
    anchor,
    async load(accept) {
      const { bytes } = await fetchAccepted(gateways, anchor.arweaveId, accept, silent);
      save?.(anchor.arweaveId, bytes);
    },
  });
  const sources = anchors.map(posted).map(sourceOf);
  const nodes = new Set(rpcs.map(hostOf)).size;
  const notProven = notProvenOf(network, nodes);
  return { place: network.name, sources, nodes, ignored: fullest.ignored, problems, notProven };
}

export interface Anchor extends Placed {
  signature: string;
  memo: Memo;
}

/**
 * Lists a key's anchors as one node tells them, oldest first. If any transaction cannot be read, there is no list.
 * It stops at the transaction `until`, without reading that or any older one.
 */
export async function listAnchors(key: VerifierKey, rpc: string, network: Network, until?: string) {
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
  return { anchors: anchors.reverse(), ignored, reachedUntil: false };
}

/** What the key signed in an unknown form may be an anchor, so it cannot be passed over. */
function readMemo(text: string, signature: string): Memo {
  const memo = parseMemo(text);
  if (memo) return memo;
  throw unchecked("format_unsupported", `The anchor key signed a memo of unknown form in ${signature}.`);
}
