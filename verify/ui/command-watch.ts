// `l3-verify --watch`: one run after another, until one fails or a signal comes.
import { isoTime } from "../core/dates.js";
import { unchecked, verdictOf } from "../core/problem.js";
import { counted, countedEntries, spanOf } from "../log/claims.js";
import { withProblem } from "../log/verify.js";
import { type MonitorVerdict, outOfReach, type StateKeeper } from "../monitor/monitor.js";
import { oneLine, printableJson } from "./outline.js";

const USUAL_INTERVAL = 300;
/** A timer cannot wait much longer. */
const LONGEST_WAIT = 21 * 86_400;
const SIGNALS = ["SIGINT", "SIGTERM"];

export interface Watch {
  round(): Promise<MonitorVerdict>;
  print(line: string): unknown;
  json: boolean;
  /** In seconds. */
  interval?: number;
  maxAge?: number;
  now(): number;
}

/** For a watch with no state file. */
export function stateInMemory(): StateKeeper {
  const state: StateKeeper = {
    keep(bytes) {
      state.bytes = bytes;
    },
  };
  return state;
}

/** Gives the last round's verdict. A signal lets the round in hand end, and the same signal again does not wait. */
export async function watch({ round, print, json, maxAge, now, ...given }: Watch): Promise<MonitorVerdict> {
  const interval = given.interval ?? Math.min(USUAL_INTERVAL, (maxAge ?? Number.POSITIVE_INFINITY) / 10);
  const stop = new AbortController();
  const onSignal = () => stop.abort();
  for (const signal of SIGNALS) process.once(signal, onSignal);
  try {
    for (let isFirst = true, heardAt = now(); ; isFirst = false) {
      let verdict = await round();
      if (!isFirst) verdict = withPathOutOfReach(verdict);
      if (verdict.ok) heardAt = now() - 1000 * (verdict.monitor?.age_seconds ?? 0);
      const isOverdue = maxAge !== undefined && now() - heardAt > 1000 * maxAge;
      if (verdict.status === "unchecked" && isOverdue && !hasGivenUp(verdict))
        verdict = withProblem(verdict, outOfReach());
      await print(`${(json ? jsonLineOf : lineOf)(verdict, isoTime(now() / 1000))}\n`);
      const goesOn = verdict.ok || (verdict.status === "unchecked" && !hasGivenUp(verdict));
      if (goesOn) await sleep(interval, stop.signal);
      if (!goesOn || stop.signal.aborted) return verdict;
    }
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}

/** A watch that cannot keep its state would not see a rollback. */
const hasGivenUp = ({ problems }: MonitorVerdict) =>
  problems.some(({ code }) => code === "unchecked_too_long" || code === "state_unwritten");

/** A path that was there in the first round is no typing error. Its disk may come back. */
function withPathOutOfReach(verdict: MonitorVerdict): MonitorVerdict {
  const [first, ...more] = verdict.problems;
  return first?.code === "bad_path" && more.length === 0 ? verdictOf([unchecked(first.code, first.message)]) : verdict;
}

function sleep(seconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, signal.aborted ? 0 : 1000 * Math.min(seconds, LONGEST_WAIT));
    signal.addEventListener("abort", wake);
    function wake(): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    }
  });
}

/** The list of anchors would make each line longer than the last. */
const jsonLineOf = ({ anchors: _, ...verdict }: MonitorVerdict, time: string) => printableJson({ time, ...verdict }, 0);

function lineOf({ status, problems, checked, monitor }: MonitorVerdict, time: string): string {
  if (problems.length > 0 || !checked || !monitor?.new) {
    return oneLine(`${time} ${status}: ${problems.map(({ code, message }) => `[${code}] ${message}`).join(" ")}`);
  }
  const news = counted(monitor.new.anchors, "new anchor");
  return `${time} ${status}: ${countedEntries(checked.consistency)}, ${news}, the newest ${spanOf(monitor.age_seconds ?? 0)} old.`;
}
