// `--follow`: from the key that the user trusts, through each succession, to the key whose log goes on.
import { LIMITS } from "../core/limits.js";
import { type Checkpoint, lineOf, type VerifierKey } from "../core/note.js";
import { asProblem, failed, type Problem, unchecked, unusable } from "../core/problem.js";
import { distinct, isSuccession, openStatement, openStatements, type Succession } from "../core/statement.js";
import type { Quorum } from "../core/witness.js";
import { type Evidence, isOnChain } from "../log/evidence.js";
import type { KeptLog } from "../log/kept.js";
import type { Rules } from "../log/rules.js";
import type { WatchedLog } from "../monitor/state.js";
import { choose } from "./choose.js";
import { type First, findFirst, type Voucher } from "./first.js";
import { isOnTree, OldLog, type Sighted, tiedTo } from "./old-log.js";
import type { Places } from "./places.js";

/** One succession that was followed. */
export interface Step {
  old: VerifierKey;
  succession: Succession;
  /** What shows that its commitment came first. Absent if it is the old key's word, and `doubt` then says why. */
  provenBy?: Voucher;
  doubt?: Problem;
  /** The start of the old log, if this run has seen it. */
  first?: First | undefined;
  /** How many of the old key's anchors and memos are not shown to lie before the last good head. */
  anchorsSetAside?: number;
  /** The replayed entries under the good heads, which the new log should repeat. Only the last step keeps them. */
  anchored?: { rules: Rules; size: number } | undefined;
  /** The other successions that the old key signed. */
  rivals: Succession[];
  /** The old key's anchors. If an earlier run followed this step, they are listed only when a file needs them. */
  oldLog(): Promise<OldLog>;
}

export interface Line {
  steps: Step[];
  /** The key that the steps end at, and what was listed of its log, or why nothing could be. */
  key: VerifierKey;
  evidence: Evidence | Problem;
}

export interface Following {
  places: Places;
  /** What a monitor kept: the first key's log, and then each that it has followed. */
  logs: WatchedLog[];
  quorum?: Quorum | undefined;
  /** The checkpoint given with `--since`, if it is this key's. */
  sinceOf(key: VerifierKey): Checkpoint | undefined;
}

const rivalsOf = (chosen: Succession, texts: string[], key: VerifierKey) =>
  distinct(openStatements(texts, key).filter(isSuccession)).filter(({ body }) => body !== chosen.body);

/** A state moves only past a succession that is proven, and is then the proof that this one came first. */
function keptStep(old: VerifierKey, text: string, places: Places): Step {
  const succession = openStatement(text, old);
  if (!succession || !isSuccession(succession)) throw unusable("state_damaged", "The state names no succession.");
  let listed: Promise<OldLog> | undefined;
  const list = async () => new OldLog(old, await places.evidenceOf(old));
  const rivals = rivalsOf(succession, places.statements, old);
  return { old, succession, provenBy: "state", rivals, oldLog: () => (listed ??= list()) };
}

async function countSetAside(log: OldLog, { goodHeads }: Succession, kept: KeptLog | undefined): Promise<number> {
  const { sources, tiles, problems } = log.evidence;
  if (tiles) return Number(!goodHeads.some(({ size }) => size === tiles.checkpoint.size));
  const seenEarlier: Sighted[] = (kept?.sources ?? []).map(({ bundle }) => ({ bundle, head: bundle?.checkpoint }));
  if (sources.length === 0) return seenEarlier.length - tiedTo(goodHeads, seenEarlier).length;
  const good = tiedTo(goodHeads, await log.survey(goodHeads)).filter(({ bundle }) => bundle);
  return sources.length - good.length + problems.filter(isUnknownForm).length;
}

/** What a monitor has replayed need not be read again, and may be gone from the old place. */
async function anchoredUnder({ goodHeads }: Succession, log: OldLog, kept?: KeptLog): Promise<Step["anchored"]> {
  const seen = goodHeads.filter((head) => kept && isOnTree(kept.replay.tree, head)).map(({ size }) => size);
  if (kept && seen.length > 0) return { rules: kept.replay.rules, size: Math.max(...seen) };
  const part = await log.through(goodHeads);
  if (!part || part.log.replayed === 0) return undefined;
  return { rules: part.log.kept.replay.rules, size: Math.min(part.size, part.log.replayed) };
}

const isUnknownForm = ({ code }: Problem) => code === "format_unsupported";

async function newStep(old: VerifierKey, listed: Evidence, kept: KeptLog | undefined, given: Following): Promise<Step> {
  const isOrdered = isOnChain(listed.place);
  // A replacement may be older than all that a monitor asks for.
  const whole = isOrdered && kept ? await given.places.evidenceOf(old) : listed;
  // Nodes that disagree may be hiding the statement or the anchor that came first.
  const fault = isOrdered && [...listed.problems, ...whole.problems].find((problem) => !isUnknownForm(problem));
  if (fault) throw fault;
  // The anchors that a monitor saw stay first, whatever the node lists before them now.
  const log = new OldLog(old, listed);
  const statements = openStatements(whole.statements ?? [], old);
  const vouchers = { kept, since: given.sinceOf(old), quorum: given.quorum };
  const first = await findFirst(log, statements.filter(isSuccession), vouchers);
  const { succession, doubt } = choose(statements, first, isOrdered);
  return {
    old,
    succession,
    ...(doubt || !first ? { doubt } : { provenBy: first.by }),
    first,
    anchorsSetAside: await countSetAside(log, succession, kept),
    anchored: doubt ? undefined : await anchoredUnder(succession, log, kept),
    rivals: rivalsOf(succession, whole.statements ?? [], old),
    oldLog: async () => log,
  };
}

function checkGoesOn(steps: Step[], next: VerifierKey): void {
  if (steps.some(({ old }) => old.name === next.name)) {
    const texts = steps.map(({ succession }) => succession.text);
    throw failed("succession_loop", `The successions lead back to ${lineOf(next)}.`, texts);
  }
  if (steps.length > LIMITS.successions) {
    throw unchecked("too_large", `At most ${LIMITS.successions} successions are followed. Start from a later key.`);
  }
}

export async function follow(firstKey: VerifierKey, given: Following): Promise<Line> {
  const { places, logs } = given;
  const steps: Step[] = [];
  for (let key = firstKey; ; ) {
    const [kept, followedBefore] = [logs[steps.length]?.kept, logs[steps.length + 1]?.succession];
    let step = followedBefore === undefined ? undefined : keptStep(key, followedBefore, places);
    if (!step) {
      const evidence = await places.evidenceOf(key, kept).catch(asProblem);
      const isEnded = "place" in evidence && openStatements(evidence.statements ?? [], key).some(isSuccession);
      if (!isEnded) return { steps, key, evidence };
      step = await newStep(key, evidence, kept, given);
    }
    for (const earlier of steps) earlier.anchored = undefined;
    steps.push(step);
    key = { ...step.succession.next, formerNames: steps.map(({ old }) => old.name) };
    checkGoesOn(steps, key);
  }
}
