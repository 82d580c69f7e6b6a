// Markdown's blocks, one token at a time and within limits. Left to itself, markdown-it holds about a thousand bytes
// for each list item, and silently drops whatever follows a list that is too deep.
import markdownIt, { type Env, type MarkdownIt, type Token } from "markdown-it";
import type { Body } from "./front-matter.js";
import { countLineEnds, countMatches } from "./text.js";

const MAX_LINES = 1_500_000;
const MAX_DEPTH = 100;
const MAX_QUOTED_LINES = 1_000_000;
const MAX_CELLS = 2_000_000;
/** No path is longer, so the rest of an address decides nothing. */
const ADDRESS_CHARS = 4096;

/** Its message goes on from the file's name. */
export class PastLimit extends Error {
  constructor(
    what: string,
    most: number,
    readonly line?: number,
  ) {
    super(`has more than ${most.toLocaleString("en")} ${what}`);
  }
}

/** A file's text with every line ending in LF. */
export function withLineFeeds(text: string): string {
  if (text.length > MAX_LINES && countLineEnds(text) > MAX_LINES) throw new PastLimit("lines", MAX_LINES);
  return text.replace(/\r\n?/g, "\n");
}

export function markdownParser(): MarkdownIt {
  const parser = markdownIt({ html: true });
  const normalizeLink = parser.normalizeLink.bind(parser);
  parser.normalizeLink = (address) => normalizeLink(address.slice(0, ADDRESS_CHARS));
  return parser;
}

class BlockStream extends markdownIt.StateBlock {
  #depth = 0;
  #quotedLines = 0;
  #cells = 0;

  constructor(
    parser: MarkdownIt,
    private readonly body: Body,
    env: Env,
    private readonly visit: (token: Token) => void,
  ) {
    super(body.text, parser, env, []);
    if (this.lineMax < 2 ** 16) return;
    // Off the heap.
    for (const table of ["bMarks", "eMarks", "tShift", "sCount", "bsCount"] as const) {
      this[table] = Int32Array.from(this[table]) as unknown as number[];
    }
  }

  /** A token is filled in after it is pushed, so it is handed on only when the next comes. */
  override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
    this.handOn();
    // A short row is filled up with cells that the text does not have.
    if (type === "td_open" && ++this.#cells > MAX_CELLS) throw this.#past("table cells", MAX_CELLS, this.line);
    return super.push(type, tag, nesting);
  }

  handOn(): void {
    const token = this.tokens.pop();
    if (token) this.visit(token);
  }

  /** Around the reading of the whole text, and of each list item and quotation in it. */
  descend(first: number, end: number, read: () => void): void {
    if (this.#depth > MAX_DEPTH) throw this.#past("levels of lists and quotations", MAX_DEPTH, first);
    // Each quotation goes through all the lines up to the next blank one, and keeps four numbers for each.
    if (this.parentType === "blockquote") this.#quotedLines += end - first;
    if (this.#quotedLines > MAX_QUOTED_LINES) throw this.#past("quoted lines", MAX_QUOTED_LINES, first);
    this.#depth++;
    read();
    this.#depth--;
  }

  #past(what: string, most: number, line: number): PastLimit {
    return new PastLimit(what, most, this.body.firstLine + line);
  }
}

/**
 * Makes a reader, which shows `visit` each block token in order, and gathers link definitions in `env`. An opening token's
 * `map` is whole once its closing token is shown. The reader returns a function that gives the text of a `map`.
 */
export function blockReader({ tables }: { tables: boolean }) {
  // A list takes two of markdown-it's levels.
  const parser = markdownParser().set({ maxNesting: 2 * MAX_DEPTH + 1 });
  if (!tables) parser.disable("table");
  const tokenize = parser.block.tokenize.bind(parser.block);
  parser.block.tokenize = (state, first, end) =>
    (state as BlockStream).descend(first, end, () => tokenize(state, first, end));

  return (body: Body, env: Env, visit: (token: Token) => void) => {
    if (body.text.length > MAX_CELLS && countMatches(body.text, /[|\\&]/g) > MAX_CELLS) {
      throw new PastLimit("table cells and escapes", MAX_CELLS);
    }
    const stream = new BlockStream(parser, body, env, visit);
    parser.block.tokenize(stream, 0, stream.lineMax);
    stream.handOn();
    return (first: number, end: number) => body.text.slice(stream.bMarks[first], stream.bMarks[end]);
  };
}
