import { posix } from "node:path";
import * as z from "zod";
import { bodyAfter, type FrontMatter, frontMatterOf } from "../../base/front-matter.js";
import { PastLimit, withLineFeeds } from "../../base/markdown-blocks.js";
import { MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import { type Term, termsOf } from "../search/terms.js";
import { hashOf, shinglesOf } from "./duplicates.js";
import { blocksOf, type NoteLink, Outline, type Passage, readMarkdown } from "./markdown.js";

const MAX_TERMS = 500_000;
const TITLE_CHARS = 1024;
const QUOTED_CHARS = 100;
const PIECE_CHARS = 2 ** 16;
const DATE_FIELDS = ["updated", "modified", "lastmod", "last_modified", "date", "created"];
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)/;
const isoDay = z.iso.date();

const cut = (text: string, most: number) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);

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
  return {
    warning: `${field}: ${cut(JSON.stringify(value), QUOTED_CHARS)} is not a date like 2025-01-31, so the file's time is used`,
  };
}

function warningOf({ fault, detail }: NonNullable<FrontMatter["invalid"]>): string {
  return `the front matter ${fault}, so it is ignored${detail ? `: ${cut(detail, 2 * QUOTED_CHARS)}` : ""}`;
}

/** What a note's front matter says of it. */
function propertiesOf({ fields: written, invalid }: FrontMatter) {
  const fields = new Map(Object.entries(written).map(([name, field]) => [name.toLowerCase(), field]));
  const title = fields.get("title");
  return {
    title: typeof title === "string" && title ? title : undefined,
    aliases: listOf(fields.get("aliases") ?? fields.get("alias"), /,/),
    tags: listOf(fields.get("tags") ?? fields.get("tag"), /[,\s]+/),
    warning: invalid && warningOf(invalid),
    ...dateOf(fields),
  };
}

/** `text` is a file's exact text, byte-order mark included. */
export function partsOfNote(text: string) {
  const file = withLineFeeds(text.replace(/^\uFEFF/, ""));
  const frontMatter = frontMatterOf(file, { uniqueKeys: false });
  return { frontMatter, blocks: blocksOf(bodyAfter(frontMatter, file)) };
}

export const passagesIn = (text: string): Passage[] =>
  partsOfNote(text).blocks.leaves.filter(({ kind, generated }) => kind === "prose" && !generated);

/** A piece at a time, since a term takes many times the room of its text. */
function forEachTerm(text: string, use: (term: Term) => void): void {
  for (let start = 0; start < text.length; ) {
    const ahead = text.slice(start, start + PIECE_CHARS);
    const afterBlank = Math.max(ahead.lastIndexOf(" "), ahead.lastIndexOf("\n")) + 1;
    const length = (ahead.length === PIECE_CHARS && afterBlank) || PIECE_CHARS;
    for (const term of termsOf(ahead.slice(0, length))) if (term.role !== "stop") use(term);
    start += length;
  }
}

/** How often each term occurs, by its key. Those of the note's names and tags count double. */
function wordsOfNote(body: string, names: string): { counts: Map<number, number>; shingles: Uint32Array } {
  const counts = new Map<number, number>();
  const hashes: number[] = [];
  const count = (key: number, times: number) => {
    if (counts.set(key, (counts.get(key) ?? 0) + times).size > MAX_TERMS)
      throw new PastLimit("different words", MAX_TERMS);
  };
  forEachTerm(body, ({ key, text }) => {
    count(key, 1);
    hashes.push(hashOf(text));
  });
  const named = new Set<number>();
  forEachTerm(names, ({ key }) => named.add(key));
  for (const key of named) count(key, 2);
  return { counts, shingles: shinglesOf(hashes) };
}

/** What is kept of a note. All that grows with its length lies in one buffer, off the heap. */
export class Note {
  /** Its place in the newest scan. */
  number = 0;
  readonly folder: string;
  readonly title: string;
  readonly aliases: string[];
  readonly date: string | undefined;
  readonly warning: string | undefined;
  /** Whether the block that `applyLinks` wrote has links. */
  readonly hasGeneratedLinks: boolean;
  readonly termCount: number;
  readonly outlineCount: number;
  readonly #shingleCount: number;
  /** The terms, their counts, the shingles, and then the outline as JSON. */
  readonly #packed: ArrayBuffer;

  /** `path` is from the folder's root, with `/` between its parts. */
  constructor(
    readonly path: string,
    text: string,
    readonly modifiedAt: number,
  ) {
    const { frontMatter, blocks } = partsOfNote(text);
    const { title, aliases, tags, date, warning } = propertiesOf(frontMatter);
    const outline = new Outline(frontMatter.text);
    const markdown = readMarkdown(blocks, outline);
    const name = posix.basename(path).replace(MARKDOWN_EXTENSION, "");
    const { counts, shingles } = wordsOfNote(markdown.words, [name, title ?? "", ...aliases, ...tags].join("\n"));

    // Copies, because a slice of a string keeps the whole of it alive.
    const kept = structuredClone({ title: cut(title ?? markdown.title ?? name, TITLE_CHARS), aliases, date, warning });
    [this.title, this.aliases, this.date, this.warning] = [kept.title, kept.aliases, kept.date, kept.warning];
    this.folder = posix.dirname(path);
    this.hasGeneratedLinks = outline.links.some((link) => link.generated);
    [this.termCount, this.outlineCount, this.#shingleCount] = [counts.size, outline.count, shingles.length];

    const json = JSON.stringify({ links: outline.links, headings: outline.headings });
    this.#packed = new ArrayBuffer(this.#outlineAt + Buffer.byteLength(json));
    this.terms.set([...counts.keys()]);
    this.counts.set([...counts.values()]);
    this.shingles.set(shingles);
    Buffer.from(this.#packed).write(json, this.#outlineAt);
  }

  /** Their keys, in the order in which they first occur. */
  get terms(): Float64Array {
    return new Float64Array(this.#packed, 0, this.termCount);
  }

  get counts(): Uint32Array {
    return new Uint32Array(this.#packed, 8 * this.termCount, this.termCount);
  }

  /** The terms of the body alone, as hashes of each two neighbours. */
  get shingles(): Uint32Array {
    return new Uint32Array(this.#packed, 12 * this.termCount, this.#shingleCount);
  }

  get #outlineAt(): number {
    return 12 * this.termCount + 4 * this.#shingleCount;
  }

  readOutline(): { links: NoteLink[]; headings: string[] } {
    return JSON.parse(Buffer.from(this.#packed, this.#outlineAt).toString());
  }
}
