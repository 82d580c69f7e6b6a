import markdownIt from "markdown-it";
import { frontMatterOf } from "../../../base/front-matter.js";
import { splitLines } from "../../../base/text.js";
import { fault } from "../fault.js";
import { headOf, type Item, MAX_RECORD_CHARS, type RawInput } from "./text.js";

const PASSAGES = ["paragraph_open", "list_item_open", "blockquote_open", "fence", "code_block", "table_open"];
const parser = markdownIt({ html: true });

/** Each paragraph, top-level list item, quotation, table or code block, with the headings above it. */
export async function* markdownItems(input: RawInput, path: string): AsyncGenerator<Item> {
  const text = await headOf(input, MAX_RECORD_CHARS);
  if (text.length >= MAX_RECORD_CHARS) throw fault(input.name, undefined, "it is longer than 16 MiB.", "too_large");
  // Read as prose, our own export would lose its ids, and bring back what was forgotten since.
  if (text.startsWith("<!-- memseal-export/")) {
    throw fault(input.name, undefined, "a Markdown export is for reading. Export as JSON to import it.");
  }
  const all = splitLines(text);
  const { fields, length, invalid } = frontMatterOf(all, { uniqueKeys: true });
  if (invalid) throw fault(input.name, invalid.line, "the front matter is not valid YAML.");
  const lines = all.map((line, at) => (at < length ? "" : line));
  const tokens = parser.parse(lines.join("\n"), {});
  const headings: string[] = [];
  for (const [at, { type, level, map, tag, content }] of tokens.entries()) {
    if (!map || level !== (type === "list_item_open" ? 1 : 0)) continue;
    if (type === "heading_open") {
      headings.length = Number(tag.slice(1)) - 1;
      headings.push(tokens[at + 1]?.content ?? "");
    } else if (PASSAGES.includes(type) || (type === "html_block" && !content.startsWith("<!--"))) {
      const written = lines.slice(map[0], map[1]).join("\n").trim();
      const passage = type === "list_item_open" ? written.replace(/^([-+*]|\d+[.)])\s*/, "") : written;
      const value = { passage, path, heading: headings.filter(Boolean).join(" > "), frontMatter: fields };
      if (passage) yield { value, line: map[0] + 1, file: input.name };
    }
  }
}
