// When a log last showed a sign of life: docs/verifying.md, "Silence". All times are in Unix seconds.
import { type Fixing, isoTime } from "../core/dates.js";
import { badUsage, failed, type Problem } from "../core/problem.js";
import { spanOf } from "../log/claims.js";
import type { KeptSource } from "../log/evidence.js";
import type { Examined } from "../log/verify.js";

const UNITS = { s: 1, m: 60, h: 3600, d: 86_400, w: 7 * 86_400 };
/** How far another clock may be ahead of ours. */
const DRIFT_SECONDS = 300;

/** The seconds in a span such as `26h`. */
export function parseSpan(option: string, text: string): number {
  const [, count, unit] = /^([1-9]\d{0,8})([smhdw])$/.exec(text) ?? [];
  if (unit) return Number(count) * UNITS[unit as keyof typeof UNITS];
  throw badUsage(`${option} is a whole number and one of s, m, h, d and w, such as 26h.`);
}

export interface SignOfLife {
  /** The earliest and the latest that it may have been given. They differ for a day. */
  from: number;
  until: number;
  by: Fixing["kind"] | "day";
}

/**
 * One for each bundle, given in the order of their anchors. Anyone can have an old checkpoint cosigned or timestamped,
 * and the anchor key can post an old memo. So an outside time counts past the signed day only for a block that brings news.
 */
export function signsOfLife(sources: KeptSource[], lines: Examined["lines"], fixings: Fixing[]): SignOfLife[] {
  const stamped = new Map<number, number[]>();
  for (const { kind, size, time } of fixings)
    if (kind === "timestamp") stamped.set(size, [...(stamped.get(size) ?? []), time]);
  let [largest, latestDay] = [0, ""];
  return sources.flatMap(({ bundle, posting }): SignOfLife[] => {
    if (!bundle) return [];
    const { checkpoint, createdAt } = bundle;
    const isNews = checkpoint.size > largest || createdAt > latestDay;
    largest = Math.max(largest, checkpoint.size);
    if (createdAt > latestDay) latestDay = createdAt;

    const dayStart = Date.parse(createdAt) / 1000;
    const day: SignOfLife = { from: dayStart, until: dayStart + UNITS.d, by: "day" };
    const at = (time: number, by: SignOfLife["by"]) => [{ from: time, until: time, by }];
    const block = posting?.blockTime ?? undefined;
    if (block !== undefined) return isNews || block < day.until ? at(block, "block") : [day];
    // A folder has one heartbeat a day, and a token for each run. Those of other days are of other bundles.
    const stampedThatDay = stamped.get(checkpoint.size)?.filter((time) => time >= day.from && time < day.until) ?? [];
    if (stampedThatDay.length > 0) return at(Math.max(...stampedThatDay), "timestamp");
    const witnessed = Math.min(...(lines.get(checkpoint.note)?.fixings ?? []).map(({ time }) => time));
    return witnessed < day.until ? at(witnessed, "witness") : [day];
  });
}

export const latestOf = (signs: SignOfLife[]): SignOfLife =>
  signs.reduce((latest, sign) => (sign.until > latest.until ? sign : latest));

const CLOCKS = {
  timestamp: "its timestamp",
  block: "its block's time",
  witness: "a witness's time",
  day: "the end of its signed day",
};

export const datedAs = ({ until, by }: SignOfLife): string => `${isoTime(until)}, by ${CLOCKS[by]}`;

/** One anchor from the future would keep a monitor quiet until then. */
export function ageProblem(signs: SignOfLife[], maxAge: number, now: number): Problem | undefined {
  const early = signs.find(({ from }) => from > now + DRIFT_SECONDS);
  if (early) {
    const dated = early.by === "day" ? isoTime(early.from).slice(0, 10) : datedAs(early);
    return failed("dated_in_future", `An anchor is dated ${dated}, and this machine's clock says ${isoTime(now)}.`);
  }
  const latest = latestOf(signs);
  if (now - latest.until <= maxAge) return undefined;
  const silent = `Nothing new has been anchored for ${spanOf(now - latest.until)}, which is past --max-age.`;
  return failed("silence", `${silent} The newest anchor counts from ${datedAs(latest)}.`);
}
