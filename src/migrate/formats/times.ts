import { attempt } from "../../../base/attempt.js";
import { badInput, type Wording, worded } from "../../../base/error.js";
import { shown } from "../fault.js";
import type { ImportInput } from "../options.js";
import type { TimeReader } from "./row.js";

const MONTHS = "january february march april may june july august september october november december".split(" ");
const CLOCK = /(?:T|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$/;
const DAY_THEN_NAME = /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9})\.?,?[ -](?<year>\d{4})$/i;
const NAME_THEN_DAY = /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})$/i;

function midnight(year: unknown, month: unknown, day: unknown): number[] {
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  return date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day) ? [date.getTime()] : [];
}

/** Every real day that a date could mean. */
function readings(date: string, order: ImportInput["dateOrder"]): number[] {
  const iso = YEAR_FIRST.exec(date);
  if (iso) return midnight(iso[1], iso[2], iso[3]);
  const named = (DAY_THEN_NAME.exec(date) ?? NAME_THEN_DAY.exec(date))?.groups;
  if (named) {
    const month = MONTHS.findIndex((name) => name.startsWith(String(named.month).toLowerCase())) + 1;
    return midnight(named.year, month, named.day);
  }
  const [, first, second, year] = YEAR_LAST.exec(date) ?? [];
  const dayFirst = order === "mdy" ? [] : midnight(year, second, first);
  const monthFirst = order === "dmy" ? [] : midnight(year, first, second);
  return [...new Set([...dayFirst, ...monthFirst])];
}

/** Of a zone that is written after a time: `Z`, `UTC` or `+05:30`. */
function offsetMs(zone: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?$/.exec(zone) ?? [];
  if (Number(hours) > 23 || Number(minutes) > 59) return Number.NaN;
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** Gives the instant at which a zone's clocks show what UTC's do at `wall`, unless they skip that time or repeat it. */
async function instantsIn(timeZone: string): Promise<(wall: number) => number | undefined> {
  const { Temporal } = await import("temporal-polyfill");
  if (!attempt(() => Temporal.Now.zonedDateTimeISO(timeZone))) {
    throw badInput(`${shown(timeZone)} is not a time zone. Use a name such as UTC or Europe/Oslo.`);
  }
  return (wall) => {
    const clock = Temporal.Instant.fromEpochMilliseconds(wall).toZonedDateTimeISO("UTC").toPlainDateTime();
    return attempt(() => clock.toZonedDateTime(timeZone, { disambiguation: "reject" }).epochMilliseconds);
  };
}

/** Reads dates and times as people and spreadsheets write them into ISO 8601, and refuses any that has two meanings. */
export async function timeReader({ dateOrder, timeZone }: ImportInput): Promise<TimeReader> {
  const instantAt = timeZone === undefined ? undefined : await instantsIn(timeZone);
  return (value, field) => {
    const refuse = (cause: Wording, code = "invalid_time") =>
      badInput((option) => `${field} is ${shown(value)}, ${worded(cause, option)}`, code);
    const ambiguous = (cause: Wording) => refuse(cause, "ambiguous_date");
    const notATime = () => refuse("which is not a date. Write it as 2024-01-31 or 2024-01-31T09:30:00Z.");
    if (typeof value !== "string" || value.length > 64) throw notATime();
    const text = value.replace(/\s+/g, " ").trim();
    const clock = CLOCK.exec(text);
    const [day, otherDay] = readings(text.slice(0, clock?.index), dateOrder);
    if (day === undefined) throw notATime();
    if (otherDay !== undefined) {
      const orders: Wording = (option) => `${option("dateOrder", "dmy")} or ${option("dateOrder", "mdy")}`;
      throw ambiguous((option) => `which could be day first or month first. Give ${orders(option)}.`);
    }
    if (!clock) return new Date(day).toISOString();

    const [, written, minute, second = 0, fraction = "", half, zone] = clock;
    if (Number(written) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) throw notATime();
    const hour = half ? (Number(written) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(written);
    const seconds = hour * 3600 + Number(minute) * 60 + Number(second);
    const wall = day + seconds * 1000 + Number(fraction.padEnd(3, "0").slice(0, 3));
    if (!zone && !instantAt) {
      throw ambiguous((option) => `which has no time zone. Add one, or name it, as in ${option("timeZone", "UTC")}.`);
    }
    const instant = zone ? wall - offsetMs(zone) : instantAt?.(wall);
    if (instant === undefined) throw ambiguous(`which clocks in ${timeZone} skip or show twice. Add its offset.`);
    if (Number.isNaN(instant)) throw notATime();
    return new Date(instant).toISOString();
  };
}
