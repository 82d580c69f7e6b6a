import { wordlist } from "@scure/bip39/wordlists/english.js";
import type { Span } from "./secret-rule.js";

const SHORTEST_PHRASE = 12;
// Wallets show a phrase as plain words, a numbered list, a table or a JSON array.
const WORD_RUN = /(?<![a-z])(?:[a-z]{3,8}[\s\d.,;:)|"'*#-]{1,16}){11}[a-z]{3}/i;
const BETWEEN_WORDS = /^[\s\d.,;:)|"'*#-]{1,16}$/;

let seedWords: Set<string> | undefined;

/** Runs of twelve or more English BIP-39 words. The checksum is not asked for: a phrase with a typo is still a secret. */
export function seedPhraseSpans(text: string): Span[] {
  const spans: Span[] = [];
  if (text.length < SHORTEST_PHRASE * 4 - 1 || !WORD_RUN.test(text)) return spans;
  seedWords ??= new Set(wordlist);

  let run = { start: 0, end: 0, words: 0 };
  const closeRun = () => {
    if (run.words >= SHORTEST_PHRASE) spans.push({ start: run.start, end: run.end, kind: "seed_phrase" });
    run = { start: 0, end: 0, words: 0 };
  };
  for (const { 0: word, index } of text.matchAll(/[a-z]+/gi)) {
    const listed = seedWords.has(word.toLowerCase());
    if (run.words > 0 && !(listed && BETWEEN_WORDS.test(text.slice(run.end, index)))) closeRun();
    if (!listed) continue;
    if (run.words === 0) run.start = index;
    run.words++;
    run.end = index + word.length;
  }
  closeRun();
  return spans;
}
