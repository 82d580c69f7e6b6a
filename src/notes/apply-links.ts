import { chmodSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { DISK_FAULTS, writeDurably } from "../../base/durable-file.js";
import { MemsealError } from "../../base/error.js";
import { LINE_END } from "../../base/text.js";
import { MAX_NOTE_BYTES, reasonOf, type Skipped } from "./folder.js";
import type { IndexedFolder } from "./indexed-folder.js";
import { BLOCK_END, BLOCK_START } from "./markdown.js";
import { type Note, partsOfNote } from "./note.js";
import { SUGGESTIONS } from "./report.js";

export interface AppliedLinks {
  dryRun: boolean;
  /** The notes that were changed, or in a dry run would be, and the links in each one's block. */
  changed: { path: string; links: string[] }[];
  /** Notes whose block is already right. */
  unchanged: string[];
  skipped: Skipped[];
}

function endOfLine(text: string, line: number): number | undefined {
  let ended = 0;
  for (const { index } of text.matchAll(LINE_END)) if (++ended === line) return index;
  return undefined;
}

/** `text` with its block replaced or added, and every other character as it was. No links, no block. */
function withBlock(text: string, links: string[]): string {
  const [lineEnd = "\n"] = text.match(LINE_END.source) ?? [];
  const items = links.map((link) => `- ${link}`);
  const block = links.length > 0 ? [BLOCK_START, "Related notes:", "", ...items, "", BLOCK_END].join(lineEnd) : "";
  const { generatedBlock } = partsOfNote(text).blocks;
  if (!generatedBlock) {
    return block ? `${text}${/[\r\n]$/.test(text) ? "" : lineEnd}${lineEnd}${block}${lineEnd}` : text;
  }
  const start = text.indexOf(BLOCK_START, endOfLine(text, generatedBlock.first - 1));
  return text.slice(0, start) + block + text.slice(endOfLine(text, generatedBlock.last) ?? text.length);
}

/** A note that its owner may not change is left alone. Any other failure is the disk's, and would meet the rest too. */
function write(file: string, text: string, mode: number, changedBefore: number): void {
  try {
    writeDurably(file, text);
    chmodSync(file, mode);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (["EACCES", "EPERM", "ENAMETOOLONG"].includes(code)) throw error;
    const before = `Notes changed before it: ${changedBefore}. Run this again to finish.`;
    throw new MemsealError("system_error", `Cannot write ${file}: ${DISK_FAULTS[code] ?? code}. ${before}`);
  }
}

/**
 * Which notes get a block, and what it holds, depend only on what their authors wrote.
 * So a second run, which sees the same words and the same links, changes nothing.
 */
export function applyLinks(indexed: IndexedFolder, dryRun: boolean, only?: Note[]): AppliedLinks {
  const { folder } = indexed;
  const result: AppliedLinks = { dryRun, changed: [], unchanged: [], skipped: [] };
  for (const note of only ?? indexed.notes) {
    const { path, hasGeneratedLinks: hasBlock } = note;
    const skip = (reason: string) => result.skipped.push({ path, reason });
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
      else if (Buffer.byteLength(after) > MAX_NOTE_BYTES) skip("would be larger than 2 MiB");
      else if (withBlock(after, links) !== after) skip("ends inside an unclosed code block or comment");
      else {
        if (!dryRun) write(file, after, mode, result.changed.length);
        result.changed.push({ path, links });
      }
    } catch (error) {
      if (error instanceof MemsealError) throw error;
      skip(reasonOf(error));
    }
  }
  return result;
}
