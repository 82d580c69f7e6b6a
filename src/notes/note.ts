import { posix } from "node:path";
import * as z from "zod";
import { type FrontMatter, frontMatterOf } from "../../base/front-matter.js";
import { tally } from "../../base/maps.js";
import { MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import { splitLines } from "../../base/text.js";
import { meaningfulTerms } from "../search/terms.js";
import { shinglesOf } from "./duplicates.js";
import { parseMarkdown, wikiLinksIn } from "./markdown.js";

const DATE_FIELDS = ["updated", "modified", "lastmod", "last_modified", "date", "created"];
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)/;
const isoDay = z.iso.date();

function listOf(value: unknown, separator: RegExp): string[] {
  const items: unknown[] = typeof value === "string" ? value.split(separator) : Array.isArray(value) ? value : [];
  return items.flatMap((item) => (typeof item === "string" && item.trim() ? [item.trim()] : []));
}

/** The day on which a note says that it was last revised, or a warning for its author. */
function dateOf(fields: Map<string, unknown>): { date?: string; warning?: string } {
  const field = DATE_FIELDS.find((name) => fields.get(name));
  if (!field) return {};
  const value = fields.get(field);
  const [, year, month = "", day = ""] = (typeof value === "string" && YEAR_FIRST.exec(value)) || [];
  const date = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (isoDay.safeParse(date).success) return { date };
  return { warning: `${field}: ${JSON.stringify(value)} is not a date like 2025-01-31, so the file's time is used` };
}

/** What a note's front matter says of it. `lines` are those of the whole note. */
function propertiesOf({ fields: written, length, invalid }: FrontMatter, lines: string[]) {
  const fields = new Map(Object.entries(written).map(([name, field]) => [name.toLowerCase(), field]));
  const title = fields.get("title");
  return {
    title: typeof title === "string" && title ? title : undefined,
    aliases: listOf(fields.get("aliases") ?? fields.get("alias"), /,/),
    tags: listOf(fields.get("tags") ?? fields.get("tag"), /[,\s]+/),
    links: lines.slice(0, length).flatMap((line, index) => wikiLinksIn(line, index + 1)),
    warning: invalid && `the front matter is not valid YAML, so it is ignored: ${invalid.cause}`,
    ...dateOf(fields),
  };
}

/** `text` is a file's exact text, byte-order mark included. */
export function parseText(text: string) {
  const lines = splitLines(text.replace(/^\uFEFF/, ""));
  const frontMatter = frontMatterOf(lines, { uniqueKeys: false });
  const body = lines.slice(frontMatter.length).join("\n");
  return { properties: propertiesOf(frontMatter, lines), markdown: parseMarkdown(body, frontMatter.length + 1) };
}

export function parseNote(path: string, text: string, modifiedAt: number) {
  const { properties, markdown } = parseText(text);
  const name = posix.basename(path).replace(MARKDOWN_EXTENSION, "");
  const bodyTerms = meaningfulTerms(markdown.words);
  const names = [name, properties.title ?? "", ...properties.aliases, ...properties.tags].join("\n");
  const terms = tally(bodyTerms);
  for (const term of new Set(meaningfulTerms(names))) terms.set(term, (terms.get(term) ?? 0) + 2);
  return {
    ...properties,
    /** From the folder's root, with `/` between its parts. */
    path,
    folder: posix.dirname(path),
    title: properties.title ?? markdown.title ?? name,
    headings: markdown.headings,
    modifiedAt,
    links: [...properties.links, ...markdown.links],
    passages: markdown.passages,
    /** How often each term occurs. The note's names and tags count double. */
    terms,
    /** The terms of the body alone, as hashes of each two neighbours. */
    shingles: shinglesOf(bodyTerms),
  };
}

export type Note = ReturnType<typeof parseNote>;
