import { createHash } from "node:crypto";
import { closeSync, constants, lstatSync, opendirSync, openSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { badInput } from "../../base/error.js";
import { PastLimit } from "../../base/markdown-blocks.js";
import { FolderTally, listFolder, MARKDOWN_EXTENSION, MAX_FOLDER_DEPTH } from "../../base/markdown-files.js";
import { isNotUtf8, utf8Decoder } from "../../base/text.js";
import type { Passage } from "./markdown.js";
import { Note, passagesIn } from "./note.js";

export const MAX_NOTE_BYTES = 2 * 1024 * 1024;

export interface Skipped {
  path: string;
  reason: string;
}

export interface Scan {
  /** In order of path, each at its `number`. */
  notes: Note[];
  /** Every path that a link may name, and the file that it stands for: itself, unless it is a symbolic link. */
  files: Map<string, string>;
  skipped: Skipped[];
}

/** A file to be read as a note. Its stamp changes with it. */
interface Found {
  path: string;
  stamp: string;
  modifiedAt: number;
}

const utf8 = utf8Decoder({ keepMark: true });

export function reasonOf(error: unknown): string {
  if (error instanceof PastLimit) return error.line ? `${error.message}, at line ${error.line}` : error.message;
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) throw error;
  return isNotUtf8(error) ? "not UTF-8 text; save it as UTF-8" : `no access (${code})`;
}

/** A folder of Markdown files. It never reads through a symbolic link, and parses a file again only once it changes. */
export class Folder {
  readonly root: string;
  #parsed = new Map<string, { stamp: string; outcome: Note | Skipped }>();
  #last?: { listing: string; scan: Scan };

  constructor(path: string) {
    try {
      this.root = realpathSync.native(path);
      opendirSync(this.root).closeSync();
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

  /** No note's text is held, so it is read again. */
  passagesOf({ path }: Note): Passage[] {
    try {
      return passagesIn(this.read(path));
    } catch (error) {
      throw badInput(`${JSON.stringify(path)} changed while it was being read: ${reasonOf(error)}.`, "file_changed");
    }
  }

  /** Returns the same object for as long as nothing in the folder has changed. */
  scan(): Scan {
    if (!statSync(this.root, { throwIfNoEntry: false })?.isDirectory()) {
      throw badInput(`The folder ${JSON.stringify(this.root)} is gone.`, "bad_path");
    }
    const scan: Scan = { notes: [], files: new Map(), skipped: [] };
    const tally = new FolderTally(this.root);
    const found = this.#survey(scan, tally);
    const hash = createHash("sha256");
    for (const part of [found, scan.files, scan.skipped]) for (const item of part) hash.update(JSON.stringify(item));
    const listing = hash.digest("hex");
    if (this.#last?.listing === listing) return this.#last.scan;
    this.#last = undefined;
    this.#parseAll(found, scan, tally);
    scan.skipped.sort((a, b) => (a.path < b.path ? -1 : 1));
    if (this.#parsed.size === found.length) this.#last = { listing, scan };
    return scan;
  }

  /** It opens no note, so a folder of too many or too large ones is refused at once. */
  #survey(scan: Scan, tally: FolderTally): Found[] {
    const found: Found[] = [];
    let bytes = 0;
    for (const item of listFolder(tally)) {
      const { path } = item;
      const skip = (reason: string) => scan.skipped.push({ path, reason });
      try {
        if (item.is === "unreadable") skip(reasonOf(item.error));
        else if (item.is === "too deep") skip(`more than ${MAX_FOLDER_DEPTH} folders deep`);
        else if (item.is === "link") this.#addShortcut(path, scan);
        else scan.files.set(path, path);
        if (item.is !== "file" || !MARKDOWN_EXTENSION.test(path)) continue;
        const { size, mtimeMs, ctimeMs, ino } = lstatSync(join(this.root, path));
        if (size > MAX_NOTE_BYTES) skip("larger than 2 MiB");
        else {
          found.push({ path, stamp: [size, mtimeMs, ctimeMs, ino].join(), modifiedAt: mtimeMs });
          bytes += size;
        }
      } catch (error) {
        skip(reasonOf(error));
      }
    }
    tally.add("bytes of notes", bytes);
    return found;
  }

  #parseAll(found: Found[], scan: Scan, tally: FolderTally): void {
    const known = this.#parsed;
    this.#parsed = new Map();
    for (const { path, stamp, modifiedAt } of found) {
      const before = known.get(path);
      let outcome = before?.stamp === stamp ? before.outcome : undefined;
      let mayPass = false;
      try {
        outcome ??= new Note(path, this.read(path), modifiedAt);
      } catch (error) {
        outcome = { path, reason: reasonOf(error) };
        // A change of permissions changes the stamp. The system's other failures can end with no sign.
        const { syscall, code } = error as NodeJS.ErrnoException;
        mayPass = syscall !== undefined && code !== "EACCES";
      }
      if (!mayPass) this.#parsed.set(path, { stamp, outcome });
      if (outcome instanceof Note) add(outcome, scan, tally);
      else scan.skipped.push(outcome);
    }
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

function add(note: Note, scan: Scan, tally: FolderTally): void {
  tally.add("files, folders and aliases", note.aliases.length);
  tally.add("characters of paths, titles and aliases", note.title.length + note.aliases.join("").length);
  tally.add("links and headings", note.outlineCount);
  tally.add("different words, counted note by note", note.termCount);
  note.number = scan.notes.push(note) - 1;
}
