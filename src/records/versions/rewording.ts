// Finding and replacing a value inside a sentence, as whole words.
import escapeStringRegexp from "escape-string-regexp";

export interface ValueChange {
  from: string;
  to: string;
}

/** Scripts that are written without spaces have no word boundary to respect. */
const WORD_CHARACTER = String.raw`[[\p{L}\p{N}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]]`;
const IS_WORD_CHARACTER = new RegExp(`^${WORD_CHARACTER}$`, "v");

/** Matches `5` in "5 nodes", and not in "50", "1.5" or "5.2". */
function wholePhrase(phrase: string): string {
  const characters = [...phrase];
  const before = IS_WORD_CHARACTER.test(characters[0] ?? "") ? String.raw`(?<!${WORD_CHARACTER}|\d[.,](?=\d))` : "";
  const after = IS_WORD_CHARACTER.test(characters.at(-1) ?? "") ? String.raw`(?!${WORD_CHARACTER}|(?<=\d)[.,]\d)` : "";
  return `${before}${escapeStringRegexp(phrase)}${after}`;
}

export const phrasePattern = (phrase: string) => new RegExp(wholePhrase(phrase), "iv");

/** Replaces all in one pass, so that one change's new value is never taken for another's old one. */
export function replacePhrases(text: string, changes: ValueChange[]): string {
  if (changes.length === 0) return text;
  const longestFirst = changes.toSorted((left, right) => right.from.length - left.from.length);
  const pattern = new RegExp(longestFirst.map(({ from }) => `(${wholePhrase(from)})`).join("|"), "giv");
  return text.replace(
    pattern,
    (match, ...groups) => longestFirst.find((_, group) => groups[group] !== undefined)?.to ?? match,
  );
}

const MAX_PHRASE_LENGTH = 200;

/** The words in which two texts differ, if one short phrase took the place of another. */
export function changedPhrase(before: string, after: string): ValueChange | undefined {
  const pieces = (text: string) => text.match(/[\p{L}\p{N}]+(?:[-_.,:/@][\p{L}\p{N}]+)*|./gsu) ?? [];
  const [old, current] = [pieces(before.replace(/[.!\s]$/, "")), pieces(after.replace(/[.!\s]$/, ""))];
  const shortest = Math.min(old.length, current.length);
  let [start, end] = [0, 0];
  while (start < shortest && old[start] === current[start]) start++;
  while (start + end < shortest && old.at(-1 - end) === current.at(-1 - end)) end++;
  const middle = (words: string[]) =>
    words
      .slice(start, words.length - end)
      .join("")
      .trim();
  const change = { from: middle(old), to: middle(current) };
  return change.from && change.to && change.from.length <= MAX_PHRASE_LENGTH ? change : undefined;
}
