// The verifier's main function. To audit the verifier, start here.
import { checkDays, checkNotDatedAfter } from "../core/dates.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import {
  asProblem,
  type Claims,
  failed,
  gravestFirst,
  Problem,
  problemOfError,
  type Verdict,
  verdictOf,
} from "../core/problem.js";
import { type Cosignature, checkOtherLines, checkQuorum, type OtherLines, type Quorum } from "../core/witness.js";
import { claimsOfLog, counted, countedEntries, notProvenOfLines } from "./claims.js";
import type { Evidence } from "./evidence.js";
import type { FileFacts } from "./facts.js";
import { type FileFindings, type NamedCheck, OneHistory, type SampleFacts } from "./files.js";
import { NOT_PROVEN_IF_DATED } from "./folder.js";
import type { KeptLog } from "./kept.js";
import { type AnchoredLog, blockOf, checkLog, checkOnLog, type LogFacts } from "./log.js";
import {
  claimsOfTimestamps,
  distinct,
  fixingOf,
  noneTrusted,
  type OpenToken,
  type TimestampFacts,
  type Timestamps,
  timestampsBeside,
} from "./timestamps.js";

export interface VerifyInputs {
  /** The one thing that is trusted, beside the witnesses and roots that the reader names. */
  key: VerifierKey;
  /** Lists the bundles of a folder or a network, or opens tiles. */
  findEvidence?: (kept?: KeptLog) => Evidence | Promise<Evidence>;
  /** What a monitor kept of its last pass. */
  kept?: KeptLog;
  /** The clock, in milliseconds. */
  now?: () => number;
  files?: NamedCheck[];
  /** Holds the files, all together, against the draw that the auditor asked for. */
  checkSample?(files: (FileFacts | undefined)[], log: AnchoredLog | undefined): Claims & { facts: SampleFacts };
  /** Says how the log stands to the successions that were seen. It is asked whatever else was found. */
  checkSuccession?(log: AnchoredLog | undefined): Claims & { problems: Problem[] };
  /** A checkpoint seen earlier, which the anchored log must extend. */
  since?: Checkpoint;
  quorum?: Quorum;
  /** Opens a token under the reader's roots, if any were given. */
  openToken?: OpenToken;
}

/** The verdict on one file. It passes only if the anchors did too, and the files are no fork. */
export interface FileVerdict extends Verdict {
  name: string;
  file?: FileFacts;
  cosignatures?: Cosignature[];
  /** Those that it carries and that lie under a root that was given. */
  timestamps?: TimestampFacts[];
}

export interface CheckVerdict extends Verdict, Partial<LogFacts> {
  /** What the file shows, if just one was given. */
  file?: FileFacts;
  /** In the order in which they were given. */
  files?: FileVerdict[];
  sample?: SampleFacts;
  cosignatures?: Cosignature[];
  /** With roots given, the timestamps under them, of the folder and of a lone file. Smallest first. */
  timestamps?: TimestampFacts[];
}

/** A verdict and what lies behind it, for a check that builds on this one. */
export interface Examined extends Pick<Run, "log" | "lines"> {
  verdict: CheckVerdict;
}

/** Never throws on bad evidence: the verdict says so. */
export async function verify(inputs: VerifyInputs): Promise<Examined> {
  const run: Run = { ...inputs, ...nothingFound(), lines: new Map(), ofFiles: [] };
  try {
    if (run.since) checkLines(run, run.since);
    await checkAnchors(run);
    await checkFiles(run);
    checkSince(run);
    // Only then are all the entries and checkpoints known to be of one log.
    if (run.problems.length === 0) {
      checkDates(run);
      checkTimestamped(run);
      checkWitnesses(run);
      checkSample(run);
    }
  } catch (error) {
    run.problems.push(asProblem(error));
  }
  if (run.checkSuccession) addFindings(run, run.checkSuccession(run.log));
  return { verdict: verdictOfRun(run), log: run.log, lines: run.lines };
}

interface Found extends Claims {
  problems: Problem[];
  cosignatures?: Cosignature[];
  timestamps?: Timestamps | undefined;
}

/** All that is kept of a file once it has been checked. */
interface OfFile extends Found {
  name: string;
  facts?: FileFacts;
}

/** One check, and what its steps have found so far. A step with nothing to check does nothing. */
interface Run extends VerifyInputs, Found {
  /** The lines under each checkpoint of the anchors and of `since`, by its note. */
  lines: Map<string, OtherLines>;
  log?: AnchoredLog;
  ofFiles: OfFile[];
  ofSample?: Claims & { problems?: Problem[]; facts?: SampleFacts };
}

