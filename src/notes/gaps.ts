import { entryOf, tally } from "../../base/maps.js";
import { sentencesOf } from "./claims.js";
import { type IndexedFolder, rounded } from "./indexed-folder.js";
import { foldName } from "./names.js";
import type { Note } from "./note.js";
import { wordsOf } from "./questions.js";

export interface Gaps {
  unlinked: string[];
  /** Folders with few notes, those of their subfolders included. */
  thinFolders: { folder: string; notes: number }[];
  /** Names that links ask for and no note has, the most wanted first. */
  wanted: { name: string; links: number }[];
}

export interface BridgeCandidate {
  from: string;
  to: string;
  similarity: number;
  sharedWords: string[];
}

const THIN_BELOW = 3;
const SHARED_WORDS = 5;
const BRIDGES_PER_NOTE = 3;

export function findGaps({ notes, graph }: IndexedFolder): Gaps {
  const foldersOf = ({ path }: Note) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
  const sizes = tally(notes.flatMap(foldersOf));
  const wanted = new Map<string, Gaps["wanted"][number]>();
  for (const { target } of graph.deadLinks)
    entryOf(wanted, foldName(target), () => ({ name: target, links: 0 })).links++;
  return {
    unlinked: notes.filter((note) => graph.isOrphan(note)).map((note) => note.path),
    thinFolders: [...sizes].filter(([, size]) => size < THIN_BELOW).map(([folder, size]) => ({ folder, notes: size })),
    wanted: [...wanted.values()].sort((a, b) => b.links - a.links),
  };
}

function sharedWords({ index }: IndexedFolder, from: Note, to: Note): string[] {
  const shared = new Map<string, string>();
  for (const { text } of [{ text: from.title }, ...sentencesOf(from)]) {
    for (const { word, terms } of wordsOf(text)) {
      const [term = ""] = terms;
      if (to.terms.has(term) && !shared.has(term)) shared.set(term, word);
    }
  }
  const rarestFirst = [...shared].sort(([a], [b]) => index.rarity(b) - index.rarity(a));
  return rarestFirst.slice(0, SHARED_WORDS).map(([, word]) => word);
}

/** Pairs of notes that are alike, in different folders and not linked: those of one note, or the best of all. */
export function bridgeCandidates(indexed: IndexedFolder, start: Note | undefined, limit: number): BridgeCandidate[] {
  const { notes, graph, index } = indexed;
  const pairs = new Map<string, { from: Note; to: Note; score: number }>();
  for (const from of start ? [start] : notes) {
    const isApart = (other: Note) => other.folder !== from.folder && !graph.areLinked(from, other);
    for (const { note: to, score } of index.similar(from, start ? limit : BRIDGES_PER_NOTE, isApart)) {
      if (!pairs.has(`${to.path}\0${from.path}`)) pairs.set(`${from.path}\0${to.path}`, { from, to, score });
    }
  }
  const best = [...pairs.values()].sort((a, b) => b.score - a.score).slice(0, limit);
  return best.map(({ from, to, score }) => ({
    from: from.path,
    to: to.path,
    similarity: rounded(score),
    sharedWords: sharedWords(indexed, from, to),
  }));
}
