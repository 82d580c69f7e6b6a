// Requests against their deadlines. Positions are in percent and labels are HTML, so both keep their size on a phone.
import type { Registered } from "../register/formats.js";
import { type Content, counted, figure, markup } from "../template-1/markup.js";
import { dayNumber, dayText, shortDay } from "./dates.js";
import { rows } from "./parts.js";
import { mostPressing, timingOf } from "./requests.js";
import { written } from "./written.js";

const MOST_ROWS = 10;
const MOST_BARS = 36;
/** In pixels: how far the tallest bar reaches, and the least that shows one request among very many. */
const [TALLEST, LEAST] = [90, 3];

const percent = (part: number, whole: number) => `${((100 * part) / whole).toFixed(2)}%`;

const axis = (first: number, last: number) =>
  markup`<div class="axis"><span>${shortDay(dayText(first))}</span><span>${shortDay(dayText(last))} (UTC)</span></div>\n`;

interface Span {
  request: Registered;
  received: number;
  due: number;
  /** The day on which it was answered, or else the report's. */
  end: number;
}

function spanOf(request: Registered, today: string): Span | undefined {
  const [received, due, end] = [request.received_at, request.due_by, request.closing?.day ?? today].map(dayNumber);
  return received === undefined || due === undefined || end === undefined ? undefined : { request, received, due, end };
}

/** One row each, on one calendar. A day has width, so that a request which was answered at once shows too. */
function rowChart(spans: Span[], today: string): Content {
  const days = spans.flatMap(({ received, due, end }) => [received, due, end]);
  const [first, last] = [Math.min(...days), Math.max(...days)];
  const across = (count: number) => percent(count, last + 1 - first);
  const bar = (from: number, to: number, kind: string) =>
    to >= from &&
    markup`<rect class="${kind}" x="${across(from - first)}" y="4" width="${across(to + 1 - from)}" height="10"/>`;
  const row = ({
    request,
    received,
    due,
    end,
  }: Span) => markup`<p>${written(request.request_id)}: ${timingOf(request, today)}</p>
<svg width="100%" height="18" aria-hidden="true"><line x2="100%" y1="9" y2="9"/>${[
    bar(received, Math.min(end, due), request.closing ? "done" : "open"),
    bar(due + 1, end, "late"),
  ]}<line class="due" x1="${across(due + 1 - first)}" x2="${across(due + 1 - first)}" y2="18"/></svg>`;
  return markup`<figure>
${rows(spans.map(row))}${axis(first, last)}<figcaption>Each bar runs from a request's receipt to its answer, and is hollow if there is none yet. The upright line is its deadline, and red is the time past that.</figcaption>
</figure>\n`;
}

/** By deadline. Late requests hang below the line, so they show without colour, and however few they are. */
function barChart(register: Registered[]): Content {
  const dues = register.map(({ due_by: due }) => dayNumber(due));
  const first = dues.reduce((least: number, due) => Math.min(least, due ?? least), Infinity);
  const last = dues.reduce((most: number, due) => Math.max(most, due ?? most), first);
  const daysEach = Math.ceil((last + 1 - first) / MOST_BARS);
  const bars = Array.from({ length: Math.ceil((last + 1 - first) / daysEach) }, () => ({ done: 0, open: 0, late: 0 }));
  for (const [i, { timing, closing }] of register.entries()) {
    const bar = bars[Math.floor(((dues[i] ?? Number.NaN) - first) / daysEach)];
    const kind = closing ? "done" : "open";
    if (bar) bar[timing === "late" ? "late" : kind]++;
  }
  const [mostAbove, mostBelow] = [bars.map(({ done, open }) => done + open), bars.map(({ late }) => late)].map(
    (counts) => Math.max(...counts),
  ) as [number, number];
  const height = (count: number) =>
    count && Math.max(LEAST, Math.round((TALLEST * count) / Math.max(mostAbove, mostBelow)));
  const base = height(mostAbove) + 2 * LEAST;
  const slots = Math.max(bars.length, 8);
  const shapes = bars.map(({ done, open, late }, i) => {
    const centre = ((i + 0.5) * slots) / bars.length;
    const rectangle = (kind: string, top: number, count: number) =>
      count > 0 &&
      markup`<rect class="${kind}" x="${percent(centre - 0.36, slots)}" y="${top}" width="${percent(0.72, slots)}" height="${height(count)}"/>`;
    const doneTop = base - height(done);
    return [
      rectangle("done", doneTop, done),
      rectangle("open", doneTop - height(open), open),
      rectangle("late", base + 2, late),
    ];
  });
  const each = daysEach === 1 ? "a day" : `${figure(daysEach)} days`;
  return markup`<figure>
<div class="axis">Not late: up to ${counted(mostAbove, "request")} in ${each}</div>
<svg width="100%" height="${base + height(mostBelow) + 2 * LEAST}" aria-hidden="true">${shapes}<line class="due" x2="100%" y1="${base + 1}" y2="${base + 1}"/></svg>
<div class="axis">Late: ${mostBelow === 0 ? "none" : `up to ${counted(mostBelow, "request")} in ${each}`}</div>
${axis(first, last)}<figcaption>Every request that has a deadline, by the day of that deadline. Above the line are those that are not late, hollow while open. Late ones hang below it, in red.</figcaption>
</figure>\n`;
}

export function timeline(register: Registered[], today: string): Content {
  const dated = register.filter((request) => spanOf(request, today));
  if (dated.length === 0) return markup`<p>No request has a date of receipt, so there is no deadline to draw.</p>\n`;
  const rowsOfSome = rowChart(
    mostPressing(dated, MOST_ROWS).flatMap((request) => spanOf(request, today) ?? []),
    today,
  );
  if (dated.length <= MOST_ROWS) return rowsOfSome;
  return markup`${barChart(dated)}<h3>The ${MOST_ROWS} that most need a look</h3>\n${rowsOfSome}`;
}
