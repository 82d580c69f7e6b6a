// All of the page is built here, from elements and text nodes. No string is ever parsed as markup.

export type Child = Node | string | false | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined>;

function nodesOf(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return child ? [child] : [];
}

export const fill = (parent: Element, ...children: Child[]) => parent.replaceChildren(...nodesOf(children));
export const append = (parent: Element, ...children: Child[]) => parent.append(...nodesOf(children));

function built<Built extends Element>(element: Built, attributes: Attributes, children: Child[]): Built {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, children);
  return element;
}

export const el = <Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) => built(document.createElement(tag), attributes, children);

export const svg = (tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]) =>
  built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Characters that a model reads and a person cannot see. Joiners and direction marks belong to ordinary writing. */
const HIDDEN = /((?:(?![\t\n\r\u200c-\u200f])[\p{Cc}\p{Cf}]|[\u{e0100}-\u{e01ef}])+)/u;

function hiddenMark(run: string): HTMLElement {
  const points = Array.from(run, (one) => `U+${one.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);
  const label = points.length === 1 ? points[0] : `${points.length} hidden characters`;
  return el("mark", { title: points.slice(0, 64).join(" ") }, label);
}

/** Text from the store, which can neither hide characters nor turn the words around it. */
export function stored(text: string): HTMLElement {
  const parts = text.split(HIDDEN).map((part, index) => (index % 2 ? hiddenMark(part) : part));
  return el("bdi", {}, parts);
}

export const excerpt = (text: string, length: number) =>
  stored(text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text);

export type Tone = "good" | "warn" | "bad" | "plain";

export const badge = (label: string, tone: Tone = "plain") => el("span", { class: `badge ${tone}` }, label);
export const note = (...children: Child[]) => el("p", { class: "note" }, children);
export const warning = (...children: Child[]) => el("p", { class: "callout warn" }, children);
export const code = (content: Child) => el("code", {}, content);
export const stack = (...children: Child[]) => el("div", { class: "stack" }, children);
export const section = (title: string, content: Child, heading = el("h3", {}, title)) =>
  el("section", { "aria-label": title }, heading, content);
export const empty = (title: string, ...advice: Child[]) =>
  el("div", { class: "empty" }, el("strong", {}, title), note(advice));

/** Terms and their values, leaving out those that have none. */
export function facts(rows: Record<string, Child>): HTMLElement {
  const pairs = Object.entries(rows).map(([term, value]) => value && [el("dt", {}, term), el("dd", {}, value)]);
  return el("dl", {}, pairs);
}
