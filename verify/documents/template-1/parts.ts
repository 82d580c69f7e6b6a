// What the three pages have in common.
import type { StatedAnchor, StatedRequest1 } from "../version-1.js";
import { type Content, counted, each, figure, type Markup, markup } from "./markup.js";

const TAGS = { proven: "Proven", word: "Owner's word" };
type Tag = keyof typeof TAGS;

export const tag = (name: Tag) => markup`<span class="tag ${name}">${TAGS[name]}</span>`;

export const section = (name: Tag, title: string, content: Content, isLong = false) =>
  markup`<section class="${name}${isLong && " long"}">\n<h2>${title} ${tag(name)}</h2>\n${content}\n</section>\n`;

export const paragraph = (content: Content) => markup`<p>${content}</p>\n`;
export const bad = (content: Content) => markup`<span class="bad">${content}</span>`;

export function list(items: Content[]): Content {
  const shown = items.filter(Boolean);
  return shown.length > 0 && markup`<ul>\n${shown.map((item) => markup`<li>${item}</li>\n`)}</ul>\n`;
}

export const fields = (rows: [string, Content][]) =>
  markup`<dl>\n${rows.map(([name, value]) => Boolean(value) && markup`<dt>${name}</dt><dd>${value}</dd>\n`)}</dl>\n`;

export const figures = (items: [number, string][]) =>
  markup`<div class="figures">${items.map(([count, label]) => markup`<div><b>${figure(count)}</b>${label}</div>`)}</div>\n`;

export const minute = (time: string) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

export const legend = markup`<p class="muted">${tag("proven")} follows from the signed log, once <code>l3-verify</code> has checked this file.
${tag("word")} is signed by the owner, and nothing else vouches for it.</p>\n`;

export const howToCheck = (verifierKey: string, notProven: string[]) => markup`<section>
<h2>What this does not prove</h2>
${list(notProven)}</section>
<section>
<h2>Check it yourself</h2>
<p>This page holds its own evidence, and the check fails if a word of it was changed. A printout cannot be checked.</p>
<pre>l3-verify KEY --file THIS_FILE</pre>
<p>Add <code>--network NAME</code> or <code>--from DIR</code> to check it against the anchors too. Get the verifier key from
somewhere other than this page. It should be:</p>
<pre>${verifierKey}</pre>
</section>\n`;

const headings = (names: string[]) => markup`<tr>${names.map((name) => markup`<th scope="col">${name}</th>`)}</tr>`;
const row = (cells: Content[]) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`;

export function anchorTable(anchors: StatedAnchor[]): Content {
  const rows = anchors.map(({ day, block_time, network, size, publish, transaction }) =>
    row([
      block_time ? minute(block_time) : day,
      network,
      figure(size),
      publish,
      transaction ? markup`<code>${transaction}</code>` : "none",
    ]),
  );
  const head = headings(["Day", "Where", "Entries", "Published", "Transaction"]);
  return (
    rows.length > 0 && markup`<table class="anchors">\n<thead>${head}</thead>\n<tbody>\n${rows}</tbody>\n</table>\n`
  );
}

const WORDS = new Map([
  ["no_longer_necessary", "No longer necessary"],
  ["consent_withdrawn", "Consent withdrawn"],
  ["objection", "Objection"],
  ["unlawful_processing", "Unlawful processing"],
  ["legal_obligation", "Legal obligation"],
  ["child_data", "A child's data"],
  ["request", "Request"],
  ["retention", "Retention"],
  ["other", "Other"],
  ["ids", "Named records"],
  ["where", "A filter"],
  ["subject", "A whole subject"],
  ["panic", "Everything"],
  ["import_undo", "An import"],
  ["recovery", "A recovery"],
]);
const NONE = markup`<span class="muted">not given</span>`;
const inWords = (word: string | null | undefined) => (word ? (WORDS.get(word) ?? word) : NONE);

function copies({ asserted }: StatedRequest1): string {
  const notes = [
    !asserted.rotated_since && "same master key",
    asserted.in_key_backup && "in a key backup",
    asserted.disclosed_records > 0 && `${figure(asserted.disclosed_records)} disclosed`,
    asserted.published_bodies > 0 && "ciphertext published",
  ];
  return notes.filter(Boolean).join(", ") || "none known";
}

function requestRow(request: StatedRequest1): Markup {
  const { proven, sealed, asserted } = request;
  const overridden = (sealed?.holds_overridden ?? 0) > 0 && markup` ${bad("despite a legal hold")}`;
  return row([
    sealed ? (sealed.request_id ?? NONE) : bad("not shown"),
    inWords(sealed?.ground),
    sealed?.received_at?.slice(0, 10) ?? NONE,
    [sealed?.erased_at.slice(0, 10) ?? NONE, !asserted.anchored && markup`<br><span class="muted">unanchored</span>`],
    sealed?.due_by ? (sealed.on_time ? "Met" : bad(`Late, due ${sealed.due_by.replaceAll("-", "\u2011")}`)) : "—",
    [inWords(sealed?.selector), overridden],
    copies(request),
    figure(proven.seq),
    figure(proven.records),
    figure(proven.parties),
  ]);
}

export const requestTable = (requests: StatedRequest1[]) => markup`<table class="requests">
<thead><tr><th class="word" colspan="7">Owner's word</th><th class="proven" colspan="3">Proven</th></tr>
${headings(["Request", "Ground", "Received", "Erased", "One month", "Reach", "Copies", "Entry", "Records", "Names"])}</thead>
<tbody>\n${each(requests, requestRow)}</tbody>\n</table>\n`;

export const countOf = (requests: StatedRequest1[], test: (request: StatedRequest1) => boolean) =>
  requests.filter(test).length;

export function keyCopies(requests: StatedRequest1[], purgePending: boolean): Content[] {
  const unrotated = countOf(requests, ({ asserted }) => !asserted.rotated_since);
  const backedUp = countOf(requests, ({ asserted }) => asserted.in_key_backup);
  const disclosed = requests.reduce((total, { asserted }) => total + asserted.disclosed_records, 0);
  return [
    purgePending && bad("A purge is pending: destroyed keys may still be on the store's disk."),
    unrotated > 0 &&
      `For ${counted(unrotated, "request")}, the master key has not been changed since. An earlier copy of the database would open what was erased.`,
    backedUp > 0 &&
      `${counted(backedUp, "request")} came after the last backup, whose key part still opens what was erased.`,
    disclosed > 0 &&
      `${counted(disclosed, "erased record")} had been disclosed with a key, which cannot be called back.`,
  ].filter(Boolean);
}
