import { Groups } from "../../base/groups.js";
import { entryOf } from "../../base/maps.js";

export interface Duplicates {
  paths: string[];
  /** The lowest share of word pairs in common among the matches that hold the group together. */
  similarity: number;
}

interface Shingled {
  path: string;
  shingles: Uint32Array;
}

const THRESHOLD = 0.7;
const MIN_SHINGLES = 2;
/** Keeps the work linear when many notes are made of one template. */
const HOLDERS_KEPT = 8;
const COUNTERS = 2 ** 22;

function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/** The sorted hashes of each two neighbouring terms, each once. */
export function shinglesOf(terms: string[]): Uint32Array {
  const hashes = Uint32Array.from(terms.map(fnv1a));
  const pairs = hashes.subarray(1).map((hash, index) => Math.imul(hashes[index] ?? 0, 0x9e3779b1) ^ hash);
  return pairs.sort().filter((pair, index) => pair !== pairs[index - 1]);
}

function jaccard(a: Uint32Array, b: Uint32Array): number {
  let shared = 0;
  let at = 0;
  for (const shingle of a) {
    while ((b[at] ?? Infinity) < shingle) at++;
    if (b[at] === shingle) shared++;
  }
  return shared / (a.length + b.length - shared);
}

/**
 * Prefix filtering: with all shingles in one order, two sets that reach the threshold share one of the first
 * n − ⌈threshold · n⌉ + 1 of each. Rarest first, those few bring up hardly any other note.
 */
export function findDuplicates(notes: Shingled[]): Duplicates[] {
  const counts = new Uint32Array(COUNTERS);
  const countOf = (shingle: number) => counts[shingle % COUNTERS] ?? 0;
  for (const note of notes) for (const shingle of note.shingles) counts[shingle % COUNTERS] = countOf(shingle) + 1;

  const holdersOf = new Map<number, Shingled[]>();
  const groups = new Groups<Shingled>();
  const weakestMatch = new Map<Shingled, number>();
  for (const note of notes) {
    const size = note.shingles.length;
    if (size < MIN_SHINGLES) continue;
    // Each is packed under its count, so that a plain numeric sort ranks them.
    const rarestFirst = new Float64Array(note.shingles).map((shingle) => countOf(shingle) * 2 ** 32 + shingle).sort();
    const candidates = new Set<Shingled>();
    for (const ranked of rarestFirst.subarray(0, size - Math.ceil(THRESHOLD * size) + 1)) {
      const shingle = ranked % 2 ** 32;
      if (countOf(shingle) < 2) continue;
      const holders = entryOf(holdersOf, shingle, () => []);
      for (const holder of holders) candidates.add(holder);
      holders.push(note);
      if (holders.length > HOLDERS_KEPT) holders.shift();
    }
    for (const other of candidates) {
      if (groups.together(note, other)) continue;
      const similarity = jaccard(note.shingles, other.shingles);
      if (similarity < THRESHOLD) continue;
      groups.join(note, other);
      weakestMatch.set(note, Math.min(similarity, weakestMatch.get(note) ?? 1));
    }
  }
  return groups.all().map((group) => ({
    paths: group.map((note) => note.path).sort(),
    similarity: Number(group.reduce((least, note) => Math.min(least, weakestMatch.get(note) ?? 1), 1).toFixed(3)),
  }));
}
