// Dates as people read them. None is left to a locale, and any text is taken, since a page is drawn before it is checked.
import { isDay } from "../../core/encoding.js";
import { type Content, markup } from "../template-1/markup.js";

const DAY_MS = 86_400_000;
const MONTHS = "January February March April May June July August September October November December".split(" ");

/** Days since 1970 of a day or a time, in UTC. */
export function dayNumber(time: string | null | undefined): number | undefined {
  const day = time?.slice(0, 10);
  return isDay(day) ? Date.parse(day) / DAY_MS : undefined;
}

export const dayText = (number: number) => new Date(number * DAY_MS).toISOString().slice(0, 10);

function inWords(time: string, letters?: number): string {
  const [year, month, date] = time.slice(0, 10).split("-").map(Number);
  return dayNumber(time) === undefined ? "no date" : `${date} ${MONTHS[Number(month) - 1]?.slice(0, letters)} ${year}`;
}

/** For a table or a chart, whose heading says UTC. */
export const shortDay = (time: string) => inWords(time, 3);

export const day = (time: string): Content =>
  markup`<time datetime="${time.slice(0, 10)}">${inWords(time)} (UTC)</time>`;

/** Midnight stands for a day that was given with no time. Any other hour is shown, as it may be why the day differs. */
export const hourOf = (time: string) => (time.includes("T00:00:00.000") ? "" : time.slice(11, 16));

export const moment = (time: string): Content =>
  hourOf(time) ? markup`<time datetime="${time}">${inWords(time)}, ${hourOf(time)} UTC</time>` : day(time);
