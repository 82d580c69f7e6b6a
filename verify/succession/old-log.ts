// The log of a key that a thief may hold. Nothing that he adds to it may stop the check, so it is read in parts.
import { equalBytes } from "@noble/ciphers/utils.js";
import { type BundleHeader, parseBundle } from "../core/bundle.js";
import { type TreeHead, verifyConsistency } from "../core/merkle.js";
import type { VerifierKey } from "../core/note.js";
import { asProblem } from "../core/problem.js";
import type { BundleSource, Evidence } from "../log/evidence.js";
import { type AnchoredLog, checkLog } from "../log/log.js";
import type { Tree } from "../log/tree.js";

export const isSameHead = (one: TreeHead) => (other: TreeHead) =>
  one.size === other.size && equalBytes(one.root, other.root);

export const isOnTree = (tree: Tree, { size, root }: TreeHead) =>
  size <= tree.size && equalBytes(tree.rootAt(size), root);

const NO_HEAD: TreeHead = { size: 0, root: new Uint8Array() };

/** An anchor, and its bundle if the key signed that and it can be had. */
export interface Sighted {
  head?: TreeHead | undefined;
  bundle?: BundleHeader | undefined;
}

export interface Surveyed extends Sighted {
  source: BundleSource;
  hasCommitment?: boolean;
  /** Whether it has entries, and they go as far as its checkpoint. */
  reachesHead?: boolean;
}

/** The anchors that are one of `heads`, or that a chain of consistency proofs puts before one. */
export function tiedTo<One extends Sighted>(heads: TreeHead[], anchors: One[]): One[] {
  const good = new Map(heads.map((head) => [head.size, head]));
  const isGood = (head?: TreeHead) => head !== undefined && isSameHead(head)(good.get(head.size) ?? NO_HEAD);
  const bySize = new Map<number, TreeHead[]>();
  for (const { head } of anchors) {
    const ofSize = head && (bySize.get(head.size) ?? []);
    if (ofSize && !ofSize.some(isSameHead(head))) bySize.set(head.size, [...ofSize, head]);
  }
  for (const { head, bundle } of anchors.toSorted((a, b) => (b.head?.size ?? 0) - (a.head?.size ?? 0))) {
    if (!bundle || !isGood(head)) continue;
    const isExtended = (older: TreeHead) => verifyConsistency(older, bundle.checkpoint, bundle.consistency);
    const older = bySize.get(bundle.previousSize)?.find(isExtended);
    if (older) good.set(older.size, older);
  }
  return anchors.filter(({ head }) => isGood(head));
}

export class OldLog {
  readonly #surveyed = new Map<BundleSource, Surveyed>();

  constructor(
    readonly key: VerifierKey,
    readonly evidence: Evidence,
  ) {}

  /** A bundle that is missing or broken is no fault here. */
  async look(source: BundleSource): Promise<Surveyed> {
    const known = this.#surveyed.get(source);
    if (known) return known;
    const found: Surveyed = { source, head: source.anchor?.head };
    const accept = (bytes: Uint8Array) => {
      const bundle = parseBundle(bytes, this.key);
      source.anchor?.checkBundle(bundle);
      const { entries, bodies: _, ...header } = bundle;
      found.head = header.checkpoint;
      found.bundle = header;
      found.hasCommitment = entries.some(({ entry }) => entry.type === "event" && entry.action === "successor");
      found.reachesHead = entries.length > 0 && header.first + entries.length === header.checkpoint.size;
    };
    await source.load(accept).catch(asProblem);
    this.#surveyed.set(source, found);
    return found;
  }

  /** On a network, how many anchors there are up to the last that is one of `heads`. */
  lengthUpTo(heads: TreeHead[]): number {
    return this.evidence.sources.findLastIndex(({ anchor }) => !anchor || heads.some(isSameHead(anchor.head))) + 1;
  }

  /** Nothing is fetched of the anchors that were posted after the last of `heads`. */
  async survey(heads: TreeHead[] = []): Promise<Surveyed[]> {
    const all = [];
    for (const source of this.evidence.sources.slice(0, this.lengthUpTo(heads))) all.push(await this.look(source));
    return all;
  }

  /** The log that some of the anchors fix, if the ordinary check finds nothing wrong with those. */
  async soundPart(sources: BundleSource[]): Promise<AnchoredLog | undefined> {
    const log = await checkLog(this.key, { ...this.evidence, sources, problems: [] }).catch(asProblem);
    return "facts" in log && log.problems.length === 0 ? log : undefined;
  }

  /** A sound part on which one of `heads` lies, and the size of the largest that does. It may go on beyond that. */
  async through(heads: TreeHead[]): Promise<{ log: AnchoredLog; size: number } | undefined> {
    const { sources } = this.evidence;
    const tied = tiedTo(heads, await this.survey(heads)).filter(({ bundle }) => bundle);
    const largest = Math.max(...tied.map(({ head }) => head?.size ?? 0));
    const firstOfLargest = tied.findIndex(({ head }) => head?.size === largest);
    const parts = [tied, tied.slice(0, firstOfLargest + 1)].map((part) => part.map(({ source }) => source));
    let best: { log: AnchoredLog; size: number } | undefined;
    // A head that was never anchored lies under the next anchor, whatever the thief has posted since.
    const toNext = sources.findIndex(({ anchor }) => anchor && heads.every(({ size }) => size <= anchor.head.size)) + 1;
    const starts = new Set([this.lengthUpTo(heads), toNext, sources.length]);
    for (const part of [...parts, ...[...starts].map((length) => sources.slice(0, length))]) {
      const log = await this.soundPart(part);
      const size = Math.max(0, ...heads.filter((head) => log?.locate(head) === "on").map((head) => head.size));
      if (log && size > 0 && (!best || log.replayed > best.log.replayed)) best = { log, size };
      if (best && best.log.replayed >= best.size) break;
    }
    return best;
  }
}
