// The verifier's main job: from a key and its bundles to a verdict on the whole log.
import { equalBytes } from "@noble/ciphers/utils.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Dated } from "../core/dates.js";
import type { TreeHead } from "../core/merkle.js";
import type { VerifierKey } from "../core/note.js";
import type { Problem } from "../core/problem.js";
import type { Evidence } from "./evidence.js";
import { isCovered, problemsOf } from "./gaps.js";
import { type Gathered, gather, headOf, type NoteCheck } from "./gather.js";
import { linkHeads, type SignedHead } from "./links.js";
import { Replay } from "./replay.js";
import type { ReplayedTombstone, StatusReceipt } from "./rules.js";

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

export interface LogFacts {
  place: Evidence["place"];
  nodes: number;
  /** Smallest first. */
  anchors: AnchorFacts[];
  /** The newest signed checkpoint. A verdict gives it only if it passed, to keep for `--since`. */
  checkpoint: string | null;
  /** Up to which size consistency and entries were checked, and how many bodies and tombstones lie within that. */
  checked: { consistency: number; entries: number; bodies: number; tombstones: number };
  ignored: Evidence["ignored"];
}

/** `off` is a proven fork. `beyond` is larger than the newest anchor. `unknown` has no root to compare with. */
export type Standing = "on" | "off" | "beyond" | "unknown";

/** The log as its anchors fix it. The methods answer only for what is proven to lie on the newest anchor's log. */
export interface AnchoredLog extends LogFacts {
  problems: Problem[];
  newest: SignedHead | undefined;
  /** Every copy of the newest checkpoint, since each may bear other cosignatures. */
  newestNotes: string[];
  locate(head: TreeHead): Standing;
  /** The leaf hash of a replayed entry. */
  leafAt(seq: number): Uint8Array | undefined;
  /** Among the replayed entries: the tombstones, the first entry of each day, and the positions of recoveries. */
  tombstones: ReplayedTombstone[];
  days: Dated[];
  recoveries: number[];
  /** Each status that the replayed entries gave the record at `seq`. */
  historyOf(seq: number): StatusReceipt[];
  /** The earliest anchor that covers the entry at `seq`. */
  anchorOf(seq: number): AnchorFacts | undefined;
}

export async function checkLog(key: VerifierKey, evidence: Evidence, checkNote?: NoteCheck): Promise<AnchoredLog> {
  const replay = new Replay();
  const gathered = await gather(key, evidence.sources, replay, checkNote);
  const links = gathered.flatMap(({ bundle }) => bundle ?? []);
  const checkpoints = links.map(({ checkpoint }) => checkpoint);
  const heads = [...checkpoints, ...gathered.flatMap(({ anchor }) => (anchor ? headOf(anchor) : []))];
  for (const head of heads) replay.confirm(head);
  const linked = linkHeads(heads, links, replay.tree, replay.confirmed);
  const { replayed, onLog } = linked;

  const covered = new Set(gathered.filter((_, i) => isCovered(gathered, i, replayed)));
  const problems = [...evidence.problems, ...problemsOf(gathered, covered, linked, replay.tree.size, evidence.place)];
  const anchors = gathered.flatMap((item) => factsOf(item, covered.has(item))).sort((a, b) => a.size - b.size);
  const [newest] = onLog.values();
  const newestNotes = checkpoints.filter(({ size }) => size === newest?.size).map(({ note }) => note);
  const tombstones = replay.rules.tombstones.filter(({ seq }) => seq < replayed);
  return {
    place: evidence.place,
    nodes: evidence.nodes,
    anchors,
    checkpoint: newestNotes.at(-1) ?? null,
    checked: {
      consistency: heads.every(({ size }) => onLog.has(size)) ? (newest?.size ?? 0) : 0,
      entries: replayed,
      bodies: replay.rules.bodiesBefore(replayed),
      tombstones: tombstones.length,
    },
    ignored: evidence.ignored,
    problems,
    newest,
    newestNotes,
    locate({ size, root }) {
      const known = size <= replayed ? replay.tree.rootAt(size) : onLog.get(size)?.root;
      if (known) return equalBytes(known, root) ? "on" : "off";
      return newest && size > newest.size ? "beyond" : "unknown";
    },
    leafAt: (seq) => (seq < replayed ? replay.tree.leafAt(seq) : undefined),
    tombstones,
    days: replay.rules.dayStarts.filter(({ seq }) => seq < replayed),
    recoveries: replay.rules.recoveries.filter((seq) => seq < replayed),
    historyOf: (seq) => replay.rules.historyOf(seq, replayed),
    anchorOf: (seq) => anchors.find(({ size }) => size > seq && onLog.has(size)),
  };
}

function factsOf({ anchor, bundle, problem, needs }: Gathered, covered: boolean): AnchorFacts[] {
  const head = anchor?.memo.log ?? bundle?.checkpoint;
  if (!head) return [];
  const onChain = anchor && {
    signature: anchor.signature,
    arweave_id: anchor.memo.arweaveId,
    day: anchor.memo.day,
    block_time: anchor.blockTime === null ? null : new Date(anchor.blockTime * 1000).toISOString(),
  };
  const state = problem || needs ? "unchecked" : "checked";
  return [{ size: head.size, root: bytesToHex(head.root), ...onChain, bundle: covered ? "covered" : state }];
}
