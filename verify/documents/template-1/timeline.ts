// Requests as bars over time, with the anchors beneath. Widths are in percent, so that the labels keep their size.
import { isDay } from "../../core/encoding.js";
import type { Report1 } from "../version-1.js";
import { type Content, counted, figure, markup } from "./markup.js";

const DAY_MS = 86_400_000;
const [MIN_BARS, MAX_BARS] = [7, 48];
const [TOP, BASE] = [22, 112];

const dayNumber = (time: string | undefined) =>
  isDay(time?.slice(0, 10)) ? [Date.parse(`${time}`.slice(0, 10)) / DAY_MS] : [];
const dayText = (day: number) => new Date(day * DAY_MS).toISOString().slice(0, 10);

export function timeline({ requests, asserted }: Report1): Content {
  const { from, to } = asserted.period;
  const erasures = requests.flatMap(({ sealed }) =>
    dayNumber(sealed?.erased_at).map((day) => ({ day, late: sealed?.on_time === false })),
  );
  const anchors = asserted.anchors.flatMap(({ day }) =>
    day >= (from ?? day) && day <= (to ?? day) ? dayNumber(day) : [],
  );
  const days = [...erasures.map(({ day }) => day), ...anchors];
  if (days.length === 0) return markup`<p>There is no erasure or anchor to draw.</p>`;

  const today = asserted.generated_at.slice(0, 10);
  const last = [...days, ...dayNumber(to !== null && to < today ? to : today)].reduce((a, b) => Math.max(a, b));
  const span = Math.max(MIN_BARS, last - days.reduce((a, b) => Math.min(a, b)) + 1);
  const daysEach = Math.ceil(span / MAX_BARS);
  const bars = Array.from({ length: Math.ceil(span / daysEach) }, () => ({ all: 0, late: 0, anchors: 0 }));
  const first = last - bars.length * daysEach + 1;
  const count = (day: number, what: "all" | "late" | "anchors") => {
    const bar = bars[Math.floor((day - first) / daysEach)];
    if (bar) bar[what]++;
  };
  for (const { day } of erasures) count(day, "all");
  for (const { day } of erasures.filter(({ late }) => late)) count(day, "late");
  for (const day of anchors) count(day, "anchors");

  const tallest = Math.max(1, ...bars.map(({ all }) => all));
  const across = (position: number) => `${((100 * position) / bars.length).toFixed(2)}%`;
  const rectangle = (position: number, requestCount: number, fill: string) => {
    const height = Math.ceil(((BASE - TOP) * requestCount) / tallest);
    return (
      height > 0 &&
      markup`<rect x="${across(position + 0.12)}" y="${BASE - height}" width="${across(0.76)}" height="${height}" fill="${fill}"/>`
    );
  };
  const shapes = bars.map(({ all, late, anchors: anchored }, position) => [
    rectangle(position, all, "#8793a1"),
    rectangle(position, late, "#b3261e"),
    anchored > 0 && markup`<circle cx="${across(position + 0.5)}" cy="${BASE + 10}" r="3" fill="#1b1f24"/>`,
  ]);
  const scale = `${counted(tallest, "request")} in ${daysEach === 1 ? "a day" : `${figure(daysEach)} days`}`;
  const summary = `${counted(erasures.length, "request")} and ${counted(anchors.length, "anchor")}, ${dayText(first)} to ${dayText(last)}`;
  return markup`<svg width="100%" height="146" role="img" aria-label="${summary}">
<text y="${TOP - 6}">${scale}</text><line x2="100%" y1="${TOP}" y2="${TOP}" stroke="#d3d8de" stroke-dasharray="3"/>
${shapes}
<line x2="100%" y1="${BASE}" y2="${BASE}" stroke="#59616b"/>
<text y="142">${dayText(first)}</text><text x="100%" y="142" text-anchor="end">${dayText(last)}</text>
</svg>
<p class="muted">Bars are requests carried out, with late ones in red. Dots are anchors.</p>`;
}
