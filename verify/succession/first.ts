// Which commitment came first. A thief can sign a whole new history, so the log alone never shows that.
import { attempt } from "../core/encoding.js";
import type { Continued } from "../core/entry.js";
import type { Checkpoint } from "../core/note.js";
import { failed } from "../core/problem.js";
import type { Succession } from "../core/statement.js";
import { checkQuorum, type Quorum } from "../core/witness.js";
import { isOnChain } from "../log/evidence.js";
import type { KeptLog } from "../log/kept.js";
import type { AnchoredLog } from "../log/log.js";
import type { SuccessorEvent } from "../log/rules.js";
import { isOnTree, type OldLog } from "./old-log.js";

/** The thief can name any number of heads, and each start of the history is a whole check. */
const MOST_STARTS = 4;

export type Voucher = "network" | "state" | "since" | "witness";

export const VOUCHERS: Record<Voucher, string> = {
  network: "the order of the old address's history",
  state: "this monitor's earlier state",
  since: "the checkpoint given with --since",
  witness: "the named witnesses",
};

/** The `successor` events of the history that is known to have come first. There is at least one. */
export interface First {
  by: Voucher;
  events: [SuccessorEvent, ...SuccessorEvent[]];
  /** What its entry 0 cites. */
  continues: Continued | undefined;
  /** Entries under `since` were not seen, and they may hold another commitment or a replacement. */
  isSinceUnread?: boolean;
}

/** What the user has that the thief cannot change. */
export interface Vouchers {
  kept?: KeptLog | undefined;
  since?: Checkpoint | undefined;
  quorum?: Quorum | undefined;
}

function firstOf(by: Voucher, log?: Pick<AnchoredLog, "successors" | "continues">, size = Infinity): First | undefined {
  const [first, ...later] = log?.successors.filter(({ seq }) => seq < size) ?? [];
  return first && { by, events: [first, ...later], continues: log?.continues };
}

const isCosigned = ({ note }: Checkpoint, quorum: Quorum) => attempt(() => checkQuorum([note], quorum)) !== undefined;

/** The fewest anchors that publish a commitment and the entries up to a signed head, and that end as the quorum demands. */
async function shortestStart(old: OldLog, quorum?: Quorum): Promise<{ length: number; size?: number } | undefined> {
  let [hasCommitment, isReplayed] = [false, false];
  for (const [index, source] of old.evidence.sources.entries()) {
    const { bundle, ...found } = await old.look(source);
    hasCommitment ||= found.hasCommitment === true;
    isReplayed ||= hasCommitment && found.reachesHead === true;
    if (!isReplayed || !bundle) continue;
    if (!quorum) return { length: index + 1 };
    if (isCosigned(bundle.checkpoint, quorum)) return { length: index + 1, size: bundle.checkpoint.size };
  }
  return undefined;
}

/**
 * A start of the address's history that verifies by itself is the first history, whatever follows it. No anchor in it is
 * passed over, since one that cannot be read may be the owner's. A longer start can hold the repair of a lost bundle.
 */
async function byOrderOfAnchors(old: OldLog, successions: Succession[], quorum?: Quorum): Promise<First | undefined> {
  const { sources, beforeUnknownMemo = sources.length } = old.evidence;
  const start = await shortestStart(old, quorum);
  if (!start) return undefined;
  const { length: shortest, size: witnessed } = start;
  const longer = [...successions.map(({ goodHeads }) => old.lengthUpTo(goodHeads)), beforeUnknownMemo];
  const lengths = [...new Set([shortest, ...longer])].filter((one) => shortest <= one && one <= beforeUnknownMemo);
  for (const length of lengths.slice(0, MOST_STARTS)) {
    const first = firstOf("network", await old.soundPart(sources.slice(0, length)), witnessed);
    if (first) return first;
  }
  return undefined;
}

/** A witness cosigns only what extends all that it has cosigned before. */
async function byWitnesses(old: OldLog, quorum: Quorum): Promise<First | undefined> {
  const ofBundles = (await old.survey()).flatMap(({ bundle }) => bundle?.checkpoint ?? []);
  const checkpoints = [...ofBundles, ...(old.evidence.tiles ? [old.evidence.tiles.checkpoint] : [])];
  const largest = checkpoints.sort((a, b) => b.size - a.size).find((one) => isCosigned(one, quorum));
  return largest && firstOf("witness", (await old.through([largest]))?.log, largest.size);
}

/** Each may have seen a replacement that another has not. If they contradict each other, one has seen the thief's log. */
function furthestOf(one: First, other: First): First {
  const [shorter, longer] = other.events.length > one.events.length ? [one, other] : [other, one];
  if (shorter.events.every(({ key }, i) => longer.events[i]?.key === key)) return longer;
  const differ = `Other successor keys are committed to by ${VOUCHERS[one.by]} than by ${VOUCHERS[other.by]}.`;
  throw failed("succession_rivals", `${differ} Go only by what you know to be from before the theft.`);
}

/** Undefined if nothing shows that a commitment came first, or if there is none. All that the user gave must agree. */
export async function findFirst(
  old: OldLog,
  successions: Succession[],
  vouchers: Vouchers,
): Promise<First | undefined> {
  const { kept, since, quorum } = vouchers;
  const found = [firstOf("state", kept?.replay.rules)];
  if (isOnChain(old.evidence.place)) found[0] ??= await byOrderOfAnchors(old, successions, quorum);
  let isSinceUnread = false;
  if (since && !(kept && isOnTree(kept.replay.tree, since))) {
    const { log } = (await old.through([since])) ?? {};
    isSinceUnread = (log?.replayed ?? 0) < since.size;
    found.push(firstOf("since", log, since.size));
  }
  if (quorum && !isOnChain(old.evidence.place)) found.push(await byWitnesses(old, quorum));
  const [first, ...others] = found.filter((one) => one !== undefined);
  return first && { ...others.reduce(furthestOf, first), isSinceUnread };
}
