// Which files of a folder are read, by an import and as notes.
import { type Dirent, opendirSync } from "node:fs";
import { join } from "node:path";
import { badInput, MemsealError } from "./error.js";

export const MARKDOWN_EXTENSION = /\.(md|markdown)$/i;
export const MAX_FOLDER_DEPTH = 32;

/** What is counted over a whole folder, in the words of its refusal. */
const FOLDER_LIMITS = {
  "Markdown files": 100_000,
  "files, folders and aliases": 300_000,
  "characters of paths, titles and aliases": 2 ** 24,
  "bytes of notes": 512 * 2 ** 20,
  "links and headings": 5_000_000,
  "different words, counted note by note": 30_000_000,
};

export class FolderTally {
  readonly #left = { ...FOLDER_LIMITS };

  constructor(readonly root: string) {}

  add(what: keyof typeof FOLDER_LIMITS, count: number): void {
    this.#left[what] -= count;
    if (this.#left[what] >= 0) return;
    const most = FOLDER_LIMITS[what].toLocaleString("en");
    throw badInput(`${JSON.stringify(this.root)} has more than ${most} ${what}. Give a smaller folder.`, "too_large");
  }
}

/** `path` is from the root, with `/` between its parts. A folder is listed only if it was not read. */
export type Listed = { path: string } & ({ is: "file" | "link" | "too deep" } | { is: "unreadable"; error: unknown });

const isHidden = (name: string) => name.startsWith(".") || name === "node_modules";

/** One by one, so that a folder of millions is refused before it is held. */
function itemsIn(folder: string, tally: FolderTally): Dirent[] {
  const opened = opendirSync(join(tally.root, folder));
  try {
    const items: Dirent[] = [];
    for (let item = opened.readSync(); item; item = opened.readSync()) {
      if (isHidden(item.name)) continue;
      tally.add("files, folders and aliases", 1);
      tally.add("characters of paths, titles and aliases", folder.length + item.name.length);
      if (item.isFile() && MARKDOWN_EXTENSION.test(item.name)) tally.add("Markdown files", 1);
      items.push(item);
    }
    return items.sort((a, b) => (a.name < b.name ? -1 : 1));
  } finally {
    opened.closeSync();
  }
}

/** All that is not hidden under the tally's root, in order. No symbolic link is followed. */
export function listFolder(tally: FolderTally): Listed[] {
  const listed: Listed[] = [];
  function visit(folder: string, depth: number): void {
    for (const item of itemsIn(folder, tally)) {
      const path = folder + item.name;
      if (item.isFile()) listed.push({ path, is: "file" });
      else if (item.isSymbolicLink()) listed.push({ path, is: "link" });
      else if (item.isDirectory()) enter(path, depth + 1);
    }
  }
  function enter(path: string, depth: number): void {
    try {
      if (depth > MAX_FOLDER_DEPTH) listed.push({ path, is: "too deep" });
      else visit(path && `${path}/`, depth);
    } catch (error) {
      if (error instanceof MemsealError) throw error;
      listed.push({ path, is: "unreadable", error });
    }
  }
  enter("", 0);
  return listed;
}
