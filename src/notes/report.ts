import { type Duplicates, findDuplicates } from "./duplicates.js";
import type { Skipped } from "./folder.js";
import type { DeadHeading, DeadLink } from "./graph.js";
import { type IndexedFolder, rounded } from "./indexed-folder.js";
import type { Note } from "./note.js";

export interface StaleNote {
  path: string;
  date: string;
  ageDays: number;
  datedBy: "front_matter" | "file_time";
}

export interface MaintenanceReport {
  notes: number;
  deadLinks: DeadLink[];
  /** Links whose note exists but has no such heading. */
  deadHeadings: DeadHeading[];
  orphans: { path: string; suggestions: { path: string; similarity: number }[] }[];
  stale: StaleNote[];
  duplicates: Duplicates[];
  /** The share of notes in the largest group that links hold together, from 0 to 1. */
  connectedShare: number;
  skipped: Skipped[];
  warnings: { path: string; warning: string }[];
}

export const SUGGESTIONS = 3;
const DAY = 86_400_000;

function ageOf({ path, date, modifiedAt }: Note, now: number): StaleNote {
  const time = date ? Date.parse(date) : modifiedAt;
  return {
    path,
    date: new Date(time).toISOString().slice(0, 10),
    ageDays: Math.floor((now - time) / DAY),
    datedBy: date ? "front_matter" : "file_time",
  };
}

export const warningsOf = ({ notes, graph }: IndexedFolder) => [
  ...notes.flatMap(({ path, warning }) => (warning ? [{ path, warning }] : [])),
  ...Array.from(graph.unlisted, ([{ path }, count]) => ({
    path,
    warning: `${count} of its dead links and missing headings are not listed, because the folder has too many`,
  })),
];

export function maintenanceReport(indexed: IndexedFolder, now: number, staleDays: number): MaintenanceReport {
  const { notes, graph, index, scan } = indexed;
  const suggestionsFor = (orphan: Note) =>
    index.similar(orphan, SUGGESTIONS).map(({ note, score }) => ({ path: note.path, similarity: rounded(score) }));
  return {
    notes: notes.length,
    deadLinks: graph.deadLinks,
    deadHeadings: graph.deadHeadings,
    orphans: notes
      .filter((note) => graph.isOrphan(note))
      .map((note) => ({ path: note.path, suggestions: suggestionsFor(note) })),
    stale: notes
      .map((note) => ageOf(note, now))
      .filter(({ ageDays }) => ageDays > staleDays)
      .sort((a, b) => b.ageDays - a.ageDays),
    duplicates: findDuplicates(notes),
    connectedShare: notes.length > 0 ? Math.max(graph.largestComponent(), 1) / notes.length : 0,
    skipped: scan.skipped,
    warnings: warningsOf(indexed),
  };
}
