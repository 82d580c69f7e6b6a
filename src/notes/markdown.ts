import { unescape as unescapeUrl } from "node:querystring";
import type { Env, StateInline, Token } from "markdown-it";
import type { Body } from "../../base/front-matter.js";
import { blockReader, markdownParser, PastLimit } from "../../base/markdown-blocks.js";

export interface NoteLink {
  /** The file or alias that it names; empty for a link within the note. */
  target: string;
  heading?: string;
  line: number;
  syntax: "wiki" | "markdown";
  /** True inside the block that `applyLinks` wrote. */
  generated?: boolean;
}

/** A paragraph or a list item, as it is written in the file. */
export interface Passage {
  line: number;
  text: string;
}

/** A block that holds text, and no other block. A `title` is the top-level heading that the note opens with. */
export interface Leaf extends Passage {
  kind: "prose" | "code" | "heading" | "title";
  generated: boolean;
}

export interface Blocks {
  leaves: Leaf[];
  /** It holds the definitions of links. */
  env: Env;
  /** The first and last line of the generated block. */
  generatedBlock?: { first: number; last: number };
}

const MAX_OUTLINE = 100_000;
/** One definition can give a long address to many links, so an address counts as a link for each so many characters. */
const CHARS_PER_LINK = 64;
const MAX_MARKS = 200_000;

export const BLOCK_START = "<!-- memseal:links -->";
export const BLOCK_END = "<!-- /memseal:links -->";

const WIKI_LINK = /\[\[([^[\]\n]+)\]\](?!\()/g;
const WIKI_LINK_HERE = new RegExp(`!?${WIKI_LINK.source}`, "y");
const EXTERNAL = /^([a-z][a-z\d+.-]*:|\/\/)/i;

// The table rule would cut `[[name|label]]` in two, and its cells carry no line numbers.
const readBlocks = blockReader({ tables: false });
const parser = markdownParser();

/** For the block that is being read. The label of a picture is parsed apart, and counts towards it too. */
let marks = 0;

parser.inline.State = class extends parser.inline.State {
  override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
    if (++marks > MAX_MARKS) throw new PastLimit("marks and line ends in one paragraph", MAX_MARKS);
    const token = super.push(type, tag, nesting);
    token.meta = { offset: this.pos };
    return token;
  }
};

parser.inline.ruler.before("link", "wiki_link", (state: StateInline, silent: boolean) => {
  WIKI_LINK_HERE.lastIndex = state.pos;
  const match = WIKI_LINK_HERE.exec(state.src);
  if (!match || WIKI_LINK_HERE.lastIndex > state.posMax) return false;
  if (!silent) state.push("wiki_link", "", 0).content = match[1] ?? "";
  state.pos += match[0].length;
  return true;
});

function linkTo(address: string, line: number, syntax: NoteLink["syntax"], decode = (part: string) => part): NoteLink {
  const [target = "", ...headings] = address.split("#").map((part) => decode(part).trim());
  const heading = headings.at(-1);
  return { target, ...(heading ? { heading } : {}), line, syntax };
}

/** Reads what stands between the brackets. In a table, the bar is written `\|`. */
const wikiLink = (inside: string, line: number) => linkTo(inside.split(/\\?\|/, 1)[0] ?? "", line, "wiki");

/** A note's links and headings. */
export class Outline {
  readonly links: NoteLink[] = [];
  readonly headings: string[] = [];
  count = 0;

  /** It begins with the links in the front matter, which is not Markdown. */
  constructor(frontMatter: string) {
    for (const [index, line] of frontMatter.split("\n").entries()) {
      if (!line.includes("[[")) continue;
      for (const [, inside = ""] of line.matchAll(WIKI_LINK)) this.addLink(wikiLink(inside, index + 1));
    }
  }

  addLink(link: NoteLink): void {
    this.#grow(1 + Math.floor((link.target.length + (link.heading?.length ?? 0)) / CHARS_PER_LINK));
    this.links.push(link);
  }

  addHeading(heading: string): void {
    this.#grow(1);
    this.headings.push(heading);
  }

  #grow(count: number): void {
    this.count += count;
    if (this.count > MAX_OUTLINE) throw new PastLimit("links and headings", MAX_OUTLINE);
  }
}

/** Gives a block's words, and adds its links. */
function readInline({ text, line: firstLine, generated }: Leaf, env: Env, outline: Outline): string {
  const tokens: Token[] = [];
  marks = 0;
  parser.inline.parse(text, parser, env, tokens);
  const add = (link: NoteLink) => outline.addLink(generated ? { ...link, generated } : link);
  let words = "";
  let inCodeTag = false;
  let line = firstLine;
  let counted = 0;
  const lineOf = (token: Token) => {
    for (const offset = Number(token.meta?.offset); counted < offset; counted++) {
      if (text[counted] === "\n") line++;
    }
    return line;
  };
  for (const token of tokens) {
    if (["text", "text_special", "code_inline"].includes(token.type)) words += token.content;
    else if (token.type === "softbreak" || token.type === "hardbreak") words += " ";
    else if (token.type === "html_inline") {
      if (/^<\/?code\b/i.test(token.content)) inCodeTag = !token.content.startsWith("</");
      words += " ";
    } else if (token.type === "wiki_link") {
      words += token.content.slice(token.content.indexOf("|") + 1);
      if (!inCodeTag) add(wikiLink(token.content, lineOf(token)));
    } else if ((token.type === "link_open" || token.type === "image") && !inCodeTag) {
      const address = String(token.attrGet("href") ?? token.attrGet("src"));
      if (!EXTERNAL.test(address)) add(linkTo(address, lineOf(token), "markdown", unescapeUrl));
    }
  }
  return words;
}

export function blocksOf(body: Body): Blocks {
  const blocks: Blocks = { leaves: [], env: {} };
  let kind: Leaf["kind"] = "prose";
  let isFirst = true;
  let blockStart: number | undefined;
  readBlocks(body, blocks.env, ({ type, tag, level, content, map }) => {
    if (type === "reference_definition") return;
    const line = body.firstLine + (map?.[0] ?? 0);
    if (type === "heading_open") kind = isFirst && tag === "h1" ? "title" : "heading";
    else if (type === "paragraph_open") kind = "prose";
    else if (type === "inline") blocks.leaves.push({ line, text: content, kind, generated: false });
    else if (tag === "code") blocks.leaves.push({ line, text: content, kind: "code", generated: false });
    else if (type === "html_block" && level === 0 && !blocks.generatedBlock) {
      // The start nearest to the end counts, so that a stray one never takes the author's text into the block.
      if (content.trim() === BLOCK_START) blockStart = line;
      if (content.trim() === BLOCK_END && blockStart) blocks.generatedBlock = { first: blockStart, last: line };
    }
    isFirst = false;
  });
  const { first = 0, last = -1 } = blocks.generatedBlock ?? {};
  for (const leaf of blocks.leaves) leaf.generated = leaf.line >= first && leaf.line <= last;
  return blocks;
}

/** Fills the outline. `words` are the author's, without markup, addresses or the generated block. */
export function readMarkdown({ leaves, env }: Blocks, outline: Outline): { words: string; title?: string } {
  const parts: string[] = [];
  let title: string | undefined;
  for (const leaf of leaves) {
    const words = leaf.kind === "code" ? leaf.text : readInline(leaf, env, outline);
    if (leaf.generated) continue;
    parts.push(words);
    if (leaf.kind === "title") title = words;
    if (leaf.kind === "title" || leaf.kind === "heading") outline.addHeading(words);
  }
  return { words: parts.join("\n"), title };
}
