// The files of one check. Each is judged by itself, and then held against those before it: docs/verifying.md, "Several files".
import { equalBytes } from "@noble/ciphers/utils.js";
import type { Dated } from "../core/dates.js";
import { LIMITS } from "../core/limits.js";
import type { TreeHead } from "../core/merkle.js";
import { type Claims, type Problem, unchecked } from "../core/problem.js";
import { fork, type SignedHead } from "./consistency.js";
import type { FileFacts } from "./facts.js";
import type { AnchoredLog } from "./log.js";
import { Column, PackedList } from "./packed.js";
import type { Timestamps } from "./timestamps.js";

/** Checks one file, against the anchored log if there is one. It may also just throw a Problem. */
export type FileCheck = (log: AnchoredLog | undefined) => FileFindings;

/** Nothing is read before `open`, so that one file at a time is in memory. */
export interface NamedCheck {
  name: string;
  open(): Promise<FileCheck>;
}

/** `drawn` has the `seq` of each record, in the order of the draw. */
export interface SampleFacts {
  size: number;
  population: number;
  drawn: number[];
}

/** What a file proves to lie under its checkpoint: earlier states of the log, and leaf hashes by position. */
export interface UnderCheckpoint {
  heads: TreeHead[];
  leaves(): Iterable<[seq: number, leaf: Uint8Array]>;
}

export interface FileFindings extends Claims {
  problems?: Problem[];
  /** The first entry of each day that the file shows. */
  days?: Dated[];
  under?: UnderCheckpoint;
  timestamps?: Timestamps;
  /** It has been judged under a key that the run's own succeeds. */
  isOfFormerKey?: boolean;
  facts: FileFacts;
}

interface SignedFile {
  name: string;
  checkpoint: SignedHead;
}

/** One log has one root at each size, and one leaf at each position. Files that tell of two are a fork. */
export class OneHistory {
  /** The first that was found. It convicts the key, so no file passes beside it. */
  fork: Problem | undefined;
  readonly #files: SignedFile[] = [];
  readonly #roots = new Map<number, { root: Uint8Array; file: SignedFile }>();
  /** For each position, its place in `#leaves` and `#shownBy`. */
  readonly #places = new Map<number, number>();
  readonly #leaves = new PackedList(32);
  readonly #shownBy = new Column();

  /** The first `replayed` leaves are not kept, since each file has been held against the anchors' own. */
  constructor(readonly replayed: number) {}

  add(file: SignedFile, under?: UnderCheckpoint): void {
    if (this.fork) return;
    this.#files.push(file);
    const heads = [file.checkpoint, ...(under?.heads ?? [])];
    const rival = this.#rivalByRoot(file, heads) ?? this.#rivalByLeaf(under?.leaves() ?? []);
    this.fork = rival && fork(rival.checkpoint, file.checkpoint).at(`${rival.name} and ${file.name}`);
  }

  #rivalByRoot(file: SignedFile, heads: TreeHead[]): SignedFile | undefined {
    for (const { size, root } of heads) {
      const known = this.#roots.get(size);
      // A copy, since the root may lie in a page of its file's hashes.
      if (!known) this.#roots.set(size, { root: root.slice(), file });
      else if (!equalBytes(known.root, root)) return known.file;
    }
    return undefined;
  }

  #rivalByLeaf(leaves: Iterable<[number, Uint8Array]>): SignedFile | undefined {
    for (const [seq, leaf] of leaves) {
      if (seq < this.replayed) continue;
      const place = this.#places.get(seq);
      if (place === undefined) this.#keep(seq, leaf);
      else if (!equalBytes(this.#leaves.at(place), leaf)) return this.#files[this.#shownBy.at(place)];
    }
    return undefined;
  }

  #keep(seq: number, leaf: Uint8Array): void {
    const place = this.#leaves.length;
    if (place === LIMITS.entries) throw unchecked("too_large", `The files show more than ${LIMITS.entries} entries.`);
    this.#places.set(seq, place);
    this.#leaves.push(leaf);
    this.#shownBy.set(place, this.#files.length - 1);
  }
}
