// From a key and its bundles to the log that they fix.
import { equalBytes } from "@noble/ciphers/utils.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { type Dated, type Fixing, isoTime } from "../core/dates.js";
import type { Continued } from "../core/entry.js";
import type { TreeHead } from "../core/merkle.js";
import type { Checkpoint, VerifierKey } from "../core/note.js";
import { type Problem, unchecked } from "../core/problem.js";
import { checkConsistency, fork, type SignedHead } from "./consistency.js";
import type { Evidence } from "./evidence.js";
import { coveredLosses, faultsOf, gapIn } from "./gaps.js";
import { type CheckLines, type Gathered, headOf } from "./gather.js";
import { againstKept, type KeptLog, keptOf, readLog } from "./kept.js";
import { firstPassing } from "./packed.js";
import type { ReplayedTombstone, StatusReceipt, SuccessorEvent } from "./rules.js";

export interface AnchorFacts {
  size: number;
  /** The log root, in hex. */
  root: string;
  /** On a network: the transaction, its bundle's id and day, and its block time (ISO 8601) if the node knows it. */
  signature?: string;
  arweave_id?: string;
  day?: string;
  block_time?: string | null;
  /** `covered` is a lost bundle whose entries a later one repeats. */
  bundle: "checked" | "covered" | "unchecked";
}

/** What a verdict tells of the log. */
export interface LogFacts {
  place: string;
  nodes: number;
  /** Smallest first. */
  anchors: AnchorFacts[];
  /** The newest signed checkpoint. A verdict gives it only if it passed, to keep for `--since`. */
  checkpoint: string | null;
  /** Up to which size consistency and entries were checked, and how many bodies and tombstones lie within that. */
  checked: { consistency: number; entries: number; bodies: number; tombstones: number };
  ignored: Evidence["ignored"];
}

/** The log as its anchors fix it: only what is proven to lie on the newest. Entries read beyond that are left out. */
export interface AnchoredLog {
  facts: LogFacts;
  problems: Problem[];
  /** What a later run can go on from, if the whole check passes. */
  kept: KeptLog;
  /** Every copy of the newest checkpoint, since each may bear other cosignatures. */
  newestNotes: string[];
  /** The earliest anchor that covers the entry at `seq`. */
  anchorOf(seq: number): AnchorFacts | undefined;
  newest: SignedHead | undefined;
  /** The outside times of heads that lie on it: of blocks, and then of the witnesses and authorities that were named. */
  fixings: Fixing[];
  /** How many entries were replayed. */
  replayed: number;
  /** Among those: the tombstones, the first entry of each day, the positions of recoveries, and the successor events. */
  tombstones: ReplayedTombstone[];
  days: Dated[];
  recoveries: number[];
  successors: SuccessorEvent[];
  /** The log that entry 0 cites, if that was replayed. */
  continues: Continued | undefined;
  /** `off` is a proven fork. `beyond` is larger than the newest anchor. `unknown` has no root to compare with. */
  locate(head: TreeHead): "on" | "off" | "beyond" | "unknown";
  /** The leaf hash of a replayed entry. */
  leafAt(seq: number): Uint8Array | undefined;
  /** The positions of the replayed records among the first `size` entries, erased or not. */
  recordsWithin(size: number): number[];
  /** The replayed erasures and `request` events. */
  steps(): Dated[];
  /** The first of those events. */
  firstRequestEvent: Dated | undefined;
  /** Each status that the replayed entries gave the record at `seq`. */
  historyOf(seq: number): StatusReceipt[];
  /** The last status that the replayed entries among the first `size` gave each of some records. */
  statusesWithin(records: number[], size: number): Map<number, StatusReceipt>;
}

