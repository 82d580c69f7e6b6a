import { badInput } from "../../base/error.js";
import { refuseUnknown } from "../../base/parse.js";
import { type AppliedLinks, applyLinks } from "./apply-links.js";
import { type Claim, claimsOf } from "./claims.js";
import { Folder, type Skipped } from "./folder.js";
import { type BridgeCandidate, bridgeCandidates, findGaps, type Gaps } from "./gaps.js";
import { IDEA_METHODS, type IdeaMethod } from "./idea-methods.js";
import { IndexedFolder } from "./indexed-folder.js";
import { type Coverage, coverageGap, type RelevantNote, relevantNotes } from "./questions.js";
import { type MaintenanceReport, maintenanceReport, warningsOf } from "./report.js";

export type { AppliedLinks, BridgeCandidate, Claim, Coverage, Gaps, IdeaMethod, MaintenanceReport, RelevantNote };

export interface NotesOptions {
  clock?: () => Date | number;
}

export interface IndexStatus {
  root: string;
  notes: number;
  folders: number;
  links: number;
  skipped: Skipped[];
  warnings: MaintenanceReport["warnings"];
}

const MAX_QUERY_LENGTH = 20_000;

function wholeNumber(name: string, value: number, least: number): number {
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw badInput(`${name} must be a whole number of at least ${least}.`);
}

function query(text: string): string {
  if (typeof text === "string" && text.length <= MAX_QUERY_LENGTH) return text;
  throw badInput(`A query is text of at most ${MAX_QUERY_LENGTH} characters.`);
}

/** Every call sees the folder as it is then. Only `applyLinks` writes, and only when told to. */
class Notes {
  readonly #folder: Folder;
  readonly #clock: () => Date | number;
  #indexed?: IndexedFolder;

  constructor(path: string, options: NotesOptions) {
    refuseUnknown(options, ["clock"]);
    this.#folder = new Folder(path);
    this.#clock = options.clock ?? Date.now;
  }

  async indexStatus(): Promise<IndexStatus> {
    const indexed = this.#now();
    const { notes, graph, scan } = indexed;
    return {
      root: this.#folder.root,
      notes: notes.length,
      folders: new Set(notes.map((note) => note.folder)).size,
      links: graph.links,
      skipped: scan.skipped,
      warnings: warningsOf(indexed),
    };
  }

  async relevantNotes(text: string, options: { limit?: number } = {}): Promise<RelevantNote[]> {
    refuseUnknown(options, ["limit"]);
    const { limit = 10 } = options;
    return relevantNotes(this.#now(), query(text), wholeNumber("limit", limit, 1));
  }

  async coverageGap(question: string): Promise<Coverage> {
    return coverageGap(this.#now(), query(question));
  }

  async findGaps(): Promise<Gaps> {
    return findGaps(this.#now());
  }

  async bridgeCandidates(options: { note?: string; limit?: number } = {}): Promise<BridgeCandidate[]> {
    refuseUnknown(options, ["note", "limit"]);
    const { note, limit = 10 } = options;
    const indexed = this.#now();
    const start = note === undefined ? undefined : indexed.named(note);
    return bridgeCandidates(indexed, start, wholeNumber("limit", limit, 1));
  }

  async extractClaims(note: string): Promise<{ path: string; claims: Claim[] }> {
    const found = this.#now().named(note);
    return { path: found.path, claims: claimsOf(this.#folder.passagesOf(found)) };
  }

  async ideaMethods(): Promise<readonly IdeaMethod[]> {
    return IDEA_METHODS;
  }

  async maintenanceReport(options: { staleDays?: number } = {}): Promise<MaintenanceReport> {
    refuseUnknown(options, ["staleDays"]);
    const { staleDays = 120 } = options;
    return maintenanceReport(this.#now(), Number(this.#clock()), wholeNumber("The number of days", staleDays, 0));
  }

  /** Gives each orphan, or each of `notes`, one marked block of links to similar notes. */
  async applyLinks(options: { notes?: string[]; dryRun?: boolean } = {}): Promise<AppliedLinks> {
    refuseUnknown(options, ["notes", "dryRun"]);
    const { notes, dryRun } = options;
    const indexed = this.#now();
    const only = notes && [...new Set(notes.map((name) => indexed.named(name)))];
    return applyLinks(indexed, dryRun !== false, only);
  }

  #now(): IndexedFolder {
    const scan = this.#folder.scan();
    // The old one goes first, so that there need be no room for both.
    if (this.#indexed?.scan !== scan) this.#indexed = undefined;
    this.#indexed ??= new IndexedFolder(this.#folder, scan);
    return this.#indexed;
  }
}

export type { Notes };

export async function openNotes(folder: string, options: NotesOptions = {}): Promise<Notes> {
  return new Notes(folder, options);
}
