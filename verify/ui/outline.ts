// A verdict laid out for people, the same in the terminal and on the page.
import type { Verdict } from "../core/problem.js";
import { counted, sentences } from "../log/claims.js";
import type { CheckVerdict, FileVerdict } from "../log/verify.js";

const HEADLINES: Record<Verdict["status"], string> = {
  verified: "Verified",
  failed: "Failed",
  unchecked: "Could not check",
  input: "Bad input",
};
const PROBLEMS_SHOWN = 20;

/** Control and direction marks in a file's name or text could redraw the verdict around them. */
const UNPRINTABLE = /[^\P{Cc}\n]|[\p{Bidi_Control}\u2028\u2029]/gu;
const printable = (text: string): string => text.replace(UNPRINTABLE, "\ufffd");

/** Parses to the same value, and is safe on a terminal. */
export const printableJson = (value: unknown, indent = 2): string =>
  JSON.stringify(value, null, indent).replace(
    UNPRINTABLE,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
export const oneLine = (text: string): string => printable(text).replaceAll("\n", " ");

/** `line` makes a sentence safe to show. The page does that itself, since it can set quoted text apart. */
export function outlineOf(verdict: CheckVerdict, line = oneLine) {
  const { ok, status, problems, proven, not_proven, checked, file, files = [] } = verdict;
  const shown = problems.slice(0, PROBLEMS_SHOWN);
  const more = problems.length > shown.length ? [`And ${problems.length - shown.length} more.`] : [];
  const replayed = checked?.entries ?? 0;
  const hasOneCause = problems.length === 1 && !files.some((one) => one.ok);
  const sections = [
    { title: "Problems", items: [...shown.map(({ code, message }) => line(`[${code}] ${message}`)), ...more] },
    { title: "Signed evidence", items: shown.flatMap(({ evidence = [] }) => evidence.map(printable)), verbatim: true },
    { title: "Replayed", items: !ok && replayed > 0 ? [`Entries 0 to ${replayed - 1}.`] : [] },
    { title: "Proven", items: proven.map(line) },
    { title: "The owner's word", items: ok && file?.shows ? file.shows.map(line) : [] },
    { title: "Not proven", items: not_proven.map(line) },
    { title: "Ignored", items: ignoredTransactions(verdict) },
    ...(files.length > 1 && !hasOneCause ? files.map((one) => sectionOfFile(one, line)) : []),
  ];
  return { headline: HEADLINES[status], sections: sections.filter(({ items }) => items.length > 0) };
}

function sectionOfFile({ name, ok, status, problems, proven, not_proven, file }: FileVerdict, line: typeof oneLine) {
  const items = [
    ...problems.map(({ code, message }) => `[${code}] ${message}`),
    ...proven.map((claim) => `Proven: ${claim}`),
    ...(ok && file?.shows ? file.shows : []).map((word) => `The owner's word: ${word}`),
    ...not_proven.map((claim) => `Not proven: ${claim}`),
  ];
  // The status comes first, since a file's name could be made to look like one.
  return {
    title: `${HEADLINES[status]}, ${JSON.stringify(oneLine(name))}`,
    items: items.map(line),
    verbatim: false,
  };
}

function ignoredTransactions({ place, ignored }: CheckVerdict): string[] {
  if (!ignored || place === "folder") return [];
  return sentences([
    ignored.failed > 0 && counted(ignored.failed, "failed transaction"),
    ignored.strangers > 0 && `${counted(ignored.strangers, "memo")} that the anchor key did not sign`,
    ignored.unrelated > 0 && counted(ignored.unrelated, "unrelated transaction"),
  ]);
}
