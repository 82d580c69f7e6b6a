import * as z from "zod";
import type { FrontMatter } from "../../base/front-matter.js";
import { type NoteLink, wikiLinksIn } from "./markdown.js";

/** What a note's front matter says of it. */
export interface Properties {
  title?: string;
  aliases: string[];
  tags: string[];
  /** When the note says that it was last revised, as a day. */
  date?: string;
  links: NoteLink[];
  /** What could not be read, in words for the note's author. */
  warning?: string;
}

const DATE_FIELDS = ["updated", "modified", "lastmod", "last_modified", "date", "created"];
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)/;
const isoDay = z.iso.date();

function listOf(value: unknown, separator: RegExp): string[] {
  const items: unknown[] = typeof value === "string" ? value.split(separator) : Array.isArray(value) ? value : [];
  return items.flatMap((item) => (typeof item === "string" && item.trim() ? [item.trim()] : []));
}

function dateOf(fields: Map<string, unknown>): Pick<Properties, "date" | "warning"> {
  const field = DATE_FIELDS.find((name) => fields.get(name));
  if (!field) return {};
  const value = fields.get(field);
  const [, year, month = "", day = ""] = (typeof value === "string" && YEAR_FIRST.exec(value)) || [];
  const date = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (isoDay.safeParse(date).success) return { date };
  return { warning: `${field}: ${JSON.stringify(value)} is not a date like 2025-01-31, so the file's time is used` };
}

/** `lines` are those of the whole note. */
export function propertiesOf({ fields: written, length, invalid }: FrontMatter, lines: string[]): Properties {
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
