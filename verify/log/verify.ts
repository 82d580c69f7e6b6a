// The verifier's main function. To audit the verifier, start here.
import { checkDays, checkNotDatedAfter, type Dated, type Fixing } from "../core/dates.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import { asProblem, type Claims, type Problem, type Verdict, verdictOf } from "../core/problem.js";
import { type Cosignature, checkOtherLines, checkQuorum, type OtherLines, type Quorum } from "../core/witness.js";
import { claimsOfLog, countedEntries, notProvenOfLines } from "./claims.js";
import type { Evidence } from "./evidence.js";
import { type AnchoredLog, checkLog, checkOnLog, type LogFacts } from "./log.js";

export interface VerifyInputs {
  /** The one thing that is trusted. */
  key: VerifierKey;
  /** Lists the bundles of a folder or a network. */
  findEvidence?: () => Evidence | Promise<Evidence>;
  checkFile?: FileCheck;
  /** A checkpoint seen earlier, which the anchored log must extend. */
  since?: Checkpoint;
  quorum?: Quorum;
}

/** Checks one file, against the anchored log if there is one. It may also just throw a Problem. */
export type FileCheck = (log: AnchoredLog | undefined) => FileFindings;

export interface FileFindings extends Claims {
  problems?: Problem[];
  /** The first entry of each day that the file shows. */
  days?: Dated[];
  /** For the verdict's `file`. `checkpoint` is the file's signed one, and `shows` is the owner's word. */
  facts: { kind: string; checkpoint?: string; shows?: string[]; [more: string]: unknown };
}

export interface CheckVerdict extends Verdict, Partial<LogFacts> {
  file?: FileFindings["facts"];
  cosignatures?: Cosignature[];
}

/** Never throws on bad evidence: the verdict says so. */
export async function verify(inputs: VerifyInputs): Promise<CheckVerdict> {
  const run: Run = { ...inputs, problems: [], proven: [], notProven: [], lines: new Map() };
  try {
    if (run.since) checkLines(run, run.since);
    await checkAnchors(run);
    checkFile(run);
    checkSince(run);
    // Only then are all the entries and checkpoints known to be of one log.
    if (run.problems.length === 0) {
      checkDates(run);
      checkWitnesses(run);
    }
  } catch (error) {
    run.problems.push(asProblem(error));
  }
  return verdictOfRun(run);
}

/** One check, and what its steps have found so far. A step with nothing to check does nothing. */
interface Run extends VerifyInputs, Claims {
  problems: Problem[];
  /** The lines under each checkpoint that was met, by its note. */
  lines: Map<string, OtherLines>;
  log?: AnchoredLog;
  file?: FileFindings;
  cosignatures?: Cosignature[];
}

function addFindings(run: Run, { problems = [], proven, notProven }: Claims & { problems?: Problem[] }): void {
  run.problems.push(...problems);
  run.proven.push(...proven);
  run.notProven.push(...notProven);
}

/** Every checkpoint passes through here, wherever it came from. */
function checkLines({ key, quorum, lines }: Run, checkpoint: Checkpoint): void {
  lines.set(checkpoint.note, checkOtherLines(checkpoint, key, quorum?.witnesses ?? []));
}

async function checkAnchors(run: Run): Promise<void> {
  const evidence = await run.findEvidence?.();
  if (!evidence) return;
  run.log = await checkLog(run.key, evidence, (checkpoint) => checkLines(run, checkpoint));
  addFindings(run, { problems: run.log.problems, ...claimsOfLog(run.log.facts, evidence.notProven) });
}

function checkFile(run: Run): void {
  run.file = run.checkFile?.(run.log);
  if (!run.file) return;
  addFindings(run, run.file);
  const { checkpoint } = run.file.facts;
  if (checkpoint) checkLines(run, openCheckpoint(checkpoint, run.key));
}

function checkSince({ since, log, proven }: Run): void {
  if (!since || !log?.newest) return;
  checkOnLog(since, log);
  proven.push(`The log extends the checkpoint of ${countedEntries(since.size)} given with --since.`);
}

/** No anchor or entry is dated after a block or a named witness that fixed it. */
function checkDates({ lines, log, file }: Run): void {
  const fixings: Fixing[] = [...lines.values()].flatMap((ofNote) => ofNote.fixings);
  for (const { size, day, block_time: blockTime } of log?.facts.anchors ?? []) {
    if (!blockTime || !day) continue;
    const fixing = { size, time: Date.parse(blockTime) / 1000, by: "its block" };
    checkNotDatedAfter(`The anchor of ${countedEntries(size)}`, day, fixing);
    fixings.push(fixing);
  }
  checkDays(log?.days ?? [], fixings);
  checkDays(file?.days ?? [], fixings);
}

function checkWitnesses(run: Run): void {
  run.notProven.push(...notProvenOfLines([...run.lines.values()]));
  if (!run.quorum) return;
  run.cosignatures = checkQuorum(notesToCosign(run), run.quorum);
  const names = run.cosignatures.map(({ witness }) => witness).join(", ");
  run.proven.push(`The ${run.log ? "newest" : "file's"} checkpoint is cosigned by ${names}.`);
}

/** The copies of the newest anchored checkpoint or, with no anchors, the file's. */
function notesToCosign({ since, log, file }: Run): string[] {
  if (!log) return file?.facts.checkpoint ? [file.facts.checkpoint] : [];
  // `since` lies on the log, so at the newest size it is one more copy.
  const isSinceNewest = since && since.size === log.newest?.size;
  return isSinceNewest ? [...log.newestNotes, since.note] : log.newestNotes;
}

function verdictOfRun({ problems, proven, notProven, log, file, cosignatures }: Run): CheckVerdict {
  const verdict: CheckVerdict = { ...verdictOf(problems, { proven, notProven }), ...log?.facts };
  // Whoever kept this checkpoint might go on from a log that was rolled back.
  if (!verdict.ok && verdict.checkpoint) verdict.checkpoint = null;
  if (file) verdict.file = file.facts;
  if (cosignatures) verdict.cosignatures = cosignatures;
  return verdict;
}