const nothingFound = (): Found => ({ problems: [], proven: [], notProven: [] });

function addFindings(found: Found, { problems = [], proven, notProven }: Claims & { problems?: Problem[] }): void {
  found.problems.push(...problems);
  found.proven.push(...proven);
  found.notProven.push(...notProven);
}

/** Every checkpoint passes through here, wherever it came from. */
const linesUnder = (checkpoint: Checkpoint, { key, quorum }: Run) =>
  checkOtherLines(checkpoint, key, quorum?.witnesses ?? []);

function checkLines(run: Run, checkpoint: Checkpoint): void {
  run.lines.set(checkpoint.note, linesUnder(checkpoint, run));
}

async function checkAnchors(run: Run): Promise<void> {
  const evidence = await run.findEvidence?.(run.kept);
  if (!evidence) return;
  const log = await checkLog(run.key, evidence, (checkpoint) => checkLines(run, checkpoint), run.kept);
  run.log = log;
  run.problems.push(...log.problems);
  // A token whose bundle could not be read is not thereby wrong.
  const tokens = log.problems.length === 0 ? (evidence.timestamps ?? []) : [];
  run.timestamps = await timestampsBeside(tokens, run.key.name, log, run.openToken);
  const { trusted } = run.timestamps;
  const witnessed = [...run.lines.values()].flatMap(({ head, fixings }) => (log.locate(head) === "on" ? fixings : []));
  run.log = { ...log, fixings: [...log.fixings, ...witnessed, ...trusted.map(fixingOf)] };
  const { now = Date.now } = run;
  addFindings(run, claimsOfLog(log.facts, trusted.length > 0 ? [NOT_PROVEN_IF_DATED] : evidence.notProven, now()));
  addFindings(run, claimsOfTimestamps(run.timestamps));
}

/** A file's problem is its own, and does not stop the check of the next. */
async function checkFiles(run: Run): Promise<void> {
  const { files = [], log } = run;
  const history = files.length > 1 ? new OneHistory(log?.replayed ?? 0) : undefined;
  for (const { name, open } of files) {
    const found: OfFile = { name, ...nothingFound() };
    run.ofFiles.push(found);
    try {
      judgeFile(run, found, (await open())(log), history);
    } catch (error) {
      // Not even a bug that one file sets off may hide what is wrong with another.
      found.problems.push(files.length > 1 ? problemOfError(error) : asProblem(error));
    }
  }
  if (history?.fork) run.problems.push(history.fork);
}

function judgeFile(run: Run, found: OfFile, findings: FileFindings, history?: OneHistory): void {
  const { facts, under, days = [] } = findings;
  addFindings(found, findings);
  found.facts = facts;
  found.timestamps = findings.timestamps;
  if (!facts.checkpoint || findings.isOfFormerKey) return;
  const checkpoint = openCheckpoint(facts.checkpoint, run.key);
  history?.add({ name: found.name, checkpoint }, under);
  const lines = linesUnder(checkpoint, run);
  if (run.problems.length > 0 || found.problems.length > 0) return;
  checkDays(days, [...(run.log?.fixings ?? []), ...lines.fixings]);
  checkDays(run.log?.days ?? [], lines.fixings);
  if (!run.lines.has(checkpoint.note)) found.notProven.push(...notProvenOfLines([lines]));
  if (run.quorum && !run.log) checkCosigned(found, "file's", [checkpoint.note], run.quorum);
}

/** A file that failed shows no record. One that is wrongly among the others is still true in itself. */
function checkSample(run: Run): void {
  if (run.ofFiles.some(({ problems }) => problems.length > 0)) return;
  try {
    run.ofSample = run.checkSample?.(
      run.ofFiles.map(({ facts }) => facts),
      run.log,
    );
  } catch (error) {
    run.ofSample = { ...nothingFound(), problems: [asProblem(error)] };
  }
}

function checkSince({ since, log, proven }: Run): void {
  if (!since || !log?.newest) return;
  checkOnLog(since, log);
  proven.push(`The log extends the checkpoint of ${countedEntries(since.size)} given with --since.`);
}

/** No anchor or entry is dated after an outside time that fixed it. */
function checkDates({ log }: Run): void {
  if (!log) return;
  for (const anchor of log.facts.anchors) {
    const block = blockOf(anchor);
    if (block && anchor.day) checkNotDatedAfter(`The anchor of ${countedEntries(anchor.size)}`, anchor.day, block);
  }
  checkDays(log.days, log.fixings);
}

