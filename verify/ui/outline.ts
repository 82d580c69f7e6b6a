// A verdict laid out for people, the same in the terminal and on the page.
import { Problem, unchecked, type Verdict, verdictOf } from "../core/problem.js";
import { counted, sentences } from "../log/claims.js";
import type { CheckVerdict } from "../log/verify.js";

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
export const printableJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(
    UNPRINTABLE,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
export const oneLine = (text: string): string => printable(text).replaceAll("\n", " ");

/** Whatever was thrown ends in a verdict. A bug is "could not check", and accuses nobody. */
export function verdictOfError(error: unknown): Verdict {
  if (error instanceof Problem) return verdictOf([error]);
  return verdictOf([unchecked("internal_error", `The verifier broke down: ${error}`)]);
}

export function outlineOf(verdict: CheckVerdict) {
  const { ok, status, problems, proven, not_proven, checked, file } = verdict;
  const shown = problems.slice(0, PROBLEMS_SHOWN);
  const more = problems.length > shown.length ? [`And ${problems.length - shown.length} more.`] : [];
  const replayed = checked?.entries ?? 0;
  const sections = [
    { title: "Problems", items: [...shown.map(({ code, message }) => oneLine(`[${code}] ${message}`)), ...more] },
    { title: "Signed evidence", items: shown.flatMap(({ evidence = [] }) => evidence.map(printable)), verbatim: true },
    { title: "Replayed", items: !ok && replayed > 0 ? [`Entries 0 to ${replayed - 1}.`] : [] },
    { title: "Proven", items: proven.map(oneLine) },
    { title: "The owner's word", items: ok && file?.shows ? file.shows.map(oneLine) : [] },
    { title: "Not proven", items: not_proven.map(oneLine) },
    { title: "Ignored", items: ignoredTransactions(verdict) },
  ];
  return { headline: HEADLINES[status], sections: sections.filter(({ items }) => items.length > 0) };
}

function ignoredTransactions({ place, ignored }: CheckVerdict): string[] {
  if (!ignored || place === "folder") return [];
  return sentences([
    ignored.failed > 0 && counted(ignored.failed, "failed transaction"),
    ignored.strangers > 0 && `${counted(ignored.strangers, "memo")} that the anchor key did not sign`,
    ignored.unrelated > 0 && counted(ignored.unrelated, "unrelated transaction"),
  ]);
}