/** With `kept`, step 1 goes on from an earlier run, and `kept` is used up. Steps 2 and 3 always judge the whole log. */
export async function checkLog(
  key: VerifierKey,
  evidence: Evidence,
  checkLines?: CheckLines,
  kept?: KeptLog,
): Promise<AnchoredLog> {
  const { place, sources, nodes, ignored } = evidence;

  // 1. Each bundle is checked by itself, and its entries are replayed.
  const reading = await readLog(key, evidence, checkLines, kept);
  const { replay, gathered } = reading;

  // 2. Every head that the key signed, in a bundle or a memo, must lie on the log of the largest.
  const bundles = gathered.flatMap(({ bundle }) => bundle ?? []);
  const checkpoints = bundles.map(({ checkpoint }) => checkpoint);
  const heads = [...checkpoints, ...sources.flatMap(({ anchor }) => anchor?.head ?? [])];
  for (const head of heads) replay.confirm(head);
  const tied = checkConsistency(heads, bundles, replay);

  // 3. No bundle may be wrong, and none missing.
  const covered = coveredLosses(gathered, tied.replayed);
  const faults = faultsOf(gathered, covered, tied);
  const gap = faults.length === 0 ? gapIn(gathered, tied, replay.tree.size, place) : undefined;

  // 4. Nothing that an earlier run saw may be contradicted, or gone.
  const lapse = kept && !reading.holdsAllKept ? againstKept(kept, reading, faults, gap) : undefined;
  const first = lapse ?? gap;
  const problems = [...evidence.problems, ...(first ? [first] : []), ...faults];

  const { tree, rules } = replay;
  const { onLog, replayed } = tied;
  const [newest] = onLog.values();
  const tombstones = rules.tombstones.filter(({ seq }) => seq < replayed);
  const anchors = gathered.flatMap((item) => factsOf(item, covered.has(item)) ?? []).sort((a, b) => a.size - b.size);
  const anchorsOnLog = anchors.filter(({ size }) => onLog.has(size));
  const newestNotes = checkpoints.filter(({ size }) => size === newest?.size).map(({ note }) => note);
  const [firstEvent = Infinity] = rules.requestEvents;
  const checked = {
    consistency: newest && !tied.untied ? newest.size : 0,
    entries: replayed,
    bodies: rules.bodiesBefore(replayed),
    tombstones: tombstones.length,
  };
  return {
    facts: { place, nodes, anchors, checkpoint: newestNotes.at(-1) ?? null, checked, ignored },
    problems,
    kept: keptOf(reading),
    newestNotes,
    anchorOf: (seq) => anchorsOnLog[firstPassing(anchorsOnLog, ({ size }) => size > seq)],
    newest,
    fixings: anchorsOnLog.flatMap((anchor) => blockOf(anchor) ?? []),
    replayed,
    tombstones,
    days: rules.dayStarts.filter(({ seq }) => seq < replayed),
    recoveries: rules.recoveries.filter((seq) => seq < replayed),
    successors: rules.successors.filter(({ seq }) => seq < replayed),
    continues: replayed > 0 ? rules.continues : undefined,
    locate({ size, root }) {
      const known = size <= replayed ? tree.rootAt(size) : onLog.get(size)?.root;
      if (known) return equalBytes(known, root) ? "on" : "off";
      return newest && size > newest.size ? "beyond" : "unknown";
    },
    leafAt: (seq) => (seq < replayed ? tree.leafAt(seq) : undefined),
    recordsWithin: (size) => rules.recordsWithin(Math.min(size, replayed)),
    steps: () => rules.stepsWithin(replayed),
    firstRequestEvent: firstEvent < replayed ? { seq: firstEvent, day: rules.dayOf(firstEvent) } : undefined,
    historyOf: (seq) => rules.historyOf(seq, replayed),
    statusesWithin: (records, size) => rules.statusesWithin(records, Math.min(size, replayed)),
  };
}

export const blockOf = ({ size, block_time: time }: AnchorFacts): Fixing | undefined =>
  time ? { size, time: Date.parse(time) / 1000, kind: "block", by: "its block" } : undefined;

function factsOf(item: Gathered, isCovered: boolean): AnchorFacts | undefined {
  const head = headOf(item);
  if (!head) return undefined;
  const { anchor } = item.source;
  const posted = anchor && {
    signature: anchor.signature,
    arweave_id: anchor.arweaveId,
    day: anchor.day,
    block_time: anchor.blockTime === null ? null : isoTime(anchor.blockTime),
  };
  const state = item.problem || item.needs ? "unchecked" : "checked";
  return { size: head.size, root: bytesToHex(head.root), ...posted, bundle: isCovered ? "covered" : state };
}

/** Checks that a checkpoint from elsewhere lies on the anchored log. */
export function checkOnLog(checkpoint: Checkpoint, log: AnchoredLog): void {
  const where = log.locate(checkpoint);
  if (where === "on") return;
  if (where === "off" && log.newest) throw fork(checkpoint, log.newest);
  const signed = `The key signed a log of ${checkpoint.size} entries`;
  if (where === "beyond") {
    const why = "Either a newer anchor is missing, or it was never made.";
    throw unchecked("anchors_behind", `${signed}, and the anchors found stop at ${log.newest?.size}. ${why}`);
  }
  throw unchecked("not_anchored", `${signed}, and no anchor or replayed entries tell its root.`);
}
