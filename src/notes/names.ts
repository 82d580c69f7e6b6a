import { posix } from "node:path";
import { MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import { normalize } from "../../base/normalize.js";
import { countMatches } from "../../base/text.js";
import { termKey } from "../search/terms.js";
import type { Scan } from "./folder.js";
import { Postings } from "./postings.js";

/** One spelling for every letter case and Unicode form. Accents stay: `resume` and `résumé` are two notes. */
export const foldName = (name: string) => normalize(normalize(name).toUpperCase().toLowerCase());

const bare = (path: string) => path.replace(MARKDOWN_EXTENSION, "");
const keyOf = (path: string) => foldName(bare(path));

/** A file is found by a hash of its folded path, of each ending of that, and of its path as it is spelt. */
const BY = { path: 0, ending: 1, spelling: 2 };

function hashesOf(path: string): number[] {
  const key = keyOf(path);
  const endings = Array.from(key.matchAll(/\//g), ({ index }) => termKey(key.slice(index + 1), BY.ending));
  return [termKey(key, BY.path), termKey(bare(path), BY.spelling)].concat(endings);
}

/** Finds the file that a link names. */
export class Names {
  readonly #files: Scan["files"];
  /** Nearest the root first, since of the files that end alike that one wins. */
  readonly #paths: string[];
  readonly #postings: Postings;
  readonly #byAlias = new Map<string, string>();

  constructor({ files, notes }: Scan) {
    this.#files = files;
    const byDepth = Array.from(files.keys(), (path) => ({ path, depth: countMatches(path, /\//g) }));
    this.#paths = byDepth.sort((a, b) => a.depth - b.depth).map(({ path }) => path);
    this.#postings = new Postings(this.#paths.map(hashesOf));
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
        this.#endingIn(keyOf(name)) ??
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
    if (this.#files.has(path)) return path;
    const key = keyOf(path);
    const isAlike = (file: string) => keyOf(file) === key;
    const isSpeltSo = (file: string) => bare(file) === path && isAlike(file);
    return this.#first(termKey(path, BY.spelling), isSpeltSo) ?? this.#first(termKey(key, BY.path), isAlike);
  }

  #endingIn(ending: string): string | undefined {
    return this.#first(termKey(ending, BY.ending), (file) => keyOf(file).endsWith(`/${ending}`));
  }

  #first(hash: number, fits: (file: string) => boolean): string | undefined {
    const { start, end } = this.#postings.spanOf(hash);
    for (let place = start; place < end; place++) {
      const file = this.#paths[this.#postings.lists[place] ?? 0] ?? "";
      if (fits(file)) return file;
    }
    return undefined;
  }
}
