// What is wrong with the bundles as a set, and what is missing from it: the last rules of docs/formats.md, "The anchored log".
import { type Problem, unchecked } from "../core/problem.js";
import type { Consistency } from "./consistency.js";
import { isOnChain } from "./evidence.js";
import { type Gathered, headOf } from "./gather.js";

/** The lost bundles that a later one makes good. Only an anchor on a network can tell of a bundle that is not there. */
export function coveredLosses(gathered: Gathered[], replayed: number): Set<Gathered> {
  const isCovered = ({ source, problem }: Gathered, index: number) =>
    problem?.code === "bundle_unavailable" &&
    gathered.slice(index + 1).some(({ bundle }) => bundle && source.anchor?.isCoveredBy(bundle, replayed));
  return new Set(gathered.filter(isCovered));
}

/** What is wrong with the bundles that are there. It names the first cause, and leaves out what follows from it. */
export function faultsOf(gathered: Gathered[], covered: Set<Gathered>, { contradiction }: Consistency): Problem[] {
  const faults = gathered.filter((item) => !covered.has(item)).flatMap(({ problem }) => problem ?? []);
  if (!contradiction) return faults;
  const symptoms = ["fork", "consistency_failed", "entry_edited"];
  // A changed proof breaks its bundle's signature too.
  if (contradiction.code === "consistency_failed") symptoms.push("bundle_signature_invalid");
  return [contradiction, ...faults.filter(({ code }) => !symptoms.includes(code))];
}

/** The first thing that is missing from bundles with no fault. `published` entries were read from them without a gap. */
export function gapIn(gathered: Gathered[], tied: Consistency, published: number, place: string): Problem | undefined {
  if (tied.onLog.size === 0) {
    const where = isOnChain(place) ? `The ${place} node lists no anchor by this key` : "The folder holds no bundle";
    return unchecked("no_anchor", `${where}, so there is nothing to check.`);
  }
  const absent = absentSizes(gathered);
  if (isOnChain(place) && absent.length > 0) {
    const anchor = `the anchor of ${absent[0]} entries, which a later one follows`;
    return unchecked("history_gap", `The node lacks ${anchor}. Try another node.`);
  }
  // A folder may lack a bundle whose entries others repeat.
  const lost = absent.find((size) => size > tied.replayed);
  if (lost) return unchecked("bundle_missing", `The bundle that anchors ${lost} entries is missing.`);
  const isOneWaiting = gathered.some(({ needs }) => needs);
  if (isOneWaiting) return unchecked("bundle_missing", `The bundle that holds entry ${published} is missing.`);
  if (tied.untied) return tied.untied;
  if (published > tied.replayed) {
    const range = `Entries ${tied.replayed} to ${published - 1}`;
    return unchecked("entries_incomplete", `${range} are published, but do not add up to any signed checkpoint.`);
  }
  return undefined;
}

/** The sizes of anchors that some bundle says it follows, and that are not there. */
function absentSizes(gathered: Gathered[]): number[] {
  const present = new Set([0]);
  for (const item of gathered) {
    const size = headOf(item)?.size;
    // An anchor that repeats the size before it is not the one that first reached that size.
    if (size && size !== item.bundle?.previousSize) present.add(size);
  }
  return gathered.flatMap(({ bundle }) => bundle?.previousSize ?? []).filter((size) => !present.has(size));
}
