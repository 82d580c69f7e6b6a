import { posix } from "node:path";
import { frontMatterOf } from "../../base/front-matter.js";
import { MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import { splitLines } from "../../base/text.js";
import { meaningfulTerms } from "../search/terms.js";
import { shinglesOf } from "./duplicates.js";
import { type Markdown, parseMarkdown } from "./markdown.js";
import { type Properties, propertiesOf } from "./properties.js";

export interface Note extends Properties, Pick<Markdown, "headings" | "passages"> {
  /** From the folder's root, with `/` between its parts. */
  path: string;
  folder: string;
  title: string;
  modifiedAt: number;
  /** How often each term occurs. The note's names and tags count double. */
  terms: Map<string, number>;
  /** The terms of the body alone, as hashes of each two neighbours. */
  shingles: Uint32Array;
}

/** `text` is a file's exact text, byte-order mark included. */
export function parseText(text: string) {
  const lines = splitLines(text.replace(/^\uFEFF/, ""));
  const frontMatter = frontMatterOf(lines, { uniqueKeys: false });
  const body = lines.slice(frontMatter.length).join("\n");
  return { properties: propertiesOf(frontMatter, lines), markdown: parseMarkdown(body, frontMatter.length + 1) };
}

export function parseNote(path: string, text: string, modifiedAt: number): Note {
  const { properties, markdown } = parseText(text);
  const name = posix.basename(path).replace(MARKDOWN_EXTENSION, "");
  const bodyTerms = meaningfulTerms(markdown.words);
  const names = [name, properties.title ?? "", ...properties.aliases, ...properties.tags].join("\n");
  const terms = new Map<string, number>();
  for (const term of bodyTerms) terms.set(term, (terms.get(term) ?? 0) + 1);
  for (const term of new Set(meaningfulTerms(names))) terms.set(term, (terms.get(term) ?? 0) + 2);
  return {
    ...properties,
    path,
    folder: posix.dirname(path),
    title: properties.title ?? markdown.title ?? name,
    headings: markdown.headings,
    modifiedAt,
    links: [...properties.links, ...markdown.links],
    passages: markdown.passages,
    terms,
    shingles: shinglesOf(bodyTerms),
  };
}
