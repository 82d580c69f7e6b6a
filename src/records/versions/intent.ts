// What a sentence asks for, by its cue words. The cues are English.
import { fold } from "../../search/terms.js";

const REVERT =
  /\b(?:revert(?:ing)?|roll(?:ing)?(?: \w+){0,3} ?back|undo|restore|(?:go|going|switch|change|put|set|move|take)(?: \w+){0,4} back|back to|the original|(?:old|previous|earlier|first) (?:one|value|setting)|what we had|how it was)\b/;
const EACH_REVERT = new RegExp(REVERT, "g");
const NEGATION = /\b(?:not|never|no need|no reason|without|avoid|stop|cannot|dont)\b|n't\b/;
const CORRECTION =
  /^no\b[,.!]|\b(?:actually|correction|i meant|wrong|mistake|instead|should be|is now|changed to|update:)/;
const ORIGINAL = /\b(?:original(?:ly)?|first|initial(?:ly)?|started with|the start|the beginning)\b/;
const UNNAMED_TARGET =
  /^(?:the |our |its |my )?(?:old|previous|earlier|last|original|first|initial|start|beginning|way|what|how|where|before|that|it)\b/;
const CHANGE = /\b(?:chang|switch|mov|updat|correct|replac|migrat)\w*|\bnow\b/;
/** The value that is being left: "Oslo instead of Osaka", "from Lima back to Osaka". */
const CONTRAST = /\b(?:instead of|rather than) [^.,;!?]*|\bfrom [^.,;!?]{1,200}?(?= (?:back )?to\b)/g;
const FILLER =
  /\b(?:please|ok|okay|just|let's|lets|actually|it|that|this|the|to|one|value|change|last|before|and|no|use|we|can|you)\b/g;

const plain = (text: string) => fold(text).replaceAll("’", "'").replace(/\s+/g, " ").trim();
const clausesOf = (said: string) => said.split(/(?<=[.,;!?]) | but /);
const isDenied = (clause: string) =>
  NEGATION.test(clause) ||
  /\bno longer\b|\bnothing\b/.test(clause) ||
  (clause.endsWith("?") && !/^(?:can|could|would|will) you\b/.test(clause));

/** What a text says is so, without what it denies, asks or leaves behind. */
export function affirmedIn(text: string): string {
  const clauses = clausesOf(plain(text).replace(CONTRAST, " "));
  return clauses.filter((clause) => !isDenied(clause)).join(" ");
}

export function cuesOf(text: string) {
  const said = plain(text);
  const clauses = clausesOf(said).filter((clause) => REVERT.test(clause));
  const stance: "denied" | "asked" = clauses.some(isDenied) ? "denied" : "asked";
  const target = /\b(?:back|revert(?: \w+){0,4}) to (.+)/.exec(said)?.[1];
  const besidesCues = said.replace(EACH_REVERT, "").replace(FILLER, "");
  return {
    /** `denied`: it speaks of going back, only to refuse or to ask. */
    revert: clauses.length === 0 ? undefined : stance,
    /** It says "revert", "undo" or "roll back". "Restore" and "go back" have other uses. */
    isExplicit: clauses.some((clause) => /\b(?:revert|undo|roll)/.test(clause)),
    correction: CORRECTION.test(said),
    /** It asks for the first value, not the one before. */
    original: ORIGINAL.test(said),
    /** It says "back to" something particular. */
    namesTarget: target !== undefined && !UNNAMED_TARGET.test(target),
    /** It opens with the request, as "switch back to Osaka" does and "I flew back to Osaka" does not. */
    isCommand: clauses.some((clause) => clause.slice(0, clause.search(REVERT)).replace(FILLER, "").trim() === ""),
    /** It says nothing but "go back". */
    isBare: !/[\p{L}\p{N}]/u.test(besidesCues.replace(/\b(?:old|previous|original)\b/g, "")),
  };
}

export type Cues = ReturnType<typeof cuesOf>;

export const mentionsChange = (turn: string) => CHANGE.test(fold(turn));
