import { meaningfulTerms } from "../search/terms.js";
import type { Passage } from "./markdown.js";

export interface Claim extends Passage {
  /** Why it may be worth checking: it has a figure, or its English wording is causal, absolute or comparative. */
  signals: string[];
}

const MIN_TERMS = 3;
/** The segmenter's time grows with the square of its input, so a long paragraph goes to it in pieces. */
const PIECE = /.{1,4000}(?:$|(?<=[.!?。！？])\s|(?<=[。！？]))|.{1,4000}/gsu;
const NOT_A_STATEMENT = /[?？؟:：][*_"'”’)]*$|^\[[ xX!]|^\|/;
const SIGNALS = Object.entries({
  figure: /\p{Nd}/u,
  causal: /\b(because|therefore|caus(es?|ed)|leads? to|results? in|due to|prevents?)\b/i,
  absolute: /\b(always|never|all|none|every|must|cannot|only)\b/i,
  comparative: /\b(than|best|worst|most|least)\b/i,
});
const sentenceSegmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });

/** Each sentence of a note's prose and each row of its tables, with the line on which it begins. */
export function* sentencesOf(passages: Passage[]): Generator<Passage> {
  for (const passage of passages) {
    let line = passage.line;
    for (const [piece] of passage.text.matchAll(PIECE)) {
      // A wrapped line goes on with its sentence. The length stays the same, so that positions carry over.
      for (const { segment, index } of sentenceSegmenter.segment(piece.replace(/\n(?!\|)/g, " "))) {
        if (segment.trim()) yield { line, text: segment.trim() };
        line += piece.slice(index, index + segment.length).split("\n").length - 1;
      }
    }
  }
}

const isStatement = ({ text }: Passage) =>
  !NOT_A_STATEMENT.test(text) && meaningfulTerms(text.replace(/\[\[[^[\]]*\]\]/g, "")).length >= MIN_TERMS;
const signalsIn = (text: string) => SIGNALS.filter(([, cue]) => cue.test(text)).map(([name]) => name);

/** The sentences that state something: not questions, tasks, lead-ins, table rows or fragments. */
export function claimsOf(passages: Passage[]): Claim[] {
  const claims: Claim[] = [];
  for (const sentence of sentencesOf(passages)) {
    if (isStatement(sentence))
      claims.push({ line: sentence.line, text: sentence.text, signals: signalsIn(sentence.text) });
  }
  return claims;
}
