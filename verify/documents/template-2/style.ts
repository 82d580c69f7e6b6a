const LIGHT = `--paper: #fff; --ink: #1b1f24; --muted: #525a64; --line: #cfd5dc; --panel: #f3f5f7; --bar: #66727f; --bad: #b3261e;
  --proven: #14663a; --proven-tint: #eaf5ee; --word: #7a4d00; --word-tint: #fdf5e3; --yours: #1d4f91; --yours-tint: #ebf2fc;`;
const DARK = `--paper: #14171b; --ink: #e8ebee; --muted: #aab2bc; --line: #3b424b; --panel: #1f242a; --bar: #93a0ae; --bad: #ff9a90;
  --proven: #7fd6a2; --proven-tint: #14291d; --word: #eec272; --word-tint: #2d2412; --yours: #9cc4fa; --yours-tint: #16243a;`;

export const STYLE = `
:root { ${LIGHT} }
@media screen and (prefers-color-scheme: dark) { :root { color-scheme: dark; ${DARK} } }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { max-width: 46rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; color: var(--ink); background: var(--paper);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
body.wide { max-width: 62rem; }
h1 { margin: 0; font-size: 1.6rem; line-height: 1.25; }
h2 { margin: 0 0 .5rem; font-size: 1.25rem; line-height: 1.3; }
h3 { margin: 1.1rem 0 .2rem; font-size: 1rem; }
h2, h3, caption { break-after: avoid; }
p, ul, ol, dl, pre, figure { margin: .5rem 0; }
ul, ol { padding-left: 1.4rem; }
li + li { margin-top: .4rem; }
code, pre { font: .85em/1.45 ui-monospace, monospace; }
pre, blockquote { padding: .6rem .8rem; border-radius: 6px; background: var(--panel); white-space: pre-wrap; }
blockquote { margin: .5rem 0; overflow: hidden; font-size: 1.1rem; text-align: start; unicode-bidi: plaintext; }
bdi { display: inline-block; max-width: 100%; padding: 0 .3em; overflow: clip; border: 1px solid var(--line); border-radius: 4px;
  background: var(--panel); vertical-align: top; white-space: pre-wrap; }
dl { display: grid; grid-template-columns: 11rem minmax(0, 1fr); gap: .25rem 1rem; }
dd { margin: 0; }
dt, .muted, figcaption, caption { color: var(--muted); }
a { color: inherit; }
.bad { color: var(--bad); font-weight: 600; }
.hidden-mark { padding: 0 .2em; border: 1px solid var(--bad); border-radius: 3px; color: var(--bad);
  font: .75em ui-monospace, monospace; white-space: nowrap; }
section { margin-top: 2rem; }
.summary { margin-top: 1rem; padding: .9rem 1rem; border: 2px solid var(--ink); border-radius: 8px; }
.summary h2 { font-size: 1.35rem; }
.summary.failed { border-color: var(--bad); }
.summary.failed h2 { color: var(--bad); }
.legend { font-size: .9rem; }
.tag { padding: .05rem .4rem; border: 1px solid; border-radius: 4px; font-size: .75rem; font-weight: 600;
  vertical-align: .1em; white-space: nowrap; }
.tag.proven { color: var(--proven); background: var(--proven-tint); }
.tag.word { border-style: dashed; color: var(--word); background: var(--word-tint); }
.tag.yours { border-style: dotted; color: var(--yours); background: var(--yours-tint); }
.rows { padding: 0; list-style: none; }
.rows > li { margin: 0; padding: .6rem 0; border-top: 1px solid var(--line); }
.rows p { margin: .15rem 0; }
.rows h3 { margin-top: 0; }
svg { display: block; overflow: visible; }
svg text { font-size: .8rem; fill: var(--muted); }
svg line { stroke: var(--line); }
svg .due { stroke: var(--ink); stroke-width: 2; }
svg .done { fill: var(--bar); }
svg .open { fill: var(--paper); stroke: var(--bar); stroke-width: 1.5; }
svg .late { fill: var(--bad); }
.axis { display: flex; justify-content: space-between; gap: 1rem; color: var(--muted); font-size: .8rem; }
figcaption { margin-top: .4rem; font-size: .9rem; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: .9rem; font-variant-numeric: tabular-nums; }
caption { padding-bottom: .4rem; text-align: left; }
th, td { padding: .45rem .6rem .45rem 0; border-top: 1px solid var(--line); text-align: left; vertical-align: top; }
thead .tag, .label .tag { display: block; width: fit-content; margin-top: .1rem; }
.label { display: none; }
tr, li, figure, pre, .summary { break-inside: avoid; }
@media screen and (max-width: 50rem) {
  thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  table, caption, tbody, tr { display: block; }
  tr { padding: .6rem 0; border-top: 1px solid var(--line); }
  th, td { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); gap: .5rem; padding: .25rem 0; border: 0; }
  .label { display: block; color: var(--muted); font-weight: 400; }
}
@media screen and (max-width: 30rem) {
  dl { display: block; }
  dd { margin-bottom: .4rem; }
}
@page { margin: 14mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt system-ui, sans-serif; } }
@media print {
  :root { font-size: 12px; }
  body, body.wide { max-width: none; padding: 0; }
}
`;
