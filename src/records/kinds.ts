import { makesPersonalClaim } from "../guard/personal.js";
import { readingsOf } from "../guard/readings.js";

export const KINDS = [
  "preference",
  "identity",
  "procedure",
  "decision",
  "correction",
  "fact",
  "state",
  "event",
] as const;
export type Kind = (typeof KINDS)[number];

export const HALF_LIFE_DAYS: Record<Kind, number> = {
  preference: Infinity,
  identity: Infinity,
  procedure: Infinity,
  decision: 365,
  correction: 365,
  fact: 180,
  state: 14,
  event: 2,
};

/** The first that matches decides. */
const CUES: [Kind, RegExp][] = [
  [
    "identity",
    /\b(?:my (?:full |real )?name is|(?:user|owner)'s name is|call me|my pronouns|i was born|i(?: am|'m) (?:called|named)|i work as|me llamo|je m'appelle|ich hei(?:ß|ss)e|mein name ist|meu nome é)(?![a-z])|меня зовут|我叫|我的名字|私の名前/i,
  ],
  [
    "preference",
    /\b(?:prefers?|preferences?|favou?rite|would rather|(?:i|user|owner) (?:really |don't |do not |doesn't )?(?:likes?|loves?|hates?|dislikes?)|(?:always|never) (?:answer|reply|respond)|prefier[eo]|préfère|bevorzug[et]|prefiro)\b|предпочита|我喜欢|更喜欢|偏好/i,
  ],
  ["correction", /\b(?:correction:|that was wrong|i was wrong|scratch that)/i],
  ["decision", /\b(?:decided|decision:|we (?:chose|agreed|will go with)|settled on)/i],
  [
    "procedure",
    /\b(?:how to|step 1|steps:|procedure|runbook|to (?:deploy|install|release|restart|reset)\b[^.]{0,60}[,:] )/i,
  ],
  ["state", /\b(?:currently|right now|at the moment|for now|in progress)\b/i],
  ["event", /\b(?:yesterday|today|tonight|this morning|last night|just happened)\b/i],
];

export const guessKind = (text: string): Kind => CUES.find(([, cue]) => cue.test(text))?.[0] ?? "fact";

export const isPersonalKind = (kind: Kind) => kind === "identity" || kind === "preference";

/** An identity or a preference, whatever kind it claims and however it is spelt. */
export function isPersonal({ kind, text }: { kind: Kind; text: string }): boolean {
  const readsSo = (reading: string) => isPersonalKind(guessKind(reading)) || makesPersonalClaim(reading);
  return isPersonalKind(kind) || readsSo(text) || [...readingsOf(text)].some(readsSo);
}
