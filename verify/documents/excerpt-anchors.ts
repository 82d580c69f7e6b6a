// Holds what a document shows, and the anchors that it states, against the anchored log.
// docs/formats.md, "Documents against anchors".
import { equalBytes } from "@noble/ciphers/utils.js";
import { hex } from "@scure/base";
import type { Dated } from "../core/dates.js";
import { type Claims, failed, unchecked } from "../core/problem.js";
import { counted, UNANCHORED } from "../log/claims.js";
import { fork } from "../log/consistency.js";
import type { AnchoredLog, AnchorFacts } from "../log/log.js";
import { checkMadeAfter, type ProvenExcerpt } from "./excerpt.js";
import type { ShownRequest, StatedAnchor } from "./formats.js";

/** For a disclosure or certificate. With anchors named, all that it shows must lie within them. */
export function checkWhollyAnchored(
  excerpt: ProvenExcerpt,
  asserted: { generated_at: string; anchors: StatedAnchor[] },
  log: AnchoredLog | undefined,
): Claims {
  if (!log) return { proven: [], notProven: [UNANCHORED] };
  const last = excerpt.entries.at(-1)?.seq ?? 0;
  const isPastNewest = log.newest && last >= log.newest.size;
  if (isPastNewest || last >= anchoredSize(excerpt, log)) {
    throw unchecked("not_anchored", `Entry ${last} is signed, and no anchor that was found covers it yet.`);
  }
  const daysOfItsLog = log.days.filter(({ seq }) => seq < excerpt.checkpoint.size);
  checkMadeAfter(asserted.generated_at, daysOfItsLog);
  checkTailFollows(excerpt, log);
  const time = log.anchorOf(last)?.block_time;
  return {
    proven: [`All this is in the anchored log${time ? `, and had been fixed by ${time}` : ""}.`],
    notProven: checkStatedAnchors(asserted.anchors, log),
  };
}

/** A write is dated when it begins, so one of the day before may still be under way just after midnight. */
const WRITE_MS = 3_600_000;

/** The entries that a document answers for. Its signer chooses its size, and could stop short of an earlier day's. */
export function knownToSigner(size: number, madeAt: string): (entry: Dated) => boolean {
  const firstOpenDay = new Date(Date.parse(madeAt) - WRITE_MS).toISOString().slice(0, 10);
  return ({ seq, day }) => seq < size || day < firstOpenDay;
}

/** An entry that no anchor holds could bear any date. It cannot be earlier than those that were replayed before it. */
export function checkTailFollows({ entries }: ProvenExcerpt, log: AnchoredLog): void {
  const lastDay = log.days.at(-1)?.day ?? "";
  const early = entries.find(({ seq, day }) => seq >= log.replayed && day < lastDay);
  if (early) throw failed("day_decreased", `Entry ${early.seq} is dated before the anchored entries that it follows.`);
}

/** How many of the excerpt's log's entries the anchors fix. Throws unless one of the two logs begins with the other. */
export function anchoredSize({ checkpoint, entries, leaves, prefixes }: ProvenExcerpt, log: AnchoredLog): number {
  const { newest } = log;
  const heads = [checkpoint, ...prefixes];
  if (!newest) throw unchecked("not_anchored", "No anchor could be checked, so the file is tied to none.");
  const hasHeadOffLog = heads.some((head) => log.locate(head) === "off");
  const differsFromReplayed = entries.some(({ seq }, i) => !equalBytes(leaves.at(i), log.leafAt(seq) ?? leaves.at(i)));
  if (hasHeadOffLog || differsFromReplayed) throw fork(checkpoint, newest);
  const shared = Math.min(checkpoint.size, newest.size);
  if (heads.some((head) => head.size === shared && log.locate(head) === "on")) return shared;
  const sizes = `The file is of ${checkpoint.size} entries and the newest anchor found is of ${newest.size}`;
  throw checkpoint.size > newest.size
    ? unchecked("anchors_behind", `${sizes}, which the file does not tie itself to. A newer anchor may be missing.`)
    : unchecked("not_anchored", `${sizes}. The file is older, and no anchor or replayed entries tell its root.`);
}

/** A request's other tombstones may be the late ones. */
export function checkRequestsWhole(requests: ShownRequest[], { seqs }: ProvenExcerpt, log: AnchoredLog): void {
  const shown = new Set(requests.map(({ proven }) => proven.seq));
  const missing = log.tombstones.find(({ seq, request }) => shown.has(request) && !seqs.has(seq));
  if (!missing) return;
  const tombstone = `the anchored tombstone at entry ${missing.seq}, dated ${missing.day}`;
  throw failed("erasure_omitted", `The file shows a request, and leaves out ${tombstone}, which belongs to it.`);
}

/** The file's own log holds every anchor that it states, so one that the anchored log lacks is false. */
function isMisstated(stated: StatedAnchor, found: AnchorFacts | undefined, log: AnchoredLog): boolean {
  const { network, size, root, day, block_time: time } = stated;
  if (log.locate({ size, root: hex.decode(root) }) === "off") return true;
  if (!found) return false;
  const isSameAnchor = network === log.facts.place && size === found.size && root === found.root && day === found.day;
  // A time that either side does not know contradicts nothing.
  const isSameTime = !time || !found.block_time || time === found.block_time;
  return !isSameAnchor || !isSameTime;
}

/** Fails on an anchor that the log or the network tells otherwise. Gives what the reader should know of the rest. */
export function checkStatedAnchors(stated: StatedAnchor[], log: AnchoredLog): string[] {
  const { place, anchors } = log.facts;
  const bySignature = new Map(anchors.map((anchor) => [anchor.signature, anchor]));
  let unlisted = 0;
  for (const anchor of stated) {
    const found = bySignature.get(anchor.transaction ?? "");
    if (isMisstated(anchor, found, log)) {
      throw failed("anchor_misstated", `The anchor of ${anchor.size} entries is not as the file states it.`);
    }
    if (!found && anchor.network === place && place !== "folder") unlisted++;
  }
  if (unlisted === 0) return [];
  return [`${counted(unlisted, "anchor")} that the file states and the ${place} node does not list.`];
}
