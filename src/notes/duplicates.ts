import { Groups } from "../../base/groups.js";
import { Postings } from "./postings.js";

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
/** And when many long ones share a few phrases. */
const COMPARISONS = 64;
const COUNTERS = 2 ** 22;

/** FNV-1a. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/** The sorted hashes of each two neighbouring terms, each once. `terms` are their own hashes. */
export function shinglesOf(terms: number[]): Uint32Array {
  const hashes = new Uint32Array(terms);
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
function prefixesOf(notes: Shingled[]): Uint32Array[] {
  const counts = new Uint32Array(COUNTERS);
  const countOf = (shingle: number) => counts[shingle % COUNTERS] ?? 0;
  for (const note of notes) for (const shingle of note.shingles) counts[shingle % COUNTERS] = countOf(shingle) + 1;
  return notes.map(({ shingles }) => {
    const size = shingles.length;
    if (size < MIN_SHINGLES) return new Uint32Array();
    // Each is packed under its count, so that a plain numeric sort ranks them.
    const rarestFirst = new Float64Array(shingles).map((shingle) => countOf(shingle) * 2 ** 32 + shingle).sort();
    const prefix = rarestFirst.subarray(0, size - Math.ceil(THRESHOLD * size) + 1);
    return new Uint32Array(prefix.map((ranked) => ranked % 2 ** 32)).filter((shingle) => countOf(shingle) > 1);
  });
}

/** The earlier notes that share some of a note's prefix. Of very many, those that share most. */
function candidatesOf(number: number, prefix: Uint32Array, postings: Postings): number[] {
  const shared = new Map<number, number>();
  for (const shingle of prefix) {
    const span = postings.spanOf(shingle);
    const own = postings.placeOf(number, span) ?? 0;
    for (let place = Math.max(span.start, own - HOLDERS_KEPT); place < own; place++) {
      const other = postings.lists[place] ?? 0;
      shared.set(other, (shared.get(other) ?? 0) + 1);
    }
  }
  const best = shared.size > COMPARISONS ? [...shared].sort((a, b) => b[1] - a[1]).slice(0, COMPARISONS) : shared;
  return Array.from(best, ([other]) => other);
}

export function findDuplicates(notes: Shingled[]): Duplicates[] {
  const prefixes = prefixesOf(notes);
  const postings = new Postings(prefixes);
  const groups = new Groups<Shingled>();
  const weakestMatch = new Map<Shingled, number>();
  for (const [number, prefix] of prefixes.entries()) {
    const note = notes[number] as Shingled;
    for (const candidate of candidatesOf(number, prefix, postings)) {
      const other = notes[candidate] as Shingled;
      if (groups.together(note, other)) continue;
      const [own, others] = [note.shingles, other.shingles];
      // The smaller could not reach the threshold even if it lay wholly in the larger.
      if (Math.min(own.length, others.length) / Math.max(own.length, others.length) < THRESHOLD) continue;
      const similarity = jaccard(own, others);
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