/** Whoever gives roots asks for a time. It may come from the anchors, and otherwise each file must bring its own. */
function checkTimestamped(run: Run): void {
  const isDated = ({ timestamps }: Found) => (timestamps?.trusted.length ?? 0) > 0;
  if (!run.openToken || isDated(run)) return;
  for (const found of run.ofFiles.length > 0 ? run.ofFiles : [run]) {
    if (found.problems.length === 0 && !isDated(found)) found.problems.push(noneTrusted(found.timestamps?.others));
  }
}

/** With no anchors, it is each file's own checkpoint that must be cosigned. */
function checkWitnesses(run: Run): void {
  const { since, log, quorum } = run;
  run.notProven.push(...notProvenOfLines([...run.lines.values()]));
  if (!quorum || !log) return;
  // `since` lies on the log, so at the newest size it is one more copy.
  const isSinceNewest = since && since.size === log.newest?.size;
  checkCosigned(run, "newest", isSinceNewest ? [...log.newestNotes, since.note] : log.newestNotes, quorum);
}

function checkCosigned(found: Found, which: string, copies: string[], quorum: Quorum): void {
  found.cosignatures = checkQuorum(copies, quorum);
  const names = found.cosignatures.map(({ witness }) => witness).join(", ");
  found.proven.push(`The ${which} checkpoint is cosigned by ${names}.`);
}

function verdictOfRun(run: Run): CheckVerdict {
  const { log, ofFiles } = run;
  const lone = ofFiles.length === 1 ? ofFiles[0] : undefined;
  const all = nothingFound();
  addFindings(all, run);
  if (ofFiles.length > 0) addFindings(all, lone ?? summaryOf(ofFiles));
  if (run.ofSample) addFindings(all, run.ofSample);
  all.problems = causesAmong(all.problems, run);
  const verdict: CheckVerdict = { ...verdictOf(all.problems, all), ...log?.facts };
  // Whoever kept this checkpoint might go on from a log that was rolled back.
  if (!verdict.ok && verdict.checkpoint) verdict.checkpoint = null;
  if (run.ofSample?.facts) verdict.sample = run.ofSample.facts;
  if (lone?.facts) verdict.file = lone.facts;
  const gravestOfAll = gravestFirst(run.problems).slice(0, 1);
  if (ofFiles.length > 0) verdict.files = ofFiles.map((found) => verdictOfFile(found, gravestOfAll));
  const cosignatures = run.cosignatures ?? lone?.cosignatures;
  if (cosignatures) verdict.cosignatures = cosignatures;
  const timestamps = [run, lone].flatMap((found) => found?.timestamps?.trusted ?? []);
  if (verdict.ok && timestamps.length > 0) verdict.timestamps = distinct(timestamps);
  return verdict;
}

const NOTHING_BY_KEY =
  "Nothing here is signed with this key. Most likely you have the wrong key; if it is the right one, do not rely on these files.";

/** A wrong key or an empty place is told once, and not again by each bundle and file. */
function causesAmong(problems: Problem[], { log, ofFiles }: Run): Problem[] {
  const codes = new Set(problems.map(({ code }) => code));
  const isAnythingByKey = log?.newest || ofFiles.some((found) => found.problems.length === 0);
  if (codes.has("wrong_key") && codes.size === 1 && !isAnythingByKey) return [failed("wrong_key", NOTHING_BY_KEY)];
  return codes.has("no_anchor") ? problems.filter(({ code }) => code !== "not_anchored") : problems;
}

const summaryOf = (ofFiles: OfFile[]): Found => ({
  problems: ofFiles.flatMap(({ name, problems }) => problems.map((problem) => problem.at(name))),
  proven: [`Each of the ${counted(ofFiles.length, "file")} holds, and no two were found to contradict each other.`],
  notProven: [],
});

function verdictOfFile(found: OfFile, ofAll: Problem[]): FileVerdict {
  const { name, problems, facts, cosignatures } = found;
  const verdict = verdictOf([...problems, ...ofAll], found);
  const timestamps = verdict.ok ? (found.timestamps?.trusted ?? []) : [];
  const outside = { ...(cosignatures && { cosignatures }), ...(timestamps.length > 0 && { timestamps }) };
  return { name, ...verdict, ...(facts && { file: facts }), ...outside };
}

/** A verdict with one more thing found wrong, beside which no file passes either. */
export function withProblem<Given extends CheckVerdict>(verdict: Given, problem: Problem): Given {
  function worse<One extends Verdict>(one: One): One {
    const found = one.problems.map(({ code, message, kind, evidence }) => new Problem(code, message, kind, evidence));
    return { ...one, ...verdictOf([...found, problem]) };
  }
  const { checkpoint, files } = verdict;
  return { ...worse(verdict), ...(checkpoint && { checkpoint: null }), ...(files && { files: files.map(worse) }) };
}
