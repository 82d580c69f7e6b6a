// A monitor's files: its state, and beside that the evidence of a fork.
import * as fs from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { equalBytes } from "@noble/ciphers/utils.js";
import type { FullVerdict } from "../check.js";
import { attempt, isObject, parseJson } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { badUsage, failed, Problem, type ProblemJson, unchecked, unusable, verdictOf } from "../core/problem.js";
import { isBundleName } from "../log/folder.js";
import { withProblem } from "../log/verify.js";
import type { MonitorVerdict, WithState } from "../monitor/monitor.js";
import { CHECKSUM_BYTES } from "../monitor/state.js";
import { pause } from "../solana/http.js";
import { inputFile, makeFolder, reasonOf } from "./command-files.js";

type Run = Parameters<WithState>[0];

const MOST_RUNS = 10;
/** The lock is held for one read and one rename. One that outlasts this was left by a run that was killed. */
const LOCK_SECONDS = 5;
const LOCK_POLL_SECONDS = 0.02;

export function stateAt(path: string, folders: string[], follows = false): WithState {
  const isAmongBundles = isBundleName(basename(path)) && folders.some((one) => resolve(one) === dirname(resolve(path)));
  if (isAmongBundles) throw badUsage(`${path} would be read as a bundle. Keep the state outside that folder.`);
  return (run) => withStateFile(path, run, follows);
}

async function withStateFile(path: string, run: Run, follows: boolean): Promise<MonitorVerdict> {
  const evidencePath = `${path}.fork`;
  for (let runs = 1; ; runs++) {
    if (follows && isThere(evidencePath)) await fileAwayIfSucceeded(evidencePath, path, run);
    if (isThere(evidencePath)) return verdictOf([await earlierFork(evidencePath)]);
    const bytes = await readState(path);
    const verdict = await run({ bytes, keep: (next) => replaceState(path, bytes, next) });
    const fork = verdict.problems.find(({ code }) => code === "fork");
    if (fork) return keepEvidence(evidencePath, fork, verdict);
    // The other run may have been shown another history, so this one is held against what that one kept.
    const wasOvertaken = verdict.problems.some(({ code }) => code === "state_busy");
    if (!wasOvertaken || runs === MOST_RUNS) return verdict;
  }
}

/** Only what is known to be absent is absent: a link that leads nowhere may be a disk that is not mounted. */
function isThere(path: string): boolean {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    throw unusable("bad_path", `Cannot read ${path}: ${reasonOf(error as Error)}.`);
  }
}

async function readState(path: string): Promise<Uint8Array | undefined> {
  if (!isThere(path)) return undefined;
  const file = inputFile(path);
  if (file.size > LIMITS.stateBytes) throw unchecked("too_large", `${path} is over ${LIMITS.stateBytes} bytes.`);
  return file.read();
}

/** Moves the state on, unless another run has done so since `old` was read. */
async function replaceState(given: string, old: Uint8Array | undefined, next: Uint8Array): Promise<void> {
  const path = attempt(() => fs.realpathSync(given)) ?? given;
  await writeDurably(path, next, async (rename) => {
    const lock = await takeLock(`${path}.lock`);
    try {
      const isAsRead = old ? equalBytes(checksumOf(path), old.subarray(-CHECKSUM_BYTES)) : !isThere(path);
      if (!isAsRead) throw unchecked("state_busy", `Other runs keep changing ${path}.`);
      rename();
    } finally {
      fs.rmSync(lock, { force: true });
    }
  });
}

function withOpen<Result>(path: string, flags: string, use: (file: number) => Result): Result {
  const file = fs.openSync(path, flags);
  try {
    return use(file);
  } finally {
    fs.closeSync(file);
  }
}

const checksumOf = (path: string) =>
  withOpen(path, "r", (file) => {
    const checksum = new Uint8Array(CHECKSUM_BYTES);
    fs.readSync(file, checksum, 0, CHECKSUM_BYTES, Math.max(0, fs.fstatSync(file).size - CHECKSUM_BYTES));
    return checksum;
  });

async function takeLock(lock: string): Promise<string> {
  let [holder, waited] = [0, 0];
  for (;;) {
    try {
      fs.writeFileSync(lock, "", { flag: "wx" });
      return lock;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    const madeAt = fs.lstatSync(lock, { throwIfNoEntry: false })?.ctimeMs ?? 0;
    [holder, waited] = [madeAt, madeAt === holder ? waited + LOCK_POLL_SECONDS : 0];
    if (waited > LOCK_SECONDS) fs.rmSync(lock, { force: true });
    else await pause(LOCK_POLL_SECONDS);
  }
}

/** A temporary file, a sync and a rename. `publish` chooses the moment of the rename. */
async function writeDurably(
  path: string,
  data: Uint8Array | string,
  publish = async (rename: () => void) => rename(),
): Promise<void> {
  const temporary = `${path}.${crypto.randomUUID()}.part`;
  try {
    makeFolder(dirname(path));
    withOpen(temporary, "wx", (file) => {
      fs.writeFileSync(file, data);
      fs.fsyncSync(file);
    });
    await publish(() => fs.renameSync(temporary, path));
    // Windows cannot sync a folder.
    attempt(() => withOpen(dirname(path), "r", fs.fsyncSync));
  } catch (error) {
    attempt(() => fs.rmSync(temporary));
    throw error instanceof Problem
      ? error
      : unchecked("state_unwritten", `Cannot write ${path}: ${reasonOf(error as Error)}.`);
  }
}

const untilRemoved = (path: string) => `The evidence is in ${path}, and every run fails until that file is moved away.`;

async function keepEvidence(path: string, fork: ProblemJson, verdict: MonitorVerdict): Promise<MonitorVerdict> {
  try {
    await writeDurably(
      path,
      `${JSON.stringify({ place: verdict.place, followed_to: followedTo(verdict), ...fork }, null, 2)}\n`,
    );
  } catch (error) {
    return withProblem(verdict, error as Problem);
  }
  const told = { ...fork, message: `${fork.message} ${untilRemoved(path)}` };
  return { ...verdict, problems: verdict.problems.map((problem) => (problem === fork ? told : problem)) };
}

async function readEvidence(path: string): Promise<unknown> {
  const file = attempt(() => inputFile(path));
  return file && file.size <= LIMITS.proofBytes && parseJson(await file.read().catch(() => ""));
}

/** The key of a line that the verdict is about. Null for the one that the user gave. */
const followedTo = ({ successions = [] }: FullVerdict) => successions.findLast((one) => one.set_aside)?.new ?? null;

/** A fork is what a theft looks like. Once the key that forked has been succeeded, it must not hold up the new log. */
async function fileAwayIfSucceeded(evidencePath: string, statePath: string, run: Run): Promise<void> {
  const json = await readEvidence(evidencePath);
  if (!isObject(json)) return;
  const { successions = [] }: FullVerdict = await run({ bytes: await readState(statePath), keep() {} });
  const forked = successions.findIndex(({ old }, i) => json.followed_to === (i === 0 ? null : old));
  const isSucceeded = forked >= 0 && successions.slice(0, forked + 1).every(({ proven_by }) => proven_by);
  if (isSucceeded) attempt(() => fs.renameSync(evidencePath, `${evidencePath}-of-log-${forked}`));
}

/** That the file is there sounds the alarm, whatever has become of its contents. */
async function earlierFork(path: string): Promise<Problem> {
  const json = await readEvidence(path);
  const evidence = isObject(json) && Array.isArray(json.evidence) ? json.evidence.map(String) : undefined;
  return failed("fork", `An earlier run found that the key signed two histories. ${untilRemoved(path)}`, evidence);
}
