import type { Env, Token } from "markdown-it";
import { type Body, bodyAfter, frontMatterOf } from "../../../base/front-matter.js";
import { blockReader, PastLimit, withLineFeeds } from "../../../base/markdown-blocks.js";
import { fault } from "../fault.js";
import { headOf, type Item, MAX_RECORD_CHARS, type RawInput } from "./text.js";

const PASSAGES = ["paragraph_open", "list_item_open", "blockquote_open", "fence", "code_block", "table_open"];
/** Each record gets the front matter and its headings, so a small file could make a vast import. */
const MAX_REPEATED_CHARS = 128 * 2 ** 20;

const readBlocks = blockReader({ tables: true });

const isPassage = ({ type, content }: Token) =>
  PASSAGES.includes(type) || (type === "html_block" && !content.startsWith("<!--"));

/** Each paragraph, top-level list item, quotation, table or code block, with the headings above it. */
function* passagesOf(body: Body, frontMatterChars: number) {
  const found: { first: number; end: number; isItem: boolean; heading: string }[] = [];
  const headings: string[] = [];
  let heading: string | undefined;
  let repeated = 0;
  let open: Token | undefined;
  const env: Env = {};
  const textOf = readBlocks(body, env, (token) => {
    // No link is followed here.
    env.references = undefined;
    if (token.type === "inline" && open?.type === "heading_open") {
      headings.length = Number(open.tag.slice(1)) - 1;
      headings.push(token.content);
      heading = undefined;
    }
    if (token.level !== (token.tag === "li" ? 1 : 0)) return;
    if (token.nesting >= 0) open = token;
    if (token.nesting > 0 || !open?.map || !isPassage(open)) return;
    const [first, end] = open.map;
    heading ??= headings.filter(Boolean).join(" > ");
    found.push({ first, end, isItem: open.tag === "li", heading });
    open = undefined;
    repeated += frontMatterChars + heading.length;
    if (repeated <= MAX_REPEATED_CHARS) return;
    const what = "characters of front matter and headings, counted for each record";
    throw new PastLimit(what, MAX_REPEATED_CHARS, body.firstLine + first);
  });
  for (const { first, end, isItem, heading } of found) {
    const written = textOf(first, end).trim();
    const passage = isItem ? written.replace(/^([-+*]|\d+[.)])\s*/, "") : written;
    if (passage) yield { passage, heading, line: body.firstLine + first };
  }
}

async function wholeText(input: RawInput): Promise<string> {
  const text = await headOf(input, MAX_RECORD_CHARS);
  if (text.length >= MAX_RECORD_CHARS) throw fault(input.name, undefined, "it is longer than 16 MiB.", "too_large");
  // Read as prose, our own export would lose its ids, and bring back what was forgotten since.
  if (text.startsWith("<!-- memseal-export/")) {
    throw fault(input.name, undefined, "a Markdown export is for reading. Export as JSON to import it.");
  }
  return withLineFeeds(text);
}

export async function* markdownItems(input: RawInput, path: string): AsyncGenerator<Item> {
  try {
    const text = await wholeText(input);
    const frontMatter = frontMatterOf(text, { uniqueKeys: true });
    const { fields, invalid } = frontMatter;
    if (invalid) throw fault(input.name, invalid.line, `the front matter ${invalid.fault}.`);
    for (const { passage, heading, line } of passagesOf(bodyAfter(frontMatter, text), frontMatter.text.length)) {
      yield { value: { passage, path, heading, frontMatter: fields }, line, file: input.name };
    }
  } catch (error) {
    throw error instanceof PastLimit ? fault(input.name, error.line, `it ${error.message}.`, "too_large") : error;
  }
}
