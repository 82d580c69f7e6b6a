// The `*.succession` files of a folder. They prove themselves, so it does not matter which folder, or who put them there.
import { attempt } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { asProblem, type Problem, unchecked } from "../core/problem.js";
import { STATEMENT_START } from "../core/statement.js";
import { type Folder, readWithin } from "../log/folder.js";

/** Tiles are read by URL, with no listing, so their one file has a fixed name. */
export const BESIDE_TILES = "log.succession";

export const isSuccessionName = (name: string): boolean => /^[^.].*\.succession$/is.test(name);

/** However an editor or PowerShell has saved them. */
function statementsIn(bytes: Uint8Array, name: string): string[] {
  const encoding = { 255: "utf-16le", 254: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
  const text = attempt(() => new TextDecoder(encoding, { fatal: true }).decode(bytes)) ?? "";
  const lines = text.split(/\s+/).filter((line) => line !== "");
  if (lines.length > 0 && lines.every((line) => line.startsWith(STATEMENT_START))) return lines;
  throw unchecked("format_unsupported", `${name} is not a succession of a form that this verifier knows.`);
}

export interface Statements {
  texts: string[];
  /** One for each file that could not be read, and may have been a succession. */
  unread: Problem[];
}

/** Each statement costs a signature check, and anyone can write one. */
function checkCount(count: number): void {
  if (count <= LIMITS.successionFiles) return;
  throw unchecked("too_large", `A folder holds at most ${LIMITS.successionFiles} succession files or statements.`);
}

export async function readStatements(folder: Folder): Promise<Statements> {
  const found: Statements = { texts: [], unread: [] };
  async function take(name: string, read: () => Promise<Uint8Array | undefined>): Promise<void> {
    try {
      const bytes = await read();
      if (bytes) found.texts = [...new Set([...found.texts, ...statementsIn(bytes, name)])];
    } catch (error) {
      found.unread.push(asProblem(error));
    }
    checkCount(found.texts.length);
  }
  if ("tiles" in folder) await take(BESIDE_TILES, () => folder.tiles(BESIDE_TILES, LIMITS.successionBytes));
  const files = "folder" in folder ? (folder.successions ?? []) : [];
  checkCount(files.length);
  for (const file of files) await take(file.name, () => readWithin(LIMITS.successionBytes, file));
  return found;
}
