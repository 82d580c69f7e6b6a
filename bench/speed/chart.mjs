// How each cost grows with the store: one small chart for each, with both axes logarithmic.
const [WIDTH, HEIGHT, COLUMNS, LEGEND] = [290, 200, 3, 36];
const PLOT = { left: 52, right: 245, top: 36, bottom: 165 };
const COLOURS = { ours: "#0b62a4", plain: "#8a8a8a" };

const perRecord = (rate) => 1e6 / rate;
const PANELS = [
  ["remember", "remember, µs each", perRecord],
  ["rememberMany", "rememberMany, µs a record", perRecord],
  ["import", "import, µs a record", perRecord],
  ["recall, p95", "recall, p95 in ms"],
  ["open and first recall", "open and first recall, ms (bare Node)"],
  ["forget", "forget, ms"],
  ["verify", "verify, µs an entry (bulk write)", perRecord],
  ["l3-verify", "l3-verify, µs an entry (bulk write)", perRecord],
  ["bytes for each record", "bytes for each record"],
];

const shown = (number) => Number(number.toPrecision(2)).toLocaleString("en");
const text = (x, y, words, more = "") => `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" ${more}>${words}</text>`;
const scale = (low, high, from, to) => (value) =>
  from + (to - from) * (high === low ? 0.5 : Math.log(value / low) / Math.log(high / low));
const stroke = (side) =>
  `stroke="${COLOURS[side]}" stroke-width="2"${side === "plain" ? ' stroke-dasharray="5 3"' : ""}`;

function panel(rows, title, costOf = (figure) => figure) {
  const costs = rows.flatMap(({ ours, plain }) => [costOf(ours), costOf(plain)]);
  const [low, high] = [Math.floor(Math.log10(Math.min(...costs))), Math.ceil(Math.log10(Math.max(...costs)))];
  const x = scale(rows[0].size, rows.at(-1).size, PLOT.left, PLOT.right);
  const y = scale(10 ** low, 10 ** high, PLOT.bottom, PLOT.top);
  const parts = [text(12, 20, title, 'font-weight="bold" font-size="12"')];
  for (let power = low; power <= high; power++) {
    const level = y(10 ** power);
    parts.push(`<path d="M${PLOT.left} ${level.toFixed(1)}H${PLOT.right}" stroke="#e2e2e2"/>`);
    parts.push(text(PLOT.left - 8, level + 4, shown(10 ** power), 'text-anchor="end"'));
  }
  for (const { size } of rows) {
    parts.push(text(x(size), PLOT.bottom + 18, size.toLocaleString("en"), 'text-anchor="middle"'));
  }
  for (const side of ["plain", "ours"]) {
    const points = rows.map((row) => [x(row.size), y(costOf(row[side]))].map((place) => place.toFixed(1)));
    parts.push(`<polyline points="${points.join(" ")}" fill="none" ${stroke(side)}/>`);
    parts.push(...points.map(([cx, cy]) => `<circle cx="${cx}" cy="${cy}" r="3" fill="${COLOURS[side]}"/>`));
    const last = costOf(rows.at(-1)[side]);
    parts.push(text(PLOT.right + 7, y(last) + 4, shown(last), `fill="${COLOURS[side]}"`));
  }
  return parts.join("");
}

export function drawGrowth(rows) {
  const [width, height] = [COLUMNS * WIDTH, LEGEND + Math.ceil(PANELS.length / COLUMNS) * HEIGHT];
  const panels = PANELS.map(([name, title, costOf], place) => {
    const corner = [(place % COLUMNS) * WIDTH, LEGEND + Math.floor(place / COLUMNS) * HEIGHT];
    const own = rows.filter(({ work }) => work === name);
    return `<g transform="translate(${corner})">${panel(own, title, costOf)}</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="11" fill="#222">
<title>How each cost grows with the number of records. Lower is better.</title>
<rect width="${width}" height="${height}" fill="#fff"/>
<path d="M12 18h28" ${stroke("ours")}/>${text(46, 22, "memseal")}
<path d="M112 18h28" ${stroke("plain")}/>${text(146, 22, "plain SQLite with FTS5, or what the title has in brackets")}
${text(width - 12, 22, "Cost by records in the store. Lower is better.", 'text-anchor="end"')}
${panels.join("\n")}
</svg>
`;
}
