// The anchors that a network's nodes list, and their bundles, as evidence for the log's check.
import type { VerifierKey } from "../core/note.js";
import { type Problem, unchecked } from "../core/problem.js";
import { sentences } from "../log/claims.js";
import type { BundleSource, Evidence, PostedAnchor } from "../log/evidence.js";
import { type Anchor, type AnchorList, listAnchors } from "./anchors.js";
import { fetchAccepted } from "./gateway.js";
import { hostOf } from "./http.js";
import { checkAgainstMemo, coversLoss } from "./memo.js";
import type { Endpoints, Network } from "./networks.js";
import { isSameTime, withAnyTime } from "./rpc.js";

export type SaveBundle = (arweaveId: string, bytes: Uint8Array) => void;

interface NodeList extends AnchorList {
  rpc: string;
  bySignature: Map<string, Anchor>;
}

async function listOf(key: VerifierKey, rpc: string, network: Network): Promise<NodeList> {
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
  const sources = anchors.map(posted).map(
    (anchor): BundleSource => ({
      anchor,
      async load(accept) {
        const keep = (bytes: Uint8Array) => {
          accept(bytes);
          return bytes;
        };
        const bytes = await fetchAccepted(gateways, anchor.arweaveId, keep, silent);
        save?.(anchor.arweaveId, bytes);
      },
    }),
  );
  const nodes = new Set(rpcs.map(hostOf)).size;
  const notProven = notProvenOf(network, nodes);
  return { place: network.name, sources, nodes, ignored: fullest.ignored, problems, notProven };
}
