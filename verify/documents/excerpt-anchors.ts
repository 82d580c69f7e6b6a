// Holds what a document shows, and the anchors that it states, against the anchored log.
import { equalBytes } from "@noble/ciphers/utils.js";
import { hex } from "@scure/base";
import { failed, unchecked } from "../core/problem.js";
import { counted } from "../log/claims.js";
import { fork } from "../log/links.js";
import type { AnchoredLog, AnchorFacts } from "../log/log.js";
import type { Request } from "./erasures.js";
import type { OpenedExcerpt } from "./excerpt.js";
import type { StatedAnchor } from "./formats.js";

/** An entry that no anchor holds could bear any date. It cannot be earlier than those that were replayed before it. */
export function checkTailFollows({ entries }: OpenedExcerpt, log: AnchoredLog): void {
  const lastDay = log.days.at(-1)?.day ?? "";
  const early = entries.find(({ seq, day }) => seq >= log.checked.entries && day < lastDay);
  if (early) throw failed("day_decreased", `Entry ${early.seq} is dated before the anchored entries that it follows.`);
}

/** How many of the excerpt's log's entries the anchors fix. Throws unless one of the two logs begins with the other. */
export function anchoredSize({ checkpoint, leaves, prefixes }: OpenedExcerpt, log: AnchoredLog): number {
  const { newest } = log;
  const heads = [checkpoint, ...prefixes];
  if (!newest) throw unchecked("not_anchored", "No anchor could be checked, so the file is tied to none.");
  const differs = ([seq, leaf]: [number, Uint8Array]) => !equalBytes(leaf, log.leafAt(seq) ?? leaf);
  if (heads.some((head) => log.locate(head) === "off") || [...leaves].some(differs)) throw fork(checkpoint, newest);
  const shared = Math.min(checkpoint.size, newest.size);
  if (heads.some((head) => head.size === shared && log.locate(head) === "on")) return shared;
  const sizes = `The file is of ${checkpoint.size} entries and the newest anchor found is of ${newest.size}`;
  throw checkpoint.size > newest.size
    ? unchecked("anchors_behind", `${sizes}, which the file does not tie itself to. A newer anchor may be missing.`)
    : unchecked("not_anchored", `${sizes}. The file is older, and no anchor or replayed entries tell its root.`);
}

/** A request's other tombstones may be the late ones. */
export function checkRequestsWhole(requests: Request[], { leaves }: OpenedExcerpt, log: AnchoredLog): void {
  const shown = new Set(requests.map(({ proven }) => proven.seq));
  const missing = log.tombstones.find(({ seq, request }) => shown.has(request) && !leaves.has(seq));
  if (!missing) return;
  const tombstone = `the anchored tombstone at entry ${missing.seq}, dated ${missing.day}`;
  throw failed("erasure_omitted", `The file shows a request, and leaves out ${tombstone}, which belongs to it.`);
}

/** The file's own log holds every anchor that it states, so one that the anchored log lacks is false. */
function isMisstated(stated: StatedAnchor, found: AnchorFacts | undefined, log: AnchoredLog): boolean {
  const { network, size, root, day, block_time: time } = stated;
  if (log.locate({ size, root: hex.decode(root) }) === "off") return true;
  if (!found) return false;
  const isOtherTime = Boolean(time && found.block_time && time !== found.block_time);
  return network !== log.place || size !== found.size || root !== found.root || day !== found.day || isOtherTime;
}

/** Fails on an anchor that the log or the network tells otherwise. Gives what the reader should know of the rest. */
export function checkStatedAnchors(stated: StatedAnchor[], log: AnchoredLog): string[] {
  const bySignature = new Map(log.anchors.map((anchor) => [anchor.signature, anchor]));
  let unlisted = 0;
  for (const anchor of stated) {
    const found = bySignature.get(anchor.transaction ?? "");
    if (isMisstated(anchor, found, log)) {
      throw failed("anchor_misstated", `The anchor of ${anchor.size} entries is not as the file states it.`);
    }
    if (!found && anchor.network === log.place && log.place !== "folder") unlisted++;
  }
  return unlisted > 0
    ? [`${counted(unlisted, "anchor")} that the file states and the ${log.place} node does not list.`]
    : [];
}
