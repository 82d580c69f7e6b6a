// A verdict as elements. Its words go in as text nodes, and what it quotes as a document draws it.
import { written } from "../documents/template-2/written.js";
import { oneLine, outlineOf, printableJson } from "./outline.js";
import type { SavedVerdict } from "./page-saved.js";
import { isOneLine } from "./page-summary.js";
import { partsOf } from "./page-words.js";

export function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const paragraph = (className: string, text: string) => Object.assign(element("p", text), { className });

export const button = (name: string, onclick: () => void) =>
  Object.assign(element("button", name), { type: "button", onclick });

/** `written` escapes the text, and marks what is hidden in it. */
function quotation(text: string): Node {
  const parsed = document.createElement("template");
  parsed.innerHTML = [...written(text).source()].join("");
  return parsed.content;
}

const sentence = (text: string) =>
  partsOf(text).map((part) => ("said" in part ? oneLine(part.said) : quotation(part.quoted)));

function save(verdict: SavedVerdict): void {
  const href = URL.createObjectURL(new Blob([`${printableJson(verdict)}\n`], { type: "application/json" }));
  const download = `verdict-${verdict.checked_at.slice(0, 19).replaceAll(":", "-")}Z.json`;
  Object.assign(element("a"), { href, download }).click();
  // A phone may ask its user first, and fetch the file only then.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function drawVerdict(verdict: SavedVerdict): HTMLElement[] {
  const { headline, sections } = outlineOf(verdict, (text) => text);
  const isSaidAbove = (title: string) => title === "Problems" && isOneLine(verdict);
  const details = sections
    .filter(({ title }) => !isSaidAbove(title))
    .flatMap(({ title, items, verbatim }) => [
      element("h3", title),
      verbatim
        ? element("div", ...items.map((item) => element("pre", item)))
        : element("ul", ...[...new Set(items)].map((item) => element("li", ...sentence(item)))),
    ]);
  const time = `Checked on ${verdict.checked_at.slice(0, 16).replace("T", " at ")} UTC, by this device's clock.`;
  const code = isOneLine(verdict) ? ` Code: ${verdict.problems[0]?.code}.` : "";
  return [
    element("h2", headline),
    paragraph("summary", oneLine(verdict.summary)),
    ...(verdict.status === "input" ? [] : [button("Save this verdict", () => save(verdict))]),
    paragraph("hint", time + code),
    ...details,
  ];
}
