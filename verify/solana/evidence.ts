import type { VerifierKey } from "../core/note.js";
import { type Problem, unchecked } from "../core/problem.js";
import type { BundleSource, Evidence } from "../log/evidence.js";
import { type Anchor, type AnchorList, listAnchors } from "./anchors.js";
import { fetchAccepted } from "./gateway.js";
import { hostOf } from "./http.js";
import type { Endpoints, Network } from "./networks.js";
import { isSameTime, withAnyTime } from "./rpc.js";

export type Save = (arweaveId: string, bytes: Uint8Array) => void;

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

/** Every node must answer, and all must list the same anchors at the same times. */
export async function fromNetwork(
  key: VerifierKey,
  { network, rpcs, gateways }: Endpoints,
  save?: Save,
): Promise<Evidence> {
  const lists = await Promise.all(rpcs.map((rpc) => listOf(key, rpc, network)));
  const fullest = lists.reduce((best, list) => (list.anchors.length > best.anchors.length ? list : best));
  const toldOf = ({ signature }: Anchor) => lists.map(({ bySignature }) => bySignature.get(signature));
  const anchors = fullest.anchors.map((anchor) => withAnyTime(anchor, toldOf(anchor)));
  const problems = lists.flatMap((list) => disagreement(list, anchors) ?? []);
  const silent = new Map<string, Problem>();
  const sources = anchors.map(
    (anchor): BundleSource => ({
      anchor,
      async load(accept) {
        const id = anchor.memo.arweaveId;
        const keep = (bytes: Uint8Array) => {
          accept(bytes);
          return bytes;
        };
        const bytes = await fetchAccepted(gateways, id, keep, silent);
        save?.(id, bytes);
      },
    }),
  );
  return { place: network.name, sources, nodes: new Set(rpcs.map(hostOf)).size, ignored: fullest.ignored, problems };
}
