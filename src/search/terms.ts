import { createRequire } from "node:module";
import { stem as stemEnglish } from "porter2";
import type { Stemmer } from "snowball-stemmers";
import { normalize } from "../../base/normalize.js";
import { BASE_FORMS, STOP_WORDS } from "./english.js";

/**
 * A `word` is a stem or a pair of characters; an `identifier` is a whole such as `inv-2041`, whose parts are words too;
 * a `character` is one of a script written without spaces, which may or may not be a word.
 */
export type TermRole = "word" | "identifier" | "character" | "stop";

export interface Term {
  text: string;
  /** What the index holds in place of the text. */
  key: number;
  role: TermRole;
  /** The folded word that the term came from. */
  word: string;
}

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--[${UNSPACED}\p{sc=Hangul}]]`;
const TOKEN = new RegExp(
  String.raw`${LETTER}{1,256}(?:[\-‐_.\/:@+'’]${LETTER}{1,256}){0,15}(?:\+\+|#)?` +
    String.raw`|[[${UNSPACED}]--\p{P}]+|\p{sc=Hangul}+|\p{Extended_Pictographic}`,
  "gv",
);
// The same tokens for plain ASCII, where compiling and running the Unicode classes would be most of the cost.
const ASCII_TOKEN = /[a-z\d]{1,256}(?:[-_./:@+'][a-z\d]{1,256}){0,15}(?:\+\+|#)?/gi;
const NOT_ASCII = /[^\t-~]/;
const UNSPACED_START = new RegExp(`^[${UNSPACED}]`, "u");
const JOINERS = /[-_./:@+'#]+/;
const KOREAN_PARTICLE =
  /(?<=.)(?:에서|에게|한테|께서|으로|부터|까지|처럼|보다|이랑|하고|입니다|이다|이에요|예요|[은는이가을를의에와과도만로랑])[은는도만의]?$/;
const PLAIN_LETTERS: Record<string, string> = { æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th" };
/** Not of tokens, because a clause of Chinese is one token with dozens of terms. */
const MAX_CACHED_TERMS = 100_000;
const MAX_CACHED_LENGTH = 24;

export const isAscii = (text: string) => !NOT_ASCII.test(text);

/** Case and Unicode folding: `Straße`, `STRASSE` and `ｓｔｒａｓｓｅ` come out equal. Accents stay. */
export function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  // Down, up and down again reaches the foldings that change length, such as ẞ to ss.
  return normalize(visible(text).toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ"), "NFKC");
}

const visible = (text: string) => normalize(text.replace(/\p{Default_Ignorable_Code_Point}/gu, ""), "NFKC");

/** A 53-bit hash, never stored unsealed. Anyone can find a text with a given one, so a match only names a candidate. */
export function termKey(text: string, family = 0): number {
  let high = 0x811c9dc5 + (family << 16);
  let low = text.length;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    high = Math.imul(high ^ unit, 0x9e3779b1);
    high ^= high >>> 15;
    low = Math.imul(low + unit, 0x85ebca77);
    low ^= low >>> 13;
  }
  high = Math.imul(high ^ low, 0xc2b2ae3d);
  return ((high ^ (high >>> 16)) >>> 0) * 2 ** 21 + (Math.imul(low, 0x27d4eb2f) >>> 11);
}

let russian: Stemmer | undefined;

function stemRussian(word: string): string {
  // Loaded on first use: it takes about as long as starting Node.
  russian ??= createRequire(import.meta.url)("snowball-stemmers").newStemmer("russian") as Stemmer;
  return russian.stem(word);
}

/** Drops the marks that writers often leave out. In other scripts, such as Devanagari, marks are letters. */
function unaccented(word: string): string {
  if (!NOT_ASCII.test(word)) return word;
  const bare = normalize(word, "NFD")
    .replace(/([\p{sc=Latin}\p{sc=Greek}\p{sc=Hebrew}\p{sc=Arabic}е])\p{M}+/gu, "$1")
    .replace(/[æœøłđðþ]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
  return normalize(bare);
}

const term = (text: string, role: TermRole, word = text): Term => ({ text, key: termKey(text), role, word });

function wordTerm(word: string): Term {
  if (STOP_WORDS.has(word)) return term(word, "stop");
  if (/^[a-z]{3,40}$/.test(word)) return term(stemEnglish(BASE_FORMS.get(word) ?? word), "word", word);
  if (/^[а-я]{3,40}$/.test(word)) return term(stemRussian(word), "word", word);
  return term(word.replace(/^[وبف]?ال(?=...)/, ""), "word", word);
}

const pairs = (characters: string[]) => characters.slice(1).map((second, index) => characters[index] + second);

function unspacedTerms(run: string): Term[] {
  const characters = [...run];
  if (characters.length === 1) return [term(run, "word")];
  return [
    ...pairs(characters).map((pair) => term(pair, "word")),
    ...characters.filter((character) => /\p{sc=Han}/u.test(character)).map((han) => term(han, "character")),
  ];
}

/** A last syllable may be a particle or part of the noun, so both readings are kept. Pairs find parts of compounds. */
function koreanTerms(word: string): Term[] {
  const bare = word.replace(KOREAN_PARTICLE, "");
  return [...new Set([bare, word, ...pairs([...bare])])].map((text) => term(text, "word", word));
}

function tokenTerms(token: string): Term[] {
  if (NOT_ASCII.test(token)) {
    if (UNSPACED_START.test(token)) return unspacedTerms(token);
    if (/^\p{sc=Hangul}/u.test(token)) return koreanTerms(token);
  }
  const whole = unaccented(fold(token)).replaceAll("’", "'").replaceAll("‐", "-").replace(/'s$/, "");
  if (whole.endsWith("n't")) return [term("not", "stop")];
  const parts = whole.split(JOINERS);
  const terms = parts.filter(Boolean).map(wordTerm);
  if (parts.length > 1 && /[\d_.@+#]/.test(whole)) terms.push(term(whole, "identifier"));
  if (/^\d{4}-\d\d-\d\dt/.test(whole)) terms.push(term(whole.slice(0, 10), "identifier"));
  return terms;
}

const cache = new Map<string, Term[]>();
let cachedTerms = 0;

export function clearTermCache(): void {
  cache.clear();
  cachedTerms = 0;
}

function cacheTerms(token: string, terms: Term[]): void {
  if (cachedTerms >= MAX_CACHED_TERMS) clearTermCache();
  cache.set(token, terms);
  cachedTerms += Math.max(terms.length, 1);
}

/** A text's terms in order, with repeats. Changing what this returns needs a new segment format number. */
export function termsOf(text: string): Term[] {
  const tokens = NOT_ASCII.test(text) ? visible(text).match(TOKEN) : text.match(ASCII_TOKEN);
  const terms: Term[] = [];
  for (const token of tokens ?? []) {
    let found = cache.get(token);
    if (!found) {
      // A copy, because a slice of a string keeps the whole of it alive.
      const copy = token.length > 12 ? Buffer.from(token).toString() : token;
      found = tokenTerms(copy);
      if (token.length <= MAX_CACHED_LENGTH) cacheTerms(copy, found);
    }
    for (const each of found) terms.push(each);
  }
  return terms;
}

/** The same stems that recall uses, in order, without the words that carry no meaning. */
export const meaningfulTerms = (text: string): string[] =>
  termsOf(text).flatMap((term) => (term.role === "stop" ? [] : term.text));
