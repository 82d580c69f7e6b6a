// Which documents have some combination of exact terms. The rarest term leads, and the others are only probed.

import { COUNT_BITS } from "./segment.js";
import { lookupKey } from "./text-keys.js";

/** Only a flag may be lacked: see `flag`. */
export type Selection = string | { all: Selection[] } | { any: Selection[] } | { lacks: string };

/** Leaves out the parts that were not asked for. With none left it selects every document. */
export const allOf = (...parts: (Selection | undefined)[]) => ({ all: parts.filter((part) => part !== undefined) });

/** A segment or the tail. */
export interface Documents {
  size: number;
  postings(key: number): ArrayLike<number>;
  seq(place: number): number;
}

/** Places among some documents, in order. Undefined stands for all of them. */
type Places = number[] | undefined;

/** A selection with its postings at hand. */
interface Found {
  /** No fewer than it selects. */
  most: number;
  among(places: Places): Places;
}

const NOTHING: Found = { most: 0, among: () => [] };

const placeAt = (postings: ArrayLike<number>, index: number) => (postings[index] as number) >> COUNT_BITS;

/** The index of the first posting, from `low` on, that is of this place or a later one. */
function seek(postings: ArrayLike<number>, place: number, low: number): number {
  let high = low;
  for (let step = 1; high < postings.length && placeAt(postings, high) < place; step *= 2) {
    low = high + 1;
    high += step;
  }
  for (high = Math.min(high, postings.length); low < high; ) {
    const middle = (low + high) >>> 1;
    if (placeAt(postings, middle) < place) low = middle + 1;
    else high = middle;
  }
  return low;
}

function placesOf(postings: ArrayLike<number>): number[] {
  const places = [];
  for (let index = 0; index < postings.length; index++) places.push(placeAt(postings, index));
  return places;
}

function everyPlace(size: number): number[] {
  const places = [];
  for (let place = 0; place < size; place++) places.push(place);
  return places;
}

/** The places that have a posting, or those that have none. */
function sifted(places: number[], postings: ArrayLike<number>, wanted: boolean): number[] {
  let index = 0;
  return places.filter((place) => {
    index = seek(postings, place, index);
    return (index < postings.length && placeAt(postings, index) === place) === wanted;
  });
}

function having(postings: ArrayLike<number>): Found {
  if (postings.length === 0) return NOTHING;
  return { most: postings.length, among: (places) => (places ? sifted(places, postings, true) : placesOf(postings)) };
}

function lacking(postings: ArrayLike<number>, size: number): Found {
  return {
    most: size - postings.length,
    among: (places) => (postings.length === 0 ? places : sifted(places ?? everyPlace(size), postings, false)),
  };
}

function intersection(parts: Found[], size: number): Found {
  parts.sort((a, b) => a.most - b.most);
  return { most: parts[0]?.most ?? size, among: (places) => parts.reduce((left, part) => part.among(left), places) };
}

function union(all: Found[], size: number): Found {
  const parts = all.filter(({ most }) => most > 0);
  if (parts.length <= 1) return parts[0] ?? NOTHING;
  return {
    most: parts.reduce((sum, { most }) => sum + most, 0),
    among(places) {
      const isIn = new Uint8Array(size);
      for (const part of parts) for (const place of part.among(places) ?? everyPlace(size)) isIn[place] = 1;
      return (places ?? everyPlace(size)).filter((place) => isIn[place] === 1);
    },
  };
}

/** Hashes each term once, however many segments are then searched. */
function finderOf(selection: Selection): (documents: Documents) => Found {
  if (typeof selection === "string") {
    const key = lookupKey(selection);
    return (documents) => having(documents.postings(key));
  }
  if ("lacks" in selection) {
    const key = lookupKey(selection.lacks);
    return (documents) => lacking(documents.postings(key), documents.size);
  }
  if ("any" in selection) {
    const finders = selection.any.map(finderOf);
    return (documents) =>
      union(
        finders.map((find) => find(documents)),
        documents.size,
      );
  }
  const finders = selection.all.map(finderOf);
  return (documents) => {
    const parts: Found[] = [];
    for (const find of finders) {
      const part = find(documents);
      if (part.most === 0) return NOTHING;
      parts.push(part);
    }
    return intersection(parts, documents.size);
  };
}

/** Gives the places of the selected documents in a segment, in order. */
export function selectorOf(selection: Selection): (documents: Documents) => number[] {
  const find = finderOf(selection);
  return (documents) => {
    const found = find(documents);
    return found.most === 0 ? [] : (found.among(undefined) ?? everyPlace(documents.size));
  };
}
