// What a verdict says of successions, with `--follow` and without.
import { bytesToHex } from "@noble/hashes/utils.js";
import { lineOf, type VerifierKey } from "../core/note.js";
import { type Claims, failed, Problem, unchecked } from "../core/problem.js";
import { distinct, isSuccession, openStatements, type Succession, textsOf } from "../core/statement.js";
import { counted, countedEntries, sentences } from "../log/claims.js";
import type { Evidence } from "../log/evidence.js";
import type { AnchoredLog } from "../log/log.js";
import { VOUCHERS, type Voucher } from "./first.js";
import type { Line, Step } from "./follow.js";
import { isSameHead } from "./old-log.js";
import type { Places } from "./places.js";

export interface SuccessionFacts {
  /** The two verifier keys. */
  old: string;
  new: string;
  last_good: { size: number; root: string };
  /** What shows that the commitment to its successor key came first. Null if it is only the old key's word. */
  proven_by: Voucher | null;
  /** Null for a succession that this run did not follow. `anchors` is null if an earlier run counted them. */
  set_aside: { anchors: number | null; successions: number } | null;
  /** How many entries under the good heads were replayed, and how far the new log repeats them. Null if not compared. */
  entries: { anchored: number; repeated: number } | null;
  statement: string;
}

export type Findings = Claims & { problems: Problem[] };

const factsOf = (old: VerifierKey, { next, lastGood, text }: Succession): SuccessionFacts => ({
  old: lineOf(old),
  new: lineOf(next),
  last_good: { size: lastGood.size, root: bytesToHex(lastGood.root) },
  proven_by: null,
  set_aside: null,
  entries: null,
  statement: text,
});

/** `log` is the last key's. Entries that it has not published yet are no difference. */
function entriesCompared({ anchored }: Step, log: AnchoredLog | undefined): SuccessionFacts["entries"] {
  if (!anchored || !log?.newest || log.replayed < Math.min(anchored.size, log.newest.size)) return null;
  return { anchored: anchored.size, repeated: anchored.rules.sharedWith(log.kept.replay.rules, anchored.size) };
}

export const factsOfStep = (step: Step, log: AnchoredLog | undefined): SuccessionFacts => ({
  ...factsOf(step.old, step.succession),
  proven_by: step.provenBy ?? null,
  set_aside: { anchors: step.anchorsSetAside ?? null, successions: step.rivals.length },
  entries: entriesCompared(step, log),
});

export const factsOfUnfollowed = (key: VerifierKey, texts: string[]): SuccessionFacts[] =>
  successionsIn(texts, key).map((succession) => factsOf(key, succession));

const successionsIn = (texts: string[], key: VerifierKey) => distinct(openStatements(texts, key).filter(isSuccession));

/** Without `--follow`, only a look at a log that ends where its succession says can pass, and it tells of that. */
export function notFollowed(
  key: VerifierKey,
  texts: string[],
  log: AnchoredLog | undefined,
  isJustALook: boolean,
): Findings {
  const successions = successionsIn(texts, key);
  const [first] = successions;
  if (!first) return { problems: [], proven: [], notProven: [] };
  const named = `This key has signed a succession, which names ${lineOf(first.next)} after ${countedEntries(first.lastGood.size)}`;
  const endsThere = ({ goodHeads }: Succession) => log?.newest && goodHeads.some(isSameHead(log.newest));
  if (isJustALook && successions.length === 1 && endsThere(first)) {
    return { problems: [], proven: [], notProven: [`Where the log goes on. ${named}: check that with --follow.`] };
  }
  const others = successions.length > 1 ? `, and ${counted(successions.length - 1, "other")}` : "";
  const message = `${named}${others}. Take this key for stolen, and check with --follow.`;
  const evidence = textsOf(successions);
  return { problems: [failed("succeeded", message, evidence)], proven: [], notProven: [] };
}

function provenOf({ old, succession: { next, lastGood }, provenBy }: Step): string | undefined {
  const succeeds = `${lineOf(next)} succeeds ${old.name} after ${countedEntries(lastGood.size)}`;
  return (
    provenBy && `${succeeds}. The successor key signed that, and its commitment came first, by ${VOUCHERS[provenBy]}.`
  );
}

