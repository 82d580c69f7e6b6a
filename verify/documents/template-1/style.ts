export const STYLE = `
:root { --ink: #1b1f24; --muted: #59616b; --line: #d3d8de; --proven: #14663a; --word: #8a5700; --bad: #b3261e; }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { max-width: 64rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; color: var(--ink); background: #fff;
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 0 0 .4rem; font-size: 1.1rem; break-after: avoid; }
p, ul, dl, pre { margin: .4rem 0; }
ul { padding-left: 1.2rem; }
code, pre { font: .85em/1.45 ui-monospace, monospace; }
pre { padding: .5rem .7rem; background: #f3f5f7; white-space: pre-wrap; }
blockquote { margin: .5rem 0; padding: .6rem .8rem; background: #f3f5f7; font-size: 1.1rem; white-space: pre-wrap; }
dl { display: grid; grid-template-columns: minmax(6rem, 11rem) 1fr; gap: .15rem 1rem; }
dd { margin: 0; white-space: pre-wrap; }
dt, .muted { color: var(--muted); }
.bad { color: var(--bad); font-weight: 600; }
section { margin-top: 1.5rem; }
section:not(.long) { break-inside: avoid; }
.verdict { margin-top: 1rem; padding: .8rem 1rem; border: 2px solid var(--ink); border-radius: 6px; }
.verdict h2 { font-size: 1.3rem; }
.verdict.failed { border-color: var(--bad); }
.verdict.failed h2 { color: var(--bad); }
.proven { --tone: var(--proven); --rule: solid; --tint: #eaf5ee; }
.word { --tone: var(--word); --rule: dashed; --tint: #fdf5e3; }
section.proven, section.word { padding-left: .9rem; border-left: 4px var(--rule) var(--tone); }
.tag { padding: .05rem .45rem; border: 1px var(--rule) var(--tone); border-radius: 4px; color: var(--tone);
  background: var(--tint); font-size: .75rem; font-weight: 600; vertical-align: middle; white-space: nowrap; }
.figures { display: flex; flex-wrap: wrap; gap: .3rem 2.5rem; }
.figures b { display: block; font-size: 1.8rem; line-height: 1.2; }
svg text { font-size: 12px; fill: var(--muted); }
table { width: 100%; border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { overflow-wrap: normal; }
tr { break-inside: avoid; }
th.proven, th.word { border-top: 3px var(--rule) var(--tone); color: var(--tone); background: var(--tint); }
.requests td:nth-child(n+2):nth-child(-n+6), .anchors td:not(:last-child) { overflow-wrap: normal; }
.requests td:is(:nth-child(3), :nth-child(4), :nth-child(n+8)), .anchors td:first-child { white-space: nowrap; }
.requests td:nth-child(7) { overflow-wrap: normal; }
.requests td:first-child { min-width: 9em; }
.requests td:nth-child(n+8) { background: #eaf5ee; }
@media screen and (max-width: 46rem) {
  dl { grid-template-columns: 7rem 1fr; }
  thead { display: none; }
  table, tbody, tr, td { display: block; }
  tr { padding: .5rem 0; border-bottom: 1px solid var(--line); }
  td { position: relative; min-height: 1.5em; padding: 0 0 0 8.5rem; border: 0; }
  td::before { position: absolute; left: .2rem; color: var(--muted); }
${labels("requests", ["Request", "Ground", "Received", "Erased", "One month", "Reach", "Copies", "Entry (proven)", "Records (proven)", "Names (proven)"])}
${labels("anchors", ["Day", "Where", "Entries", "Published", "Transaction"])}
}
@page { margin: 14mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt system-ui, sans-serif; } }
@media print {
  :root { font-size: 12px; }
  body { max-width: none; padding: 0; font-size: 1rem; }
  th, td { padding: .2rem .35rem; }
}
`;

/** On a phone each row is a card, and these stand in for the table's head. */
function labels(table: string, names: string[]): string {
  return names.map((name, i) => `  .${table} td:nth-child(${i + 1})::before { content: "${name}"; }`).join("\n");
}
