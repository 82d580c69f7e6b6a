// Every value put into a template is text, unless it came out of a template.
export class Markup {
  /** A long part is drawn only as it is read, and once. */
  constructor(readonly parts: (string | Iterable<string>)[]) {}

  *source(): Generator<string> {
    for (const part of this.parts) yield* typeof part === "string" ? [part] : part;
  }
}

export type Content = Markup | string | number | false | null | undefined | Content[];

/** Control and direction marks could reorder what is around them, and a carriage return would not survive a mailer. */
const escaped = (text: string) =>
  text
    .toWellFormed()
    .replace(/[^\P{Cc}\n\t]|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu, "\ufffd")
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

function partsOf(content: Content): Markup["parts"] {
  if (content instanceof Markup) return content.parts;
  if (Array.isArray(content)) return content.flatMap(partsOf);
  return content === false || content === null || content === undefined ? [] : [escaped(String(content))];
}

export function markup(texts: TemplateStringsArray, ...values: Content[]): Markup {
  const parts: Markup["parts"] = [];
  let text = "";
  for (const [i, between] of texts.entries()) {
    text += between;
    for (const part of partsOf(values[i])) {
      if (typeof part === "string") text += part;
      else {
        parts.push(text, part);
        text = "";
      }
    }
  }
  return new Markup([...parts, text]);
}

/** As `items.map(draw)`, for a list that may be long. */
export function each<Item>(items: Item[], draw: (item: Item) => Markup): Markup {
  function* drawn() {
    for (const item of items) yield* draw(item).source();
  }
  return new Markup([drawn()]);
}

/** Not `toLocaleString`, whose output may differ between the machine that wrote a page and the one that checks it. */
export const figure = (count: number) => String(count).replace(/\B(?=(\d{3}){1,6}$)/g, ",");
export const counted = (count: number, one: string, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;