function setAsideOf({ old, anchorsSetAside, rivals }: Step): string {
  const parts = sentences([
    !!anchorsSetAside && counted(anchorsSetAside, "anchor or memo", "anchors or memos"),
    rivals.length > 0 && counted(rivals.length, "other succession"),
  ]);
  const setAside = parts.length > 0 ? ` Set aside: ${parts.join(", and ")}.` : "";
  return `Anything that ${old.name} signed beyond its last good head.${setAside}`;
}

function assumedBy({ provenBy }: Step): string | undefined {
  if (provenBy !== "network") {
    return (
      provenBy &&
      `That what was seen by ${VOUCHERS[provenBy]} is from before the theft, or that the successor key was not replaced later.`
    );
  }
  return "That the owner used this network first, and that the node left nothing out of the old address's history.";
}

function repetitionOf(step: Step, log: AnchoredLog | undefined): { proven?: string; notProven?: string } {
  const { anchored, repeated } = entriesCompared(step, log) ?? {};
  const claim = `That the new log repeats the entries of ${step.old.name}.`;
  if (!anchored) return { notProven: `${claim} This run did not compare them.` };
  if (repeated !== anchored) {
    return {
      notProven: `${claim} It does not: it lacks or changes entry ${repeated} of the ${anchored} that were anchored.`,
    };
  }
  const alike = "with their ids, days, sealed bodies and statuses";
  return {
    proven: `The new log repeats the first ${countedEntries(anchored)} of ${step.old.name} after entry 0, ${alike}.`,
  };
}

/** The new log's first entry must cite the head that its succession names. */
function continuesProblem({ old, succession }: Step, log: Pick<AnchoredLog, "continues">): Problem | undefined {
  const { origin, size, root } = log.continues ?? {};
  const { lastGood, text } = succession;
  if (origin === old.name && size === lastGood.size && root === bytesToHex(lastGood.root)) return undefined;
  return failed("succession_mismatch", "The new log's first entry does not cite the head that its succession names.", [
    text,
  ]);
}

/** A folder that went unused in silence could be the owner's new log, whose succession a thief has deleted. */
function unrelatedFolders({ steps, key }: Line, { origins }: Places): Problem[] {
  const related = [key, ...steps.flatMap(({ old, rivals }) => [old, ...rivals.map(({ next }) => next)])];
  return origins
    .filter((origin) => origin !== undefined && !related.some(({ name }) => name === origin))
    .map((origin) =>
      unchecked("succession_missing", `A folder holds the log of ${origin}, and no succession leads to it.`),
    );
}

/** Throws unless there is something of the last key's log to check. */
export function evidenceAtEnd({ steps, key, evidence }: Line, mayBeGone: boolean): Evidence {
  if (evidence instanceof Problem) throw evidence;
  const last = steps.at(-1);
  if (!last || mayBeGone || evidence.tiles || evidence.sources.length > 0) return evidence;
  const succeeds = `${lineOf(key)} ${last.provenBy ? "succeeds" : "is said to succeed"} ${last.old.name}`;
  const cure = evidence.place === "folder" ? "Give its folder with one more --from." : "It has no anchor here yet.";
  throw unchecked("successor_unseen", `${succeeds}, and its log was not seen. ${cure}`);
}

export function followed(line: Line, places: Places, log: AnchoredLog | undefined): Findings {
  const { steps } = line;
  const last = steps.at(-1);
  const hasGenesis = log !== undefined && log.replayed > 0;
  const newLogs = [...steps.slice(1).map(({ first }) => first), hasGenesis ? log : undefined];
  const mismatches = steps.flatMap((step, i) => (newLogs[i] && continuesProblem(step, newLogs[i])) ?? []);
  const repetitions = steps.map((step) => repetitionOf(step, log));
  return {
    problems: [...steps.flatMap(({ doubt }) => doubt ?? []), ...mismatches, ...unrelatedFolders(line, places)],
    proven: sentences([...steps.map(provenOf), ...repetitions.map(({ proven }) => proven)]),
    notProven: sentences([
      ...steps.map(setAsideOf),
      ...new Set(steps.map(assumedBy)),
      ...repetitions.map(({ notProven }) => notProven),
      last && !hasGenesis && "That the new log's first entry cites the old one: it is not published.",
    ]),
  };
}
