import { posix } from "node:path";
import { Groups } from "../../base/groups.js";
import { entryOf } from "../../base/maps.js";
import { MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import type { NoteLink } from "./markdown.js";
import { foldName, type Names } from "./names.js";
import type { Note } from "./note.js";

export interface DeadLink {
  path: string;
  line: number;
  target: string;
}

export interface DeadHeading extends DeadLink {
  heading: string;
}

/** `#Next steps?` and `#next-steps` name the same heading. */
const anchorOf = (heading: string) => foldName(heading).replace(/[^\p{L}\p{N}]/gu, "");

/** An ordinary Markdown link may lead to a web route, a folder or a file outside, none of which can be judged here. */
function mustResolve({ syntax, target }: NoteLink, from: Note): boolean {
  return syntax === "wiki" || (MARKDOWN_EXTENSION.test(target) && !posix.join(from.folder, target).startsWith("../"));
}

/** Which notes are linked, in either direction. */
export class Graph {
  readonly deadLinks: DeadLink[] = [];
  readonly deadHeadings: DeadHeading[] = [];
  /** The number of links from one note to another. */
  links = 0;
  readonly #neighbours = new Map<Note, Set<Note>>();
  readonly #linkedByAuthor = new Set<Note>();
  readonly #components = new Groups<Note>();
  readonly #anchors = new Map<Note, Set<string>>();

  constructor(byPath: Map<string, Note>, names: Names) {
    for (const note of byPath.values()) {
      for (const link of note.links) {
        const { target, line, heading } = link;
        const path = target === "" ? note.path : names.resolve(target, note.folder);
        if (path === undefined && mustResolve(link, note)) this.deadLinks.push({ path: note.path, line, target });
        const other = path === undefined ? undefined : byPath.get(path);
        if (!other) continue;
        if (heading && !heading.startsWith("^") && !this.#hasHeading(other, heading)) {
          this.deadHeadings.push({ path: note.path, line, target: other.path, heading });
        }
        if (other !== note) this.#connect(note, other, link);
      }
    }
  }

  areLinked(a: Note, b: Note): boolean {
    return this.#neighbours.get(a)?.has(b) ?? false;
  }

  isOrphan(note: Note): boolean {
    return !this.#neighbours.has(note);
  }

  /** Whether it would be an orphan but for the blocks that `applyLinks` wrote. */
  isOrphanAsWritten(note: Note): boolean {
    return !this.#linkedByAuthor.has(note);
  }

  /** The size of the largest group of notes that links hold together; 0 if there is no link. */
  largestComponent(): number {
    return this.#components.all()[0]?.length ?? 0;
  }

  #connect(from: Note, to: Note, link: NoteLink): void {
    this.links++;
    entryOf(this.#neighbours, from, () => new Set()).add(to);
    entryOf(this.#neighbours, to, () => new Set()).add(from);
    if (!link.generated) this.#linkedByAuthor.add(from).add(to);
    this.#components.join(from, to);
  }

  #hasHeading(note: Note, heading: string): boolean {
    return entryOf(this.#anchors, note, () => new Set(note.headings.map(anchorOf))).has(anchorOf(heading));
  }
}
