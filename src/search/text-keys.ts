// The keys of `termsOf`, for indexing in bulk. Plain words, which are most of any text, are found with no string made.
import { clearTermCache, isAscii, termKey, termsOf } from "./terms.js";

const SLOT_BITS = 17;
/** Six letters of five bits fill one half of a spelling. */
const HALF = 6;
const MAX_NAME_TERMS = 4;
const MAX_KNOWN_NAMES = 10_000;
const SPACE = 32;
const ENDS_A_WORD = new Uint8Array(128);
for (const mark of `.,;:!?)"`) ENDS_A_WORD[mark.charCodeAt(0)] = 1;

/** Each slot is two halves of a word's exact spelling, then its key, which is negated for a stop word. */
const spellings = new Int32Array(4 * 2 ** SLOT_BITS);
const knownKeys = new Float64Array(spellings.buffer);
const knownNames = new Map<string, number[]>();

/** Drops all that was kept to save work, so that a forgotten record's words do not linger in memory. */
export function clearKnownWords(): void {
  spellings.fill(0);
  knownNames.clear();
  clearTermCache();
}

/**
 * A lookup term that holds no name. Anyone can find a text with a given hash, so only a flag, whose key is negative as no
 * text's is, can rule a record out.
 */
export const flag = (name: string) => `!${name}`;

// The second argument keeps these apart from the keys of words.
export const lookupKey = (term: string) => (term[0] === "!" ? -termKey(term, 1) : termKey(term, 1));
export const nameKey = (term: string) => termKey(term, 2);

/** The document has a name whose words are not among its keys. */
export const LONG_NAME = flag("long name");

export function nameKeys(name: string): number[] {
  let keys = knownNames.get(name);
  if (!keys) {
    const terms = termsOf(name);
    // A longer one is a URL or a title, whose words name nobody.
    keys = terms.length <= MAX_NAME_TERMS ? terms.map(({ text }) => nameKey(text)) : [lookupKey(LONG_NAME)];
    if (knownNames.size >= MAX_KNOWN_NAMES) knownNames.clear();
    // A copy, because a slice of a string keeps the whole of it alive.
    knownNames.set(Buffer.from(name).toString(), keys);
  }
  return keys;
}

function pushTerms(text: string, keys: number[]): number {
  let words = 0;
  for (const { key, role } of termsOf(text)) {
    keys.push(key);
    if (role === "word") words++;
  }
  return words;
}

/** Pushes the key of each term of a text, and returns how many of them are words. */
export function pushKeys(text: string, keys: number[]): number {
  if (!isAscii(text)) return pushTerms(text, keys);
  let words = 0;
  // No term spans a space, so each stretch between two is taken by itself.
  for (let start = 0, at = 0; start < text.length; start = ++at) {
    let [first, second] = [0, 0];
    for (; at < text.length; at++) {
      const letter = (text.charCodeAt(at) | 32) - 96;
      if (letter < 1 || letter > 26) break;
      if (at - start < HALF) first = (first << 5) | letter;
      else second = (second << 5) | letter;
    }
    const end = at;
    while (at < text.length && ENDS_A_WORD[text.charCodeAt(at)]) at++;
    if (end === start || end - start > 2 * HALF || (at < text.length && text.charCodeAt(at) !== SPACE)) {
      while (at < text.length && text.charCodeAt(at) !== SPACE) at++;
      if (at > start) words += pushTerms(text.slice(start, at), keys);
      continue;
    }
    const slot = Math.imul(first ^ Math.imul(second, 0x85ebca77), 0x9e3779b1) >>> (32 - SLOT_BITS);
    if (spellings[4 * slot] !== first || spellings[4 * slot + 1] !== second) {
      for (const { key, role } of termsOf(text.slice(start, end)))
        knownKeys[2 * slot + 1] = role === "word" ? key : -key;
      spellings[4 * slot] = first;
      spellings[4 * slot + 1] = second;
    }
    const key = knownKeys[2 * slot + 1] as number;
    keys.push(Math.abs(key));
    if (key > 0) words++;
  }
  return words;
}
