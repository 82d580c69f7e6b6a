import { DAY_MS } from "./document.js";

/** UTC days since 1970, both ends included. */
export interface Period {
  first: number;
  last: number;
}

export const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);

const MONTH = `(?<name>${MONTHS.join("|")}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\\.?)`;
const DAY = String.raw`(?<day>[0-3]?\d)(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?<year>(?:19|20)\d\d)`;

/** From the most exact. 3/4/2024 is left out: it is a different day in different countries. */
const FORMS = [
  String.raw`${YEAR}[-/](?<month>[01]\d)(?:[-/](?<day>[0-3]\d))?`,
  String.raw`${YEAR}[年년] ?(?:(?<month>1?\d)[月월] ?(?:(?<day>[1-3]?\d)[日일])?)?`,
  String.raw`${DAY}\.(?<month>[01]?\d)\.${YEAR}`,
  `${DAY} (?:of )?${MONTH}(?:,? ?${YEAR})?`,
  `${MONTH} ${DAY}(?:,? ?${YEAR})?`,
  `${MONTH},? (?:of )?${YEAR}`,
  `(?:in|during|of|last|early|late|mid) ${MONTH}`,
  `(?:in|during|of|year|spring|summer|autumn|fall|winter) ${YEAR}`,
].map((form) => new RegExp(String.raw`(?<![a-z\d-])${form}(?!\d|(?<=[a-z])[a-z])`, "g"));

/** Days before today, from and to. "Last week" is loose in speech, so it is loose here. */
const RELATIVE: [RegExp, number, number][] = [
  [/\b(?:today|this morning|tonight)\b/, 0, 0],
  [/\b(?:yesterday|last night)\b/, 1, 1],
  [/\bthis week\b/, 6, 0],
  [/\blast week\b/, 13, 1],
  [/\bthis month\b/, 30, 0],
  [/\blast month\b/, 61, 1],
];

/** With no year, a date recurs. These many years are enough for a memory. */
const YEARS_BACK = 30;
const MAX_DATES = 4;

const dayOf = (year: number, month: number, day: number) => Date.UTC(year, month, day) / DAY_MS;

function periodsOf({ year, month, name, day }: Record<string, string | undefined>, now: number): Period[] {
  const index = name ? MONTHS.findIndex((full) => full.startsWith(name.slice(0, 3))) : Number(month ?? 1) - 1;
  if (index < 0 || index > 11 || Number(day) < 1 || Number(day) > 31) return [];
  const nextYear = new Date(now).getUTCFullYear() + 1;
  const years = year ? [Number(year)] : Array.from({ length: YEARS_BACK }, (_, back) => nextYear - back);
  return years.map((each) => {
    const first = dayOf(each, index, Number(day ?? 1));
    return { first, last: day ? first : dayOf(each, name || month ? index + 1 : 12, 0) };
  });
}

/** The days, months and years that a folded query names. */
export function periodsIn(query: string, now: number): Period[] {
  const dates: Period[][] = [];
  let rest = query;
  for (const form of FORMS) {
    for (const { groups = {} } of rest.matchAll(form)) dates.push(periodsOf(groups, now));
    rest = rest.replace(form, " ");
  }
  const today = Math.floor(now / DAY_MS);
  for (const [words, from, to] of RELATIVE) {
    if (words.test(rest)) dates.push([{ first: today - from, last: today - to }]);
  }
  return dates.slice(0, MAX_DATES).flat();
}

/** People tell of a thing in the days after it, so those count too, less and less. */
const AFTERWARDS = { share: 0.7, fadeDays: 7, days: 28 };

/** 1 within a period, and falling to 0 in the weeks after it. */
export function closeness(periods: readonly Period[], day: number): number {
  let best = 0;
  for (const { first, last } of periods) {
    if (day < first || day > last + AFTERWARDS.days) continue;
    best = Math.max(best, day <= last ? 1 : AFTERWARDS.share * Math.exp((last - day) / AFTERWARDS.fadeDays));
  }
  return best;
}
