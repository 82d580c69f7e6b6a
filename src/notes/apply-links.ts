import { chmodSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { writeDurably } from "../../base/durable-file.js";
import { LINE_END } from "../../base/text.js";
import { type Folder, reasonOf, type Skipped } from "./folder.js";
import type { IndexedFolder } from "./indexed-folder.js";
import { BLOCK_END, BLOCK_START } from "./markdown.js";
import { type Note, parseText } from "./note.js";
import { SUGGESTIONS } from "./report.js";

export interface AppliedLinks {
  dryRun: boolean;
  /** The notes that were changed, or in a dry run would be, and the links in each one's block. */
  changed: { path: string; links: string[] }[];
  /** Notes whose block is already right. */
  unchanged: string[];
  skipped: Skipped[];
}

/** `text` with its block replaced or added, and every other character as it was. No links, no block. */
function withBlock(text: string, links: string[]): string {
  const [lineEnd = "\n"] = text.match(LINE_END) ?? [];
  const items = links.map((link) => `- ${link}`);
  const block = links.length > 0 ? [BLOCK_START, "Related notes:", "", ...items, "", BLOCK_END].join(lineEnd) : "";
  const { generatedBlock } = parseText(text).markdown;
  if (!generatedBlock) {
    return block ? `${text}${/[\r\n]$/.test(text) ? "" : lineEnd}${lineEnd}${block}${lineEnd}` : text;
  }
  const ends = [...text.matchAll(LINE_END)];
  const start = text.indexOf(BLOCK_START, ends[generatedBlock.first - 2]?.index);
  return text.slice(0, start) + block + text.slice(ends[generatedBlock.last - 1]?.index ?? text.length);
}

/**
 * Which notes get a block, and what it holds, depend only on what their authors wrote.
 * So a second run, which sees the same words and the same links, changes nothing.
 */
export function applyLinks(folder: Folder, indexed: IndexedFolder, dryRun: boolean, only?: Note[]): AppliedLinks {
  const result: AppliedLinks = { dryRun, changed: [], unchanged: [], skipped: [] };
  for (const note of only ?? indexed.notes) {
    const { path } = note;
    const skip = (reason: string) => result.skipped.push({ path, reason });
    const hasBlock = note.links.some((link) => link.generated);
    if (!hasBlock && !indexed.graph.isOrphanAsWritten(note)) {
      if (only) skip("not an orphan");
      continue;
    }
    const similar = indexed.index.similar(note, SUGGESTIONS);
    const links = similar.map((match) => indexed.names.linkTo(match.note.path, note.folder));
    if (links.length === 0 && !hasBlock) {
      skip("no note is similar enough");
      continue;
    }
    try {
      const file = join(folder.root, path);
      const mode = lstatSync(file).mode & 0o777;
      const before = folder.read(path);
      const after = withBlock(before, links);
      if (after === before) result.unchanged.push(path);
      else if ((mode & 0o200) === 0) skip("read-only");
      else if (withBlock(after, links) !== after) skip("ends inside an unclosed code block or comment");
      else {
        if (!dryRun) {
          writeDurably(file, after);
          chmodSync(file, mode);
        }
        result.changed.push({ path, links });
      }
    } catch (error) {
      skip(reasonOf(error));
    }
  }
  return result;
}
