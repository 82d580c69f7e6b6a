// A monitor's run. It is the ordinary check, started from what the last pass kept, and then a look at the clock.
import { bytesToHex } from "@noble/hashes/utils.js";
import { isoTime } from "../core/dates.js";
import type { VerifierKey } from "../core/note.js";
import { asProblem, unchecked, unusable } from "../core/problem.js";
import type { KeptSource } from "../log/evidence.js";
import { identityOf, type KeptLog } from "../log/kept.js";
import type { AnchoredLog } from "../log/log.js";
import { type CheckVerdict, type VerifyInputs, verify, withProblem } from "../log/verify.js";
import { ageProblem, datedAs, latestOf, type SignOfLife, signsOfLife } from "./age.js";
import { decodeState, encodeState, type MonitorState } from "./state.js";

export interface StateKeeper {
  /** What `keep` was last given. Absent on a first run. */
  bytes?: Uint8Array;
  /** Called only on a pass. If it throws a Problem, the run has not passed. */
  keep(bytes: Uint8Array): void | Promise<void>;
}

export interface MonitorOptions {
  state?: StateKeeper;
  /** The longest silence that passes, in seconds. */
  maxAge?: number;
}

export interface MonitorFacts {
  /** When the run before this one passed. Null on a first run, and with no state. */
  last_pass: string | null;
  /** What has come since then. Null unless the log verified. */
  new: { anchors: number; entries: number; tombstones: number; recoveries: number; successors: number } | null;
  /** What the age counts from, which for a day is its end. If the log did not verify, it is the last pass's. */
  newest_at: string | null;
  age_seconds: number | null;
  dated_by: SignOfLife["by"] | null;
}

export type MonitorVerdict = CheckVerdict & { monitor?: MonitorFacts };

/** Makes a run with a state that lies somewhere, such as in a file. */
export type WithState = (run: (state: StateKeeper) => Promise<MonitorVerdict>) => Promise<MonitorVerdict>;

export const nameInState = ({ name, publicKey }: VerifierKey): string => `${name}+${bytesToHex(publicKey)}`;

/** The state before this run, and the successions that lead from the user's key to the one that is checked. */
export interface Course {
  before: MonitorState | undefined;
  steps: { old: VerifierKey; succession: { text: string } }[];
}

/** `place` is that of the evidence, which a state is bound to. */
export async function monitor(
  inputs: VerifyInputs,
  place: string,
  { state, maxAge }: MonitorOptions,
  { before, steps }: Course,
): Promise<MonitorVerdict> {
  const watched = before?.logs[steps.length];
  const { verdict, log, lines } = await verify({ ...inputs, kept: watched?.kept });
  const now = (inputs.now ?? Date.now)() / 1000;
  if (!verdict.ok || !log) return unverified(verdict, before, maxAge, now);

  const signs = signsOfLife(log.kept.sources, lines, log.fixings);
  const latest = latestOf(signs);
  const facts = { ...timesOf(before, latest.until, now), dated_by: latest.by, new: newsOf(log, watched?.kept) };
  const result = { ...verdict, monitor: facts };
  const problem = maxAge === undefined ? undefined : ageProblem(signs, maxAge, now);
  if (problem) return withProblem(result, problem);

  if (maxAge !== undefined)
    result.proven.push(`The newest anchor is within --max-age. It counts from ${datedAs(latest)}.`);
  if (watched) {
    result.proven.push(`The log extends the one that passed at ${facts.last_pass}.`);
    result.not_proven.push("That what earlier runs checked can still be had, or that they were shown all there was.");
  }
  const logs = [...steps.map(({ old }) => old), inputs.key].map((key, i) => ({
    key: nameInState(key),
    succession: steps[i - 1]?.succession.text,
    kept: key === inputs.key ? log.kept : undefined,
  }));
  try {
    await state?.keep(encodeState({ place, passedAt: now, heardAt: latest.until, logs }));
    return result;
  } catch (error) {
    return withProblem(result, asProblem(error));
  }
}

export function openState(bytes: Uint8Array, key: VerifierKey, place: string): MonitorState {
  const state = decodeState(bytes);
  const foreign = (whose: string) =>
    unusable("state_foreign", `The state is ${whose}. Give this check one of its own.`);
  if (state.logs[0]?.key !== nameInState(key)) throw foreign("that of another key");
  if (state.place !== place) throw foreign(`that of another place (${state.place}, and not ${place})`);
  return state;
}

function timesOf(before: MonitorState | undefined, heardAt: number | undefined, now: number) {
  return {
    last_pass: before ? isoTime(before.passedAt) : null,
    newest_at: heardAt === undefined ? null : isoTime(heardAt),
    age_seconds: heardAt === undefined ? null : Math.max(0, Math.floor(now - heardAt)),
  };
}

export const outOfReach = () => unchecked("unchecked_too_long", "No anchor within --max-age could be checked.");

/** A place that is out of reach may hold newer anchors, so this is never `silence`. */
function unverified(
  verdict: CheckVerdict,
  before: MonitorState | undefined,
  maxAge: number | undefined,
  now: number,
): MonitorVerdict {
  const result = { ...verdict, monitor: { ...timesOf(before, before?.heardAt, now), dated_by: null, new: null } };
  const isOverdue = before && maxAge !== undefined && now - before.heardAt > maxAge;
  return isOverdue && verdict.status === "unchecked" ? withProblem(result, outOfReach()) : result;
}

function newsOf(log: AnchoredLog, before: KeptLog | undefined): MonitorFacts["new"] {
  const nameOf = ({ id, posting, bundle }: KeptSource) => (bundle && !posting ? identityOf(bundle) : id);
  const seen = new Set(before?.sources.map(nameOf));
  const known = before?.entries ?? 0;
  return {
    anchors: log.kept.sources.filter((source) => !seen.has(nameOf(source))).length,
    entries: log.replayed - known,
    tombstones: log.tombstones.filter(({ seq }) => seq >= known).length,
    recoveries: log.recoveries.filter((seq) => seq >= known).length,
    successors: log.successors.filter(({ seq }) => seq >= known).length,
  };
}
