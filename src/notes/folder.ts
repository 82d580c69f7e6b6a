import { closeSync, constants, lstatSync, openSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { badInput } from "../../base/error.js";
import { isHidden, MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import { isNotUtf8, utf8Decoder } from "../../base/text.js";
import { type Note, parseNote } from "./note.js";

const MAX_NOTE_BYTES = 2 * 1024 * 1024;

export interface Skipped {
  path: string;
  reason: string;
}

export interface Scan {
  /** In order of path. */
  notes: Note[];
  /** Every path that a link may name, and the file that it stands for: itself, unless it is a symbolic link. */
  files: Map<string, string>;
  skipped: Skipped[];
}

const utf8 = utf8Decoder({ keepMark: true });

export function reasonOf(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) throw error;
  return isNotUtf8(error) ? "not UTF-8 text; save it as UTF-8" : `no access (${code})`;
}

/** A folder of Markdown files. It never reads through a symbolic link, and parses a file again only once it changes. */
export class Folder {
  readonly root: string;
  #parsed = new Map<string, { stamp: string; note: Note }>();
  #last?: { listing: string; scan: Scan };

  constructor(path: string) {
    try {
      this.root = realpathSync.native(path);
      readdirSync(this.root);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      const fault = code === "EACCES" ? "cannot be read" : "is not a folder";
      throw badInput(`${JSON.stringify(path)} ${fault}. Give the folder that holds the notes.`, "bad_path");
    }
  }

  /** The file's exact text, byte order mark included. */
  read(path: string): string {
    const descriptor = openSync(join(this.root, path), constants.O_RDONLY | constants.O_NOFOLLOW);
    try {
      return utf8.decode(readFileSync(descriptor));
    } finally {
      closeSync(descriptor);
    }
  }

  /** Returns the same object for as long as nothing in the folder has changed. */
  scan(): Scan {
    if (!statSync(this.root, { throwIfNoEntry: false })?.isDirectory()) {
      throw badInput(`The folder ${JSON.stringify(this.root)} is gone.`, "bad_path");
    }
    const scan: Scan = { notes: [], files: new Map(), skipped: [] };
    const parsed = new Map<string, { stamp: string; note: Note }>();
    const stamps: string[] = [];
    const visit = (folder: string) => {
      const items = readdirSync(join(this.root, folder), { withFileTypes: true });
      for (const item of items.sort((a, b) => (a.name < b.name ? -1 : 1))) {
        if (isHidden(item.name)) continue;
        const path = folder ? `${folder}/${item.name}` : item.name;
        try {
          if (item.isDirectory()) visit(path);
          else if (item.isSymbolicLink()) this.#addShortcut(path, scan);
          else if (item.isFile()) {
            scan.files.set(path, path);
            const entry = MARKDOWN_EXTENSION.test(path) ? this.#load(path, scan) : undefined;
            if (!entry) continue;
            parsed.set(path, entry);
            stamps.push(entry.stamp);
            scan.notes.push(entry.note);
          }
        } catch (error) {
          scan.skipped.push({ path, reason: reasonOf(error) });
        }
      }
    };
    visit("");
    this.#parsed = parsed;
    const listing = JSON.stringify([stamps, [...scan.files], scan.skipped]);
    if (this.#last?.listing !== listing) this.#last = { listing, scan };
    return this.#last.scan;
  }

  #load(path: string, scan: Scan) {
    const { size, mtimeMs, ctimeMs, ino } = lstatSync(join(this.root, path));
    if (size > MAX_NOTE_BYTES) {
      scan.skipped.push({ path, reason: "larger than 2 MiB" });
      return undefined;
    }
    const stamp = `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
    const known = this.#parsed.get(path);
    return known?.stamp === stamp ? known : { stamp, note: parseNote(path, this.read(path), mtimeMs) };
  }

  /** What a link inside the folder points to is read under its own path, so the link is only another name for it. */
  #addShortcut(path: string, scan: Scan): void {
    const target = realpathSync.native(join(this.root, path));
    if (!join(target, sep).startsWith(join(this.root, sep))) {
      scan.skipped.push({ path, reason: "a symbolic link out of the folder" });
    } else if (statSync(target).isFile()) {
      scan.files.set(path, relative(this.root, target).replaceAll(sep, "/"));
    }
  }
}
