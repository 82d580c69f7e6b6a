import { posix } from "node:path";
import { Groups } from "../../base/groups.js";
import { MARKDOWN_EXTENSION } from "../../base/markdown-files.js";
import { termKey } from "../search/terms.js";
import type { NoteLink } from "./markdown.js";
import { foldName, type Names } from "./names.js";
import type { Note } from "./note.js";
import { Postings } from "./postings.js";

export interface DeadLink {
  path: string;
  line: number;
  target: string;
}

export interface DeadHeading extends DeadLink {
  heading: string;
}

/** `#Next steps?` and `#next-steps` name the same heading. */
const anchorOf = (heading: string) => termKey(foldName(heading).replace(/[^\p{L}\p{N}]/gu, ""));

/** The room for dead links and missing headings in a report, and what each takes beside its names. */
const LISTED_CHARS = { all: 2 ** 24, each: 64 };

/** An ordinary Markdown link may lead to a web route, a folder or a file outside, none of which can be judged here. */
function mustResolve({ syntax, target }: NoteLink, from: Note): boolean {
  return syntax === "wiki" || (MARKDOWN_EXTENSION.test(target) && !posix.join(from.folder, target).startsWith("../"));
}

/** Which notes are linked, in either direction. */
export class Graph {
  readonly deadLinks: DeadLink[] = [];
  readonly deadHeadings: DeadHeading[] = [];
  /** How many more of those a note has, for which there was no room. */
  readonly unlisted = new Map<Note, number>();
  /** The number of links from one note to another. */
  links = 0;
  #room = LISTED_CHARS.all;
  /** For each note, the numbers of those that it links to. */
  readonly #targets: Postings;
  readonly #linked = new Set<Note>();
  readonly #linkedByAuthor = new Set<Note>();
  readonly #components = new Groups<Note>();

  constructor(byPath: Map<string, Note>, names: Names) {
    const notes = [...byPath.values()];
    let anchors: Postings | undefined;
    const hasHeading = (note: Note, heading: string) => {
      anchors ??= new Postings(notes.map((each) => each.readOutline().headings.map(anchorOf)));
      return anchors.holds(note.number, anchorOf(heading));
    };
    const targetsOf = (note: Note) => {
      const targets = new Set<number>();
      for (const link of note.readOutline().links) {
        const { target, line, heading } = link;
        const path = target === "" ? note.path : names.resolve(target, note.folder);
        if (path === undefined && mustResolve(link, note) && this.#hasRoom(note, target)) {
          this.deadLinks.push({ path: note.path, line, target });
        }
        const other = path === undefined ? undefined : byPath.get(path);
        if (!other) continue;
        const lacksHeading = heading && !heading.startsWith("^") && !hasHeading(other, heading);
        if (lacksHeading && this.#hasRoom(note, other.path + heading)) {
          this.deadHeadings.push({ path: note.path, line, target: other.path, heading });
        }
        if (other === note) continue;
        targets.add(other.number);
        this.#connect(note, other, link);
      }
      return [...targets];
    };
    this.#targets = new Postings(notes.map(targetsOf));
  }

  areLinked(a: Note, b: Note): boolean {
    return this.#targets.holds(a.number, b.number) || this.#targets.holds(b.number, a.number);
  }

  isOrphan(note: Note): boolean {
    return !this.#linked.has(note);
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
    this.#linked.add(from).add(to);
    if (!link.generated) this.#linkedByAuthor.add(from).add(to);
    this.#components.join(from, to);
  }

  #hasRoom(note: Note, names: string): boolean {
    this.#room -= LISTED_CHARS.each + note.path.length + names.length;
    if (this.#room < 0) this.unlisted.set(note, (this.unlisted.get(note) ?? 0) + 1);
    return this.#room >= 0;
  }
}
