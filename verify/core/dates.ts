// The owner writes the log's dates. A block or a witness fixed them at a time of its own, and none can be later.
import { failed } from "./problem.js";

export interface Dated {
  seq: number;
  day: string;
}

/** The first `size` entries existed at `time`, in Unix seconds, by the clock of `by`. */
export interface Fixed {
  size: number;
  time: number;
  by: string;
}

/** Enough for a clock that is set to the wrong time zone. */
const SLACK_SECONDS = 86_400;

export const isAfterTime = (day: string, time: number): boolean => Date.parse(day) / 1000 > time + SLACK_SECONDS;

export function checkNotDatedAfter(what: string, day: string, { time, by }: Fixed): void {
  if (!isAfterTime(day, time)) return;
  const fixedAt = new Date(time * 1000).toISOString();
  throw failed("dated_after_anchor", `${what} is dated ${day}, and ${by} had fixed it by ${fixedAt}.`);
}

/** A write is dated when it begins, so one of the day before may still be under way just after midnight. */
const WRITE_MS = 3_600_000;

/** The entries that a document answers for. Its signer chooses its size, and could stop short of an earlier day's. */
export function knownToSigner(size: number, madeAt: string): (entry: Dated) => boolean {
  const firstOpenDay = new Date(Date.parse(madeAt) - WRITE_MS).toISOString().slice(0, 10);
  return ({ seq, day }) => seq < size || day < firstOpenDay;
}

/** Days never decrease, so the first entry of each day stands for the rest. */
export const firstOfEachDay = (entries: Dated[]): Dated[] =>
  entries.filter(({ day }, i) => day !== entries[i - 1]?.day).map(({ seq, day }) => ({ seq, day }));

/** `days` are in log order. */
export function checkDays(days: Dated[], fixings: Fixed[]): void {
  for (const fixed of fixings) {
    const latest = days.findLast(({ seq }) => seq < fixed.size);
    if (latest) checkNotDatedAfter(`Entry ${latest.seq}`, latest.day, fixed);
  }
}
