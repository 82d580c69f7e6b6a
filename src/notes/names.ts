import { posix } from "node:path";
import { entryOf } from "../../base/maps.js";
import { MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import type { Scan } from "./folder.js";

/** One spelling for every letter case and Unicode form. Accents stay: `resume` and `résumé` are two notes. */
export const foldName = (name: string) => name.normalize("NFC").toUpperCase().toLowerCase().normalize("NFC");

const bare = (path: string) => path.replace(MARKDOWN_EXTENSION, "");
const keyOf = (path: string) => foldName(bare(path));

/** Finds the file that a link names. */
export class Names {
  readonly #files: Scan["files"];
  readonly #byPath = new Map<string, string[]>();
  readonly #byEnding = new Map<string, string>();
  readonly #byAlias = new Map<string, string>();

  constructor({ files, notes }: Scan) {
    this.#files = files;
    const split = [...files.keys()].map((path) => ({ path, parts: keyOf(path).split("/") }));
    // Of the files that end alike, the one nearest the root wins.
    for (const { path, parts } of split.sort((a, b) => a.parts.length - b.parts.length)) {
      entryOf(this.#byPath, parts.join("/"), () => []).push(path);
      for (let start = 1; start < parts.length; start++) {
        const ending = parts.slice(start).join("/");
        if (!this.#byEnding.has(ending)) this.#byEnding.set(ending, path);
      }
    }
    for (const { path, aliases } of notes) {
      for (const alias of aliases.map(foldName)) if (!this.#byAlias.has(alias)) this.#byAlias.set(alias, path);
    }
  }

  /** Tries the linking note's own folder, the root, the end of any path, and then aliases. */
  resolve(target: string, fromFolder = "."): string | undefined {
    const name = target.replaceAll("\\", "/");
    const found = name.startsWith("/")
      ? this.#at(posix.normalize(name).slice(1))
      : (this.#at(posix.join(fromFolder, name)) ??
        this.#at(name) ??
        this.#byEnding.get(keyOf(name)) ??
        this.#byAlias.get(foldName(target)));
    return found === undefined ? undefined : this.#files.get(found);
  }

  /** The shortest link, written in `fromFolder`, that leads to `path` and nowhere else. */
  linkTo(path: string, fromFolder: string): string {
    const names = [posix.basename(bare(path)), bare(path), `/${bare(path)}`];
    const name = names.find((name) => !/[[\]#|^\r\n]|^\s|\s$/.test(name) && this.resolve(name, fromFolder) === path);
    if (name !== undefined) return `[[${name}]]`;
    const label = posix.basename(bare(path)).replace(/[^\p{L}\p{M}\p{N} ]/gu, (mark) => `&#${mark.codePointAt(0)};`);
    const address = posix.relative(`/${fromFolder}`, `/${path}`).split("/").map(encodeURIComponent).join("/");
    return `[${label}](<${address}>)`;
  }

  #at(path: string): string | undefined {
    const alike = this.#byPath.get(keyOf(path));
    if (!alike || alike.length === 1) return alike?.[0];
    return alike.find((file) => file === path) ?? alike.find((file) => bare(file) === path) ?? alike[0];
  }
}
