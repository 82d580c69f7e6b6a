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
  /** Checks one file, against the anchored log if there is one. It may also just throw a Problem. */
  checkFile?: (log: AnchoredLog | undefined) => FileFindings;
  /** A checkpoint seen earlier, which the anchored log must extend. */
  since?: Checkpoint;
  quorum?: Quorum;
}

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
  const run = new Run(inputs);
  try {
    if (inputs.since) run.checkLines(inputs.since);
    await run.checkAnchors();
    run.checkFile();
    run.checkSince();
    // Only then are all the entries and checkpoints known to be of one log.
    if (run.problems.length === 0) {
      run.checkDates();
      run.checkWitnesses();
    }
  } catch (error) {
    run.problems.push(asProblem(error));
  }
  return run.verdict();
}

/** The steps of one check, and what they have found so far. A step with nothing to check does nothing. */
class Run {
  readonly problems: Problem[] = [];
  readonly #claims: Claims = { proven: [], notProven: [] };
  /** The lines under each checkpoint that was met, by its note. */
  readonly #lines = new Map<string, OtherLines>();
  #log?: AnchoredLog;
  #file?: FileFindings;
  #cosignatures?: Cosignature[];

  constructor(readonly inputs: VerifyInputs) {}

  /** Every checkpoint passes through here, wherever it came from. */
  checkLines(checkpoint: Checkpoint): void {
    const { key, quorum } = this.inputs;
    this.#lines.set(checkpoint.note, checkOtherLines(checkpoint, key, quorum?.witnesses ?? []));
  }

  async checkAnchors(): Promise<void> {
    const evidence = await this.inputs.findEvidence?.();
    if (!evidence) return;
    this.#log = await checkLog(this.inputs.key, evidence, (checkpoint) => this.checkLines(checkpoint));
    this.problems.push(...this.#log.problems);
    this.#claim(claimsOfLog(this.#log.facts, evidence.notProven));
  }

  checkFile(): void {
    this.#file = this.inputs.checkFile?.(this.#log);
    if (!this.#file) return;
    this.problems.push(...(this.#file.problems ?? []));
    this.#claim(this.#file);
    const { checkpoint } = this.#file.facts;
    if (checkpoint) this.checkLines(openCheckpoint(checkpoint, this.inputs.key));
  }

  checkSince(): void {
    const { since } = this.inputs;
    if (!since || !this.#log?.newest) return;
    checkOnLog(since, this.#log);
    this.#claim({ proven: [`The log extends the checkpoint of ${countedEntries(since.size)} given with --since.`] });
  }

  /** No anchor or entry is dated after a block or a named witness that fixed it. */
  checkDates(): void {
    const fixings: Fixing[] = [...this.#lines.values()].flatMap((lines) => lines.fixings);
    for (const { size, day, block_time: blockTime } of this.#log?.facts.anchors ?? []) {
      if (!blockTime || !day) continue;
      const fixing = { size, time: Date.parse(blockTime) / 1000, by: "its block" };
      checkNotDatedAfter(`The anchor of ${countedEntries(size)}`, day, fixing);
      fixings.push(fixing);
    }
    checkDays(this.#log?.days ?? [], fixings);
    checkDays(this.#file?.days ?? [], fixings);
  }

  checkWitnesses(): void {
    const { quorum } = this.inputs;
    this.#claim({ notProven: notProvenOfLines([...this.#lines.values()]) });
    if (!quorum) return;
    this.#cosignatures = checkQuorum(this.#notesToCosign(), quorum);
    const names = this.#cosignatures.map(({ witness }) => witness).join(", ");
    this.#claim({ proven: [`The ${this.#log ? "newest" : "file's"} checkpoint is cosigned by ${names}.`] });
  }

  verdict(): CheckVerdict {
    const verdict: CheckVerdict = { ...verdictOf(this.problems, this.#claims), ...this.#log?.facts };
    // Whoever kept this checkpoint might go on from a log that was rolled back.
    if (!verdict.ok && verdict.checkpoint) verdict.checkpoint = null;
    if (this.#file) verdict.file = this.#file.facts;
    if (this.#cosignatures) verdict.cosignatures = this.#cosignatures;
    return verdict;
  }

  /** The copies of the newest anchored checkpoint or, with no anchors, the file's. */
  #notesToCosign(): string[] {
    const { since } = this.inputs;
    const ofFile = this.#file?.facts.checkpoint;
    if (!this.#log) return ofFile ? [ofFile] : [];
    // `since` lies on the log, so at the newest size it is one more copy.
    const isSinceNewest = since && since.size === this.#log.newest?.size;
    return isSinceNewest ? [...this.#log.newestNotes, since.note] : this.#log.newestNotes;
  }

  #claim({ proven = [], notProven = [] }: Partial<Claims>): void {
    this.#claims.proven.push(...proven);
    this.#claims.notProven.push(...notProven);
  }
}
