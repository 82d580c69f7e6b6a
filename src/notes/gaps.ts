import { entryOf } from "../../base/maps.js";
import { sentencesOf } from "./claims.js";
import { type IndexedFolder, rounded } from "./indexed-folder.js";
import { foldName } from "./names.js";
import type { Note } from "./note.js";
import { wordsOf } from "./questions.js";
import type { Match } from "./term-index.js";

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
  const sizes = new Map<string, number>();
  for (const note of notes) for (const folder of foldersOf(note)) sizes.set(folder, (sizes.get(folder) ?? 0) + 1);
  const wanted = new Map<string, Gaps["wanted"][number]>();
  for (const { target } of graph.deadLinks)
    entryOf(wanted, foldName(target), () => ({ name: target, links: 0 })).links++;
  return {
    unlinked: notes.filter((note) => graph.isOrphan(note)).map((note) => note.path),
    thinFolders: [...sizes].filter(([, size]) => size < THIN_BELOW).map(([folder, size]) => ({ folder, notes: size })),
    wanted: [...wanted.values()].sort((a, b) => b.links - a.links),
  };
}

/** A note's terms, rarest first, each with the word that first gave it. */
function rarestWords({ index, folder }: IndexedFolder, note: Note): [term: string, word: string][] {
  const words = new Map<string, string>();
  const read = (text: string) => {
    for (const { word, terms } of wordsOf(text)) {
      const [term = ""] = terms;
      if (!words.has(term)) words.set(term, word);
    }
  };
  read(note.title);
  for (const { text } of sentencesOf(folder.passagesOf(note))) read(text);
  const rated = Array.from(words, (entry) => ({ entry, rarity: index.rarity(entry[0]) }));
  return rated.sort((a, b) => b.rarity - a.rarity).map(({ entry }) => entry);
}

/** Pairs of notes that are alike, in different folders and not linked: those of one note, or the best of all. */
export function bridgeCandidates(indexed: IndexedFolder, start: Note | undefined, limit: number): BridgeCandidate[] {
  const { notes, graph, index } = indexed;
  const matchesOf = new Map<Note, Match[]>();
  for (const from of start ? [start] : notes) {
    const isApart = (other: Note) => other.folder !== from.folder && !graph.areLinked(from, other);
    const isNew = ({ note: to }: Match) => !matchesOf.get(to)?.some(({ note }) => note === from);
    matchesOf.set(from, index.similar(from, start ? limit : BRIDGES_PER_NOTE, isApart).filter(isNew));
  }
  const pairs = [...matchesOf].flatMap(([from, matches]) =>
    matches.map(({ note: to, score }) => ({ from, to, score })),
  );
  const best = pairs.sort((a, b) => b.score - a.score).slice(0, limit);
  const wordsOfStart = start && rarestWords(indexed, start);
  return best.map(({ from, to, score }) => {
    const shared = (wordsOfStart ?? rarestWords(indexed, from)).filter(([term]) => index.has(to, term));
    const sharedWords = shared.slice(0, SHARED_WORDS).map(([, word]) => word);
    return { from: from.path, to: to.path, similarity: rounded(score), sharedWords };
  });
}
