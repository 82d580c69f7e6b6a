// What moves a score besides relevance. Together these span a ratio of 1.7, so a clear best match always wins.
import { HALF_LIFE_DAYS, KINDS, type Kind } from "./kinds.js";
import type { RecordBody, StoredRecord } from "./model.js";

const hundredths = (share: number) => Math.round(share * 100);
const aroundHalf = (share: number) => 1 + 0.15 * (share - 0.5);
const byConfidence = (confidence: number) => 0.9 + 0.1 * confidence;
const byAge = (kind: Kind, seconds: number) =>
  0.88 + 0.12 * Math.exp((-Math.LN2 * Math.max(0, seconds)) / 86_400 / HALF_LIFE_DAYS[kind]);
const secondOf = (time: number) => Math.floor(time / 1000);

export const isFleeting = (kind: Kind) => kind === "event" || kind === "state";
export const confirmedAt = ({ body, state }: StoredRecord) => Date.parse(state.confirmed_at ?? body.at);

export const reliabilityOf = ({ good = 0, bad = 0 }: { good?: number; bad?: number }) => (good + 1) / (good + bad + 2);

export function modulationOf(record: StoredRecord, now: number, kind = record.body.kind) {
  return {
    importance: aroundHalf(hundredths(record.body.importance) / 100),
    confidence: byConfidence(record.state.confidence),
    reliability: aroundHalf(reliabilityOf(record.state)),
    decay: byAge(kind, secondOf(now) - secondOf(confirmedAt(record))),
  };
}

export type Modulation = ReturnType<typeof modulationOf>;

export const product = ({ importance, confidence, reliability, decay }: Modulation) =>
  importance * confidence * reliability * decay;

export const MAX_MODULATION = product({
  importance: aroundHalf(1),
  confidence: 1,
  reliability: aroundHalf(1),
  decay: 1,
});

const UNUSUAL = 0xffff;
const CONFIDENCE_STEPS = 20;

/** What modulates a record that has never changed, in sixteen bits for the index: 7 of importance, 5 of confidence, 3 of kind. */
export function traitsOf({ importance, kind, state, at }: RecordBody): number {
  // An import may bring its standing along.
  if (state.good || (state.confirmed_at ?? at) > at) return UNUSUAL;
  return (hundredths(importance) << 8) | (Math.ceil(state.confidence * CONFIDENCE_STEPS) << 3) | KINDS.indexOf(kind);
}

export const importanceIn = (traits: number) => (traits >> 8) / 100;
export const confidenceIn = (traits: number) => ((traits >> 3) & 31) / CONFIDENCE_STEPS;
export const mayHaveStanding = (traits: number) => traits === UNUSUAL;

export function hasExactTraits(body: RecordBody): boolean {
  const { importance, state, at } = body;
  const traits = traitsOf(body);
  const isUnconfirmed = (state.confirmed_at ?? at) === at;
  return isUnconfirmed && importanceIn(traits) === importance && confidenceIn(traits) === state.confidence;
}

/** False only if the traits name another kind. A record that the index lacks has 0. */
export const mayBeOfKind = (traits: number, kind: Kind) =>
  traits === 0 || traits === UNUSUAL || KINDS[traits & 7] === kind;

/**
 * No less than the modulation of an unchanged record, and nearly always equal to it to the last bit. That lets a search
 * stop after opening its hits, however many records tie with them.
 */
export function modulationBound(traits: number, recordedAt: number, now: number, mayDecayAsFact: boolean): number {
  if (traits === UNUSUAL) return MAX_MODULATION;
  const kind = KINDS[traits & 7] ?? "fact";
  const decay = byAge(mayDecayAsFact && isFleeting(kind) ? "fact" : kind, secondOf(now) - secondOf(recordedAt));
  return aroundHalf(importanceIn(traits)) * byConfidence(confidenceIn(traits)) * decay;
}
