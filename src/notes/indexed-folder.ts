import { badInput } from "../../base/error.js";
import type { Folder, Scan } from "./folder.js";
import { Graph } from "./graph.js";
import { Names } from "./names.js";
import type { Note } from "./note.js";
import { TermIndex } from "./term-index.js";

export const rounded = (value: number) => Number(value.toFixed(3));

/** The folder at one moment, with its links resolved and its terms indexed. */
export class IndexedFolder {
  readonly notes: Note[];
  readonly names: Names;
  readonly graph: Graph;
  readonly index: TermIndex;
  readonly #byPath: Map<string, Note>;

  constructor(
    readonly folder: Folder,
    readonly scan: Scan,
  ) {
    this.notes = scan.notes;
    this.#byPath = new Map(scan.notes.map((note) => [note.path, note]));
    this.names = new Names(scan);
    this.graph = new Graph(this.#byPath, this.names);
    this.index = new TermIndex(scan.notes);
  }

  /** Finds a note as a link would. A caller's name never reaches the file system. */
  named(name: string): Note {
    const path = this.names.resolve(name.trim().replace(/^\[\[(.*)\]\]$/, "$1")) ?? name;
    const note = this.#byPath.get(path);
    if (note) return note;
    const skipped = this.scan.skipped.find((file) => file.path === path);
    throw badInput(
      skipped
        ? `${JSON.stringify(path)} was skipped: ${skipped.reason}.`
        : `No note is named ${JSON.stringify(name)}. Give its name, an alias or its path within the folder.`,
      "note_not_found",
    );
  }
}
