// What the gate should say of a record, by the rules of docs/trust.md.
import { isActive, wordsOf } from "./model.js";

export const GRADES = ["claimed", "corroborated", "verified"];
export const nameOf = (party) => party.split("/")[1];

/** The model's texts are so short that one word in common is enough. */
const coheres = (one, other) => wordsOf(one.text).some((word) => wordsOf(other.text).includes(word));

/** How many voices, besides its own, its parents and repeats have. Those that share a source or a parent are one. */
export function witnessCount(model, record) {
  const parents = record.parents.filter((parent) => !record.premises.includes(parent));
  const repeats = model.records.filter((other) => other !== record && other.text === record.text);
  const witnesses = [...parents, ...repeats].filter(
    (one) => isActive(one) && one.source && !model.isSlashed(one) && coheres(one, record),
  );
  let voices = [[record, record.source]];
  for (const witness of witnesses) {
    const marks = [witness, ...witness.parents, ...witness.sources.map(nameOf)];
    const isSame = (voice) => voice.some((mark) => marks.includes(mark));
    voices = [...voices.filter((voice) => !isSame(voice)), [...marks, ...voices.filter(isSame).flat()]];
  }
  return voices.length - 1;
}

export function warrantOf(model, record) {
  if (model.isSlashed(record)) return "unwarranted";
  if (record.good > 0 && record.good >= record.bad) return "earned";
  return witnessCount(model, record) >= 2 ? "corroborated" : "unwarranted";
}

export const passes = (model, record) => warrantOf(model, record) !== "unwarranted";

export const ratificationsOf = (model, record) =>
  model.living
    .filter((note) => note.collection === "ratification" && note.parents[0] === record && isActive(note))
    .map(({ text }) => text);

export function gradeOf(model, record) {
  const kinds = ratificationsOf(model, record);
  if (model.isSlashed(record)) return "claimed";
  if (kinds.includes("reproduction")) return "verified";
  return passes(model, record) || kinds.includes("independent_witness") ? "corroborated" : "claimed";
}
