// Every value put into a template is text, unless it came out of a template.
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | Content[];

/** Control and direction marks could reorder what is around them, and a carriage return would not survive a mailer. */
const escaped = (text: string) =>
  text
    .toWellFormed()
    .replace(/[^\P{Cc}\n\t]|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu, "\ufffd")
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  return content === false || content === null || content === undefined ? "" : escaped(String(content));
}

export const markup = (parts: TemplateStringsArray, ...values: Content[]) =>
  new Markup(parts.map((part, i) => part + sourceOf(values[i])).join(""));

/** Not `toLocaleString`, whose output may differ between the machine that wrote a page and the one that checks it. */
export const figure = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
export const counted = (count: number, one: string, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;
