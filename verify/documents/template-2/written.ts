// Text that somebody else wrote. It is shown as written, it cannot reorder ours, and what is hidden in it is marked.
// Characters are listed by number: a Unicode property may differ between the engine that drew a page and its checker's.
import { Markup, markup } from "../template-1/markup.js";

const RIGHT_TO_LEFT_LETTER =
  /[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u0710-\u08c9\ufb1d-\ufdfb\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** An embedding or an isolate that is closed on its line, with no other inside. It cannot reach past its own end. */
const INSIDE = String.raw`[^\u202a-\u202e\u2066-\u2069]*`;
const CLOSED_SPAN = new RegExp(String.raw`([\u202a\u202b\u202d]${INSIDE}\u202c|[\u2066-\u2068]${INSIDE}\u2069)`, "u");

const DIRECTION_MARKS = String.raw`\u061c\u200e\u200f`;
const SHAPERS = String.raw`\u00ad\u034f\u180b-\u180f\u200b-\u200d\u2060\ufe00-\ufe0f\u{e0100}-\u{e01ef}`;
const CONTROLS = String.raw`\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2061-\u206f\ufeff\ufff9-\ufffb`;
const BLANKS_AND_TAGS = String.raw`\u115f\u1160\u17b4\u17b5\u3164\uffa0\u{1d173}-\u{1d17a}\u{e0000}-\u{e00ff}`;
const tagged = (code: string) => String.fromCodePoint(...[...code].map((letter) => 0xe0000 + letter.charCodeAt(0)));
/** England's, Scotland's and Wales's are the only flags that are spelled in tags. */
const FLAG = String.raw`\u{1f3f4}(?:${["gbeng", "gbsct", "gbwls"].map(tagged).join("|")})\u{e007f}`;

const FLAG_OR_HIDDEN = new RegExp(`(${FLAG}|[${DIRECTION_MARKS}${SHAPERS}${CONTROLS}${BLANKS_AND_TAGS}]+)`, "u");
const FEW_MARKS = new RegExp(`^[${DIRECTION_MARKS}]{1,2}$`, "u");
const FEW_SHAPERS = new RegExp(`^[${SHAPERS}]{1,2}$`, "u");

const asItIs = (text: string) => new Markup([text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`)]);

function marked(hidden: string): Markup {
  const [first = "", ...others] = hidden;
  const code = first.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return markup`<span class="hidden-mark" dir="ltr">U+${code}${others.length > 0 && ` and ${others.length} more`}</span>`;
}

const isPastAscii = (sign = "") => sign > "\x7f";

/** Scripts and emoji need a joiner or a selector here and there, and right-to-left text needs its marks. */
function isHarmless(hidden: string, before: string, after: string, isRightToLeft: boolean): boolean {
  if (hidden.startsWith("\u{1f3f4}")) return true;
  if (FEW_MARKS.test(hidden)) return isRightToLeft || hidden === "\u200e";
  return FEW_SHAPERS.test(hidden) && (isPastAscii(before.at(-1)) || isPastAscii(after[0]));
}

function withMarks(text: string, isRightToLeft: boolean): Markup[] {
  const parts = text.split(FLAG_OR_HIDDEN);
  return parts.map((part, i) => {
    const isShown = i % 2 === 0 || isHarmless(part, parts[i - 1] ?? "", parts[i + 1] ?? "", isRightToLeft);
    return isShown ? asItIs(part) : marked(part);
  });
}

/** Whether a span sets its text against the direction of its own letters. */
function isReversing(span: string): boolean {
  const isRightToLeft = RIGHT_TO_LEFT_LETTER.test(span);
  return /^[\u202b\u2067]/.test(span) ? !isRightToLeft : span.startsWith("\u202d") && isRightToLeft;
}

function lineOf(line: string): Markup {
  const isRightToLeft = RIGHT_TO_LEFT_LETTER.test(line);
  const parts = line.split(CLOSED_SPAN).map((part, i) => {
    if (i % 2 === 0 || isReversing(part)) return withMarks(part, isRightToLeft);
    return [asItIs(part.slice(0, 1)), withMarks(part.slice(1, -1), isRightToLeft), asItIs(part.slice(-1))];
  });
  return markup`${parts}`;
}

function linesOf(text: string): Markup {
  const lines = text.toWellFormed().split(/\r?\n/);
  return markup`${lines.map((line, i) => [i > 0 && "\n", lineOf(line)])}`;
}

/** Within a sentence of ours. The style gives it a box, so that it cannot pass for our words. */
export const written = (text: string) => markup`<bdi>${linesOf(text)}</bdi>`;

/** By itself. Each line takes the direction of its own first letter. */
export const quoted = (text: string) => markup`<blockquote dir="auto">${linesOf(text)}</blockquote>\n`;
