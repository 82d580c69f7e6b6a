import { unescape as unescapeUrl } from "node:querystring";
import markdownIt, { type StateInline, type Token } from "markdown-it";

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

export interface Markdown {
  headings: string[];
  /** The top-level heading that the note opens with. */
  title?: string;
  links: NoteLink[];
  passages: Passage[];
  /** The author's words, without markup, addresses or the generated block. */
  words: string;
  /** The first and last line of the generated block. */
  generatedBlock?: { first: number; last: number };
}

export const BLOCK_START = "<!-- memseal:links -->";
export const BLOCK_END = "<!-- /memseal:links -->";

const WIKI_LINK = /\[\[([^[\]\n]+)\]\](?!\()/g;
const WIKI_LINK_HERE = new RegExp(`!?${WIKI_LINK.source}`, "y");
const EXTERNAL = /^([a-z][a-z\d+.-]*:|\/\/)/i;

// The table rule would cut `[[name|label]]` in two, and its cells carry no line numbers.
const parser = markdownIt({ html: true }).disable("table");

parser.inline.State = class extends parser.inline.State {
  override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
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

/** For a line that is not Markdown. */
export const wikiLinksIn = (text: string, line: number) =>
  Array.from(text.matchAll(WIKI_LINK), ([, inside = ""]) => wikiLink(inside, line));

function readInline(inline: Token, firstLine: number): { words: string; links: NoteLink[] } {
  const links: NoteLink[] = [];
  let words = "";
  let inCodeTag = false;
  let line = firstLine;
  let counted = 0;
  const lineOf = (token: Token) => {
    for (const offset = Number(token.meta?.offset); counted < offset; counted++) {
      if (inline.content[counted] === "\n") line++;
    }
    return line;
  };
  for (const token of inline.children ?? []) {
    if (token.type === "text" || token.type === "code_inline") words += token.content;
    else if (token.type === "softbreak" || token.type === "hardbreak") words += " ";
    else if (token.type === "html_inline") {
      if (/^<\/?code\b/i.test(token.content)) inCodeTag = !token.content.startsWith("</");
      words += " ";
    } else if (token.type === "wiki_link") {
      words += token.content.slice(token.content.indexOf("|") + 1);
      if (!inCodeTag) links.push(wikiLink(token.content, lineOf(token)));
    } else if ((token.type === "link_open" || token.type === "image") && !inCodeTag) {
      const address = String(token.attrGet("href") ?? token.attrGet("src"));
      if (!EXTERNAL.test(address)) links.push(linkTo(address, lineOf(token), "markdown", unescapeUrl));
    }
  }
  return { words, links };
}

function findGeneratedBlock(tokens: Token[], firstLine: number): Markdown["generatedBlock"] {
  let first: number | undefined;
  for (const { type, level, content, map } of tokens) {
    if (type !== "html_block" || level > 0 || !map) continue;
    // The start nearest to the end counts, so that a stray one never takes the author's text into the block.
    if (content.trim() === BLOCK_START) first = firstLine + map[0];
    if (content.trim() === BLOCK_END && first !== undefined) return { first, last: firstLine + map[0] };
  }
  return undefined;
}

/** `firstLine` is the number, from 1, of the line of the file at which `body` begins. */
export function parseMarkdown(body: string, firstLine: number): Markdown {
  const tokens = parser.parse(body, {});
  const generatedBlock = findGeneratedBlock(tokens, firstLine);
  const parsed: Markdown = { headings: [], links: [], passages: [], words: "", generatedBlock };
  for (const [index, token] of tokens.entries()) {
    const line = firstLine + (token.map?.[0] ?? 0);
    const generated = generatedBlock && line >= generatedBlock.first && line <= generatedBlock.last;
    if (!generated && (token.type === "fence" || token.type === "code_block")) parsed.words += token.content;
    if (token.type !== "inline") continue;
    const { words, links } = readInline(token, line);
    for (const link of links) parsed.links.push(generated ? { ...link, generated } : link);
    if (generated) continue;
    parsed.words += `${words}\n`;
    const opening = tokens[index - 1];
    if (opening?.type !== "heading_open") parsed.passages.push({ line, text: token.content });
    else {
      parsed.headings.push(words);
      if (index === 1 && opening.tag === "h1") parsed.title = words;
    }
  }
  return parsed;
}
