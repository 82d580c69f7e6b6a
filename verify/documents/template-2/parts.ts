// What the pages have in common. A standing is text beside its claim, so no width, colour or screen reader loses it.
import { type Content, each, type Markup, markup } from "../template-1/markup.js";

export interface Page {
  title: string;
  about?: Content;
  content: Content;
  isWide?: boolean;
}

const TAGS = { proven: "Proven", word: "Owner's word", yours: "Yours to check" };
export type Standing = keyof typeof TAGS;

export const tag = (standing: Standing) => markup`<span class="tag ${standing}">${TAGS[standing]}</span>`;
export const claim = (standing: Standing, content: Content) => markup`${content} ${tag(standing)}`;

export const paragraph = (content: Content) => markup`<p>${content}</p>\n`;
export const note = (content: Content) => markup`<p class="muted">${content}</p>\n`;
export const bad = (content: Content) => markup`<span class="bad">${content}</span>`;
export const code = (content: Content) => markup`<code>${content}</code>`;

const items = (contents: Content[]) => contents.filter(Boolean).map((item) => markup`<li>${item}</li>\n`);
export const list = (contents: Content[]) => contents.some(Boolean) && markup`<ul>\n${items(contents)}</ul>\n`;
export const rows = (contents: Content[]) => markup`<ul class="rows">\n${items(contents)}</ul>\n`;
export const steps = (contents: Content[]) => markup`<ol>\n${items(contents)}</ol>\n`;

/** Leaves out those that have no value. */
export function fields(named: [name: Content, value: Content][]): Content {
  const given = named.filter(([, value]) => value);
  return (
    given.length > 0 &&
    markup`<dl>\n${given.map(([name, value]) => markup`<dt>${name}</dt><dd>${value}</dd>\n`)}</dl>\n`
  );
}

export const section = (title: Content, ...content: Content[]) =>
  markup`<section>\n<h2>${title}</h2>\n${content}</section>\n`;
export const part = (title: Content, ...content: Content[]) => markup`<h3>${title}</h3>\n${content}`;

const isDrawnWith = (standing: Standing, content: Content) =>
  [...markup`${content}`.source()].join("").includes(`"tag ${standing}"`);

/** What happened, and then what each tag means. */
export const summary = (headline: Content, claims: Content[]) => markup`<section class="summary">
<h2>${headline}</h2>
${list(claims)}</section>
<div class="legend muted">
<p>The owner is whoever keeps the records and made this page. Its log is a signed list of every change to them.</p>
<p>${tag("proven")} The evidence inside this file shows it, once you have <a href="#check">checked the file</a>.</p>
<p>${tag("word")} The owner says so and has signed it. Nothing else vouches for it.</p>
${isDrawnWith("yours", claims) && paragraph([tag("yours"), " This file alone does not prove it. A further check can."])}</div>
`;

export interface Column<Row> {
  name: string;
  standing?: Standing;
  cell(row: Row): Content;
}

/** On a phone each row is a card, where a label stands in for the heading. The roles keep it a table there. */
export function table<Row>(caption: Content, columns: Column<Row>[], all: Row[]): Markup {
  const headings = columns.map(({ name, standing }) => (standing ? claim(standing, name) : name));
  const cells = (row: Row) =>
    columns.map(({ cell }, i) => {
      const inside = markup`<span class="label" aria-hidden="true">${headings[i]}</span><div>${cell(row)}</div>`;
      return i === 0 ? markup`<th scope="row" role="rowheader">${inside}</th>` : markup`<td role="cell">${inside}</td>`;
    });
  return markup`<table role="table">
<caption>${caption}</caption>
<thead role="rowgroup"><tr role="row">${headings.map((heading) => markup`<th scope="col" role="columnheader">${heading}</th>`)}</tr></thead>
<tbody role="rowgroup">
${each(all, (row) => markup`<tr role="row">${cells(row)}</tr>\n`)}</tbody>
</table>\n`;
}

export const lines = (...contents: Content[]) => contents.filter(Boolean).map((line) => markup`<div>${line}</div>`);

export const limits = (notProven: string[]) => section("What this does not prove", list(notProven));

export const howToCheck = (verifierKey: string) => markup`<section id="check">
<h2>How to check this</h2>
<p>Anyone could make a page that looks like this one. The check needs only a browser, and your file stays on your device.</p>
${steps([
  "Keep this file just as you got it. A printout, a screenshot or a copy saved again by a browser cannot be checked.",
  markup`Get memseal's verifier page, ${code("verifier.html")}, and the owner's verifier key. Take both from a source that you trust, such as the owner's own website, your contract or an auditor, and not from the message that brought this file.`,
  "Open the verifier page, choose this file, and paste the key.",
  "It should say “Verified”. If a single word here was changed, it will not.",
])}<p>This file names the key below. Compare it with yours, and do not copy it from here: a forgery would name its own.</p>
<pre>${verifierKey}</pre>
<p class="muted">With a command line, the same check is:</p>
<pre>l3-verify KEY --file THIS_FILE</pre>
</section>\n`;

export const countOf = <Item>(all: Item[], test: (item: Item) => unknown) =>
  all.reduce((count, item) => count + (test(item) ? 1 : 0), 0);

export const totalOf = <Item>(all: Item[], amount: (item: Item) => number) =>
  all.reduce((total, item) => total + amount(item), 0);
