// The anchors of PADAM and CODE Eternal. They have no log and no co-signer, so they prove much less than ours.
import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import { forgetLeaf, readBundleJson } from "../core/bundle.js";
import { decode, isObject, parseCount, repeatsAMember, utf8 } from "../core/encoding.js";
import { leafHash, rootOf, verifyInclusion } from "../core/merkle.js";
import { failed, unchecked } from "../core/problem.js";

export interface ForeignMemo {
  system: "PADAM" | "CODE Eternal";
  root: string;
  leaves: number;
  /** CODE Eternal publishes no bundle. */
  arweaveId?: string;
}

/** A leaf hash, its position from 0, and its sibling hashes from the bottom up. */
export interface LeafPath {
  leaf: Uint8Array;
  index: number;
  path: Uint8Array[];
}

export const PADAM_FORMATS = ["padam-l3/1", "padam-l3/2"];

const PADAM = /^PADAM-NOCTURNE v1 root=([0-9a-f]{64}) n=(\d+) ar=([\w-]{43}) d=\S+$/;
const CODE_ETERNAL = /^AIFA-ANCHOR v1 \S+ root=([0-9a-f]{64}) n=(\d+)$/;

export function parseForeignMemo(text: string): ForeignMemo | undefined {
  const [, root, n, arweaveId] = PADAM.exec(text) ?? CODE_ETERNAL.exec(text) ?? [];
  const leaves = parseCount(n);
  if (!root || leaves === undefined) return undefined;
  return { system: arweaveId ? "PADAM" : "CODE Eternal", root, leaves, arweaveId };
}

export function checkPadamBundle(bytes: Uint8Array, memo: ForeignMemo) {
  const json = readBundleJson(bytes);
  const { format, records, forgets = [], root } = json;
  if (!PADAM_FORMATS.includes(String(format))) {
    throw unchecked("format_unsupported", `The bundle's format is neither ${PADAM_FORMATS.join(" nor ")}.`);
  }
  if (repeatsAMember(bytes, json)) throw failed("bundle_malformed", "The bundle gives a member twice.");
  const malformed = () => failed("bundle_malformed", "The bundle's records or forgets are ill-formed.");
  if (!Array.isArray(records) || !records.every(isObject) || !Array.isArray(forgets) || !forgets.every(isObject)) {
    throw malformed();
  }
  const idsCovered = format === "padam-l3/2";
  const recordLeaves = records.map(({ id, data }) => {
    const body = decode(base64, data);
    // A separator inside an id would let bytes move between the id and the body.
    if (!body || (idsCovered && (typeof id !== "string" || id.includes("\x1f")))) throw malformed();
    return leafHash(idsCovered ? concatBytes(utf8(`${id}\x1f`), body) : body);
  });
  const forgetLeaves = forgets.map(({ id, destroyed_at: time }) => {
    if (typeof id !== "string" || id.includes("|") || typeof time !== "string") throw malformed();
    return forgetLeaf(id, time);
  });
  const leaves = [...recordLeaves, ...forgetLeaves];
  if (root !== memo.root || leaves.length !== memo.leaves || bytesToHex(rootOf(leaves)) !== memo.root) {
    throw failed("bundle_changed", "The bundle is not the one that its memo anchors.");
  }
  return { records: records.length, forgets: forgets.length, idsCovered };
}

/** Promoting an odd node, as these systems do, gives the tree of RFC 6962. */
export function checkLeafPath({ leaf, index, path }: LeafPath, memo: { root: string; leaves: number }): void {
  if (!verifyInclusion(leaf, index, { size: memo.leaves, root: hexToBytes(memo.root) }, path)) {
    throw failed("inclusion_failed", `The path does not lead from leaf ${index} to the anchored root.`);
  }
}
