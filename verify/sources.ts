// Where bundles come from: a folder, or the anchors that a network lists.
import { type Anchor, type AnchorList, listAnchors } from "./anchors.js";
import { BUNDLE_FAMILY } from "./bundle.js";
import { hasMoreValues, isObject, parseJson } from "./encoding.js";
import { fetchAccepted } from "./gateway.js";
import { hostOf } from "./http.js";
import { LIMITS } from "./limits.js";
import type { Endpoints, Network, NetworkName } from "./networks.js";
import type { VerifierKey } from "./note.js";
import { asProblem, type Problem, unchecked } from "./problem.js";
import { isSameTime, withAnyTime } from "./rpc.js";

export interface BundleSource {
  anchor?: Anchor;
  /** Hands the bundle to `accept`, which throws if it is wrong. Nothing is kept, so this may be called twice. */
  load(accept: (bytes: Uint8Array) => void): Promise<void>;
}

export interface Evidence {
  place: "folder" | NetworkName;
  sources: BundleSource[];
  nodes: number;
  /** In a folder, `unrelated` counts other JSON files as they are met. */
  ignored: AnchorList["ignored"];
  problems: Problem[];
}

export interface InputFile {
  name: string;
  size: number;
  read(): Promise<Uint8Array>;
}

export const isBundleName = (name: string): boolean => /^[^.].*\.json$/is.test(name);

/** Whole JSON with no mark of a bundle, such as a report saved beside them. A damaged bundle does not pass for it. */
export function isOtherJson(bytes: Uint8Array): boolean {
  if (hasMoreValues(bytes, LIMITS.bundleValues)) return false;
  const json = parseJson(bytes);
  if (!isObject(json)) return json !== undefined;
  return !("forgets" in json) && !(typeof json.format === "string" && json.format.startsWith(BUNDLE_FAMILY));
}

export function fromFolder(files: InputFile[]): Evidence {
  if (files.length > LIMITS.bundles) throw unchecked("too_large", `A folder holds at most ${LIMITS.bundles} bundles.`);
  const ignored = { failed: 0, strangers: 0, unrelated: 0 };
  const sources = files.map(
    (file): BundleSource => ({
      async load(accept) {
        if (file.size > LIMITS.bundleBytes)
          throw unchecked("too_large", `${file.name} is over ${LIMITS.bundleBytes} bytes.`);
        const bytes = await file.read();
        try {
          accept(bytes);
        } catch (error) {
          if (!isOtherJson(bytes)) throw asProblem(error).at(file.name);
          ignored.unrelated++;
        }
      },
    }),
  );
  return { place: "folder", sources, nodes: 0, ignored, problems: [] };
}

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
