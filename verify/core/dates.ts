// The owner writes the log's dates. A timestamp, a block or a witness fixed them at a time of its own, and none can be later.
// docs/formats.md, "Cosignatures".
import { failed } from "./problem.js";

export interface Dated {
  seq: number;
  day: string;
}

/** The first `size` entries existed at `time`, in Unix seconds, by an outside clock. */
export interface Fixing {
  size: number;
  time: number;
  kind: "timestamp" | "block" | "witness";
  /** Whose clock, in words that follow "by". */
  by: string;
}

/** In Unix seconds. A time from then on has no ISO 8601 spelling that sorts with the others. */
export const YEAR_10000 = 253_402_300_800;

export const isoTime = (seconds: number): string => new Date(seconds * 1000).toISOString();

/** Enough for a clock that is set to the wrong time zone. */
const SLACK_SECONDS = 86_400;

export const isAfterTime = (day: string, time: number): boolean => Date.parse(day) / 1000 > time + SLACK_SECONDS;

export function checkNotDatedAfter(what: string, day: string, { time, by }: Fixing): void {
  if (!isAfterTime(day, time)) return;
  throw failed("dated_after_anchor", `${what} is dated ${day}, and ${by} had fixed it by ${isoTime(time)}.`);
}

/** `days` are in log order. Days never decrease, so the last one that a fixing covers stands for the rest. */
export function checkDays(days: Dated[], fixings: Fixing[]): void {
  for (const fixing of fixings) {
    const latest = days.findLast(({ seq }) => seq < fixing.size);
    if (latest) checkNotDatedAfter(`Entry ${latest.seq}`, latest.day, fixing);
  }
}
