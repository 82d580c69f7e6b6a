// What is wrong with the bundles as a set, and what is missing from it.

import { type Problem, unchecked } from "../core/problem.js";
import type { Evidence } from "./evidence.js";
import type { Gathered } from "./gather.js";
import type { Linked } from "./links.js";

const SYMPTOMS_OF_A_FORK = ["fork", "consistency_failed", "entry_edited"];

/**
 * A lost bundle is made good by a later one that goes back over its entries, or has the same bodies and forgets.
 * One with neither bodies nor forgets may have held only a checkpoint, and is made good by that checkpoint's proof.
 */
export function isCovered(gathered: Gathered[], index: number, replayed: number): boolean {
  const { anchor, problem } = gathered[index] ?? {};
  if (!anchor || problem?.code !== "bundle_unavailable") return false;
  const { log, root, leaves } = anchor.memo;
  return gathered.slice(index + 1).some(({ bundle }) => {
    if (!bundle) return false;
    const isReissue = bundle.root === root && bundle.checkpoint.size === log.size;
    if (log.size > replayed) return isReissue && leaves === 0 && bundle.previousSize < log.size;
    return isReissue || (bundle.entries > 0 && bundle.first < log.size) || (leaves > 0 && bundle.root === root);
  });
}

/** The sizes of anchors that some bundle says it follows, and that are not there. */
function absentSizes(gathered: Gathered[]): number[] {
  const present = new Set([0]);
  for (const { anchor, bundle } of gathered) {
    const size = anchor?.memo.log.size ?? bundle?.checkpoint.size;
    // An anchor that repeats the size before it is not the one that first reached that size.
    if (size && size !== bundle?.previousSize) present.add(size);
  }
  return gathered.flatMap(({ bundle }) => bundle?.previousSize ?? []).filter((size) => !present.has(size));
}

/** Names the first cause, and leaves out what merely follows from it. */
export function problemsOf(
  gathered: Gathered[],
  covered: Set<Gathered>,
  linked: Linked,
  published: number,
  place: Evidence["place"],
): Problem[] {
  const ofBundles = gathered.flatMap((item) => (item.problem && !covered.has(item) ? [item.problem] : []));
  if (linked.contradiction) {
    // A changed proof breaks its bundle's signature too.
    const isProof = linked.contradiction.code === "consistency_failed";
    const symptoms = isProof ? [...SYMPTOMS_OF_A_FORK, "bundle_signature_invalid"] : SYMPTOMS_OF_A_FORK;
    return [linked.contradiction, ...ofBundles.filter(({ code }) => !symptoms.includes(code))];
  }
  if (ofBundles.length > 0) return ofBundles;
  if (linked.onLog.size === 0) {
    const where = place === "folder" ? "The folder holds no bundle" : `The ${place} node lists no anchor by this key`;
    return [unchecked("no_anchor", `${where}, so there is nothing to check.`)];
  }
  const absent = absentSizes(gathered);
  if (place !== "folder" && absent.length > 0) {
    return [
      unchecked(
        "history_gap",
        `The node lacks the anchor of ${absent[0]} entries, which a later one follows. Try another node.`,
      ),
    ];
  }
  const lost = absent.find((size) => size > linked.replayed);
  if (lost) return [unchecked("bundle_missing", `The bundle that anchors ${lost} entries is missing.`)];
  if (gathered.some(({ needs }) => needs))
    return [unchecked("bundle_missing", `The bundle that holds entry ${published} is missing.`)];
  if (linked.loose) return [linked.loose];
  if (published > linked.replayed) {
    const range = `Entries ${linked.replayed} to ${published - 1}`;
    return [unchecked("entries_incomplete", `${range} are published, but do not add up to any signed checkpoint.`)];
  }
  return [];
}
