// Whether two texts contradict each other, as far as words alone can tell.
import { fold, termsOf } from "../../search/terms.js";
import type { RecordContent } from "../model.js";

const NUMBER = /(?<![\p{L}\d])-?\d+(?:[.,:/-]\d+)*|(?<=\p{L})\d+(?:[.,]\d+)*/gu;
const NEGATION =
  /\b(?:not|no longer|no|never|cannot|nicht|keine?|pas|jamais|nunca|não)\b|\b(?:ca|wo)?n't\b|n't\b|(?<!\p{L})(?:не|нет)(?!\p{L})|不|没有?/gu;
/** Past this share of common words, texts are similar even if each has a word that the other lacks. */
const NEARLY_EQUAL = 0.8;
const SIMILAR = 0.5;

export type Clash = "number" | "negation";

/** Keys settle their own values, and two people may differ. */
export const mayConflict = (left: RecordContent, right: RecordContent) =>
  left.scope === right.scope &&
  (left.key === undefined || right.key === undefined) &&
  (left.subject === right.subject || left.subject === undefined || right.subject === undefined);

export function wordingOf(text: string) {
  const folded = fold(text).replaceAll("’", "'");
  const affirmed = folded.replace(NEGATION, " ").replace(/\b(?:do|does|did|any ?more)\b/g, " ");
  const terms = termsOf(affirmed.replace(NUMBER, " "));
  return {
    words: new Set(terms.flatMap(({ role, text: stem }) => (role === "word" ? stem : []))),
    // 1,000 and 1000 are one number, and so are 2.50 and 2.5.
    numbers: (folded.match(NUMBER) ?? []).map((number) =>
      number.replace(/,(?=\d{3}\b)/g, "").replace(/^(\d+)(?:\.0+|(\.\d*[1-9])0+)$/, "$1$2"),
    ),
    negated: folded.search(NEGATION) >= 0,
  };
}

/** A text, taken apart once so that it can be compared many times. */
export type Wording = ReturnType<typeof wordingOf>;

/** "The Berlin office has 5 desks" is not like "The Paris office has 7 desks": each has a word of its own. */
export function areSimilar(commonWords: number, leftWords: number, rightWords: number, slack = 0): boolean {
  const overlap = commonWords / (leftWords + rightWords - commonWords) + slack;
  return overlap >= NEARLY_EQUAL || (overlap > SIMILAR && commonWords === Math.min(leftWords, rightWords));
}

export function clashBetween(left: Wording, right: Wording): Clash | undefined {
  if (left.numbers.length !== right.numbers.length) return undefined;
  const common = [...left.words].filter((word) => right.words.has(word)).length;
  if (!areSimilar(common, left.words.size, right.words.size)) return undefined;
  const differing = left.numbers.filter((number, position) => number !== right.numbers[position]).length;
  // "It is not 5" and "it is 7" can both be true.
  if (left.negated !== right.negated) return differing === 0 ? "negation" : undefined;
  return differing === 1 && !left.negated ? "number" : undefined;
}
