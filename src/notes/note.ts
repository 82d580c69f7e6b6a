import { posix } from "node:path";
import { meaningfulTerms } from "../search/terms.js";
import { shinglesOf } from "./duplicates.js";
import { splitFrontMatter } from "./front-matter.js";
import { type Link, type Markdown, type Passage, parseMarkdown } from "./markdown.js";

export interface Note {
  /** From the folder's root, with `/` between its parts. */
  path: string;
  folder: string;
  title: string;
  aliases: string[];
  headings: string[];
  date?: string;
  modifiedAt: number;
  links: Link[];
  passages: Passage[];
  /** How often each term occurs. The note's names and tags count double. */
  terms: Map<string, number>;
  /** The terms of the body alone, as hashes of each two neighbours. */
  shingles: Uint32Array;
  warning?: string;
}

export const NOTE_EXTENSION = /\.(md|markdown)$/i;
export const LINE_END = /\r\n|\n|\r/g;

export function parseText(text: string) {
  const { frontMatter, body, firstLine } = splitFrontMatter(text.replace(LINE_END, "\n"));
  const markdown: Markdown = parseMarkdown(body, firstLine);
  return { frontMatter, markdown };
}

export function parseNote(path: string, text: string, modifiedAt: number): Note {
  const { frontMatter, markdown } = parseText(text);
  const name = posix.basename(path).replace(NOTE_EXTENSION, "");
  const bodyTerms = meaningfulTerms(markdown.words);
  const nameTerms = meaningfulTerms(
    [name, frontMatter.title ?? "", ...frontMatter.aliases, ...frontMatter.tags].join("\n"),
  );
  const terms = new Map<string, number>();
  for (const term of bodyTerms) terms.set(term, (terms.get(term) ?? 0) + 1);
  for (const term of new Set(nameTerms)) terms.set(term, (terms.get(term) ?? 0) + 2);
  return {
    path,
    folder: posix.dirname(path),
    title: frontMatter.title ?? markdown.title ?? name,
    aliases: frontMatter.aliases,
    headings: markdown.headings,
    date: frontMatter.date,
    modifiedAt,
    links: [...frontMatter.links, ...markdown.links],
    passages: markdown.passages,
    terms,
    shingles: shinglesOf(bodyTerms),
    warning: frontMatter.warning,
  };
}
