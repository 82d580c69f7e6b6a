// A file that an earlier key of the line signed. The thief signs as well as the owner did, so only its place can count.
import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import { asProblem, failed, Problem, unchecked } from "../core/problem.js";
import { checkOtherLines, type Quorum } from "../core/witness.js";
import { countedEntries } from "../log/claims.js";
import type { FileCheck } from "../log/files.js";
import type { Step } from "./follow.js";
import { isSameHead, type OldLog } from "./old-log.js";

type GoodPart = Awaited<ReturnType<OldLog["through"]>>;

const STOLEN =
  "That the owner made this file. Its key may have been stolen since, so only the entries that it shows are vouched for, and no word beside them.";

function isOfAnotherKey(check: FileCheck): boolean {
  try {
    check(undefined);
    return false;
  } catch (error) {
    return asProblem(error).code === "wrong_key";
  }
}

function setAside({ succession }: Step, { size, note }: Checkpoint, vouched: string): Problem {
  const message = `The old key signed this file for a log of ${countedEntries(size)}, and its succession vouches for ${vouched}.`;
  return failed("signed_after_succession", message, [note, succession.text]);
}

function checkWithin(step: Step, checkpoint: Checkpoint): void {
  const { lastGood } = step.succession;
  if (checkpoint.size > lastGood.size) throw setAside(step, checkpoint, `only ${lastGood.size}`);
  if (checkpoint.size === lastGood.size && !isSameHead(lastGood)(checkpoint)) {
    throw setAside(step, checkpoint, "another history");
  }
}

async function judge(step: Step, check: FileCheck, goodPart: () => Promise<GoodPart>, quorum?: Quorum) {
  const alone = check(undefined);
  if (!alone.facts.checkpoint) return alone;
  const checkpoint = openCheckpoint(alone.facts.checkpoint, step.old);
  checkOtherLines(checkpoint, step.old, quorum?.witnesses ?? []);
  checkWithin(step, checkpoint);
  const good = await goodPart();
  const where = good && checkpoint.size <= good.size ? good.log.locate(checkpoint) : "unknown";
  if (where === "off") throw setAside(step, checkpoint, "another history");
  const isOnGoodPart = good && where === "on";
  if (!isOnGoodPart && !step.succession.goodHeads.some(isSameHead(checkpoint))) {
    const message = `Nothing ties the file's log of ${countedEntries(checkpoint.size)} to a head that the succession vouches for.`;
    throw unchecked("not_anchored", message);
  }
  const findings = isOnGoodPart ? check(good.log) : alone;
  const { facts, proven, notProven } = findings;
  return {
    ...findings,
    proven: [...proven, `An earlier key, ${step.old.name}, signed it, within the log that its succession vouches for.`],
    notProven: [...notProven, STOLEN],
    facts: { ...facts, shows: [] },
  };
}

/** Gives the check of a file by the earlier key that signed it, or undefined if none did. */
export function formerFiles(steps: Step[], quorum?: Quorum) {
  const goodParts = new Map<Step, Promise<GoodPart>>();
  function goodPartOf(step: Step): Promise<GoodPart> {
    const part = goodParts.get(step) ?? step.oldLog().then((log) => log.through(step.succession.goodHeads));
    goodParts.set(step, part);
    return part;
  }
  return async (openUnder: (key: VerifierKey) => Promise<FileCheck>): Promise<FileCheck | undefined> => {
    for (const step of steps) {
      const check = await openUnder(step.old);
      if (isOfAnotherKey(check)) continue;
      const findings = await judge(step, check, () => goodPartOf(step), quorum).catch(asProblem);
      return () => {
        if (findings instanceof Problem) throw findings;
        return { ...findings, isOfFormerKey: true };
      };
    }
    return undefined;
  };
}
