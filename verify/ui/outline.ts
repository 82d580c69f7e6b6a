// A verdict laid out for people, the same in the terminal and on the page.
import type { CheckVerdict } from "../check.js";
import type { Status } from "../core/problem.js";
import { counted } from "../log/claims.js";

const HEADLINES: Record<Status, string> = {
  verified: "Verified",
  failed: "Failed",
  unchecked: "Could not check",
  input: "Bad input",
};
const PROBLEMS_SHOWN = 20;

export interface Outline {
  headline: string;
  sections: { title: string; items: string[]; verbatim?: boolean }[];
}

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

export function outlineOf({
  status,
  problems,
  proven,
  not_proven,
  place,
  ignored,
  checked,
  file,
}: CheckVerdict): Outline {
  const shown = problems.slice(0, PROBLEMS_SHOWN);
  const more = problems.length > shown.length ? [`And ${problems.length - shown.length} more.`] : [];
  const passedOver = ignored &&
    place !== "folder" && [
      ignored.failed > 0 && counted(ignored.failed, "failed transaction"),
      ignored.strangers > 0 && `${counted(ignored.strangers, "memo")} that the anchor key did not sign`,
      ignored.unrelated > 0 && counted(ignored.unrelated, "unrelated transaction"),
    ];
  const reach = status !== "verified" && checked && checked.entries > 0 ? [`Entries 0 to ${checked.entries - 1}.`] : [];
  const sections = [
    { title: "Problems", items: [...shown.map(({ code, message }) => oneLine(`[${code}] ${message}`)), ...more] },
    { title: "Signed evidence", items: shown.flatMap(({ evidence = [] }) => evidence.map(printable)), verbatim: true },
    { title: "Replayed", items: reach },
    { title: "Proven", items: proven.map(oneLine) },
    { title: "The owner's word", items: (status === "verified" && file?.shows?.map(oneLine)) || [] },
    { title: "Not proven", items: not_proven.map(oneLine) },
    { title: "Ignored", items: (passedOver || []).filter((item) => item !== false) },
  ];
  return { headline: HEADLINES[status], sections: sections.filter(({ items }) => items.length > 0) };
}
