// Ratifications by others, and the grade that they and the gate give a record.

import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { standingKey } from "../records/attestation.js";
import type { Reading, Writing } from "../records/context.js";
import { ancestorsOf } from "../records/lineage.js";
import { loadAll } from "../records/load.js";
import type { StoredRecord } from "../records/model.js";
import { foldSource } from "../records/source-spellings.js";
import { isVisible, requireRecord } from "../records/visible.js";
import { annotate, annotationsOf } from "../records/write/annotations.js";
import { fold } from "../search/terms.js";
import { type Gate, isEarned } from "./gate.js";
import { contributors } from "./sources.js";
import { possibleWitnesses } from "./witnesses.js";

const RATIFICATIONS = "ratification";
const KINDS = ["independent_witness", "reproduction", "audit", "prior_art_empty"] as const;
export type RatificationKind = (typeof KINDS)[number];
const GRADES = ["claimed", "corroborated", "verified", "settled"] as const;
export type Grade = (typeof GRADES)[number];

export const ratifyInput = z.strictObject({
  id: field.anyId.describe("The record"),
  kind: z.enum(KINDS).describe(`What was done: ${KINDS.join(", ")}`),
  by: field.name.describe("Who did it"),
  lens: field.name.optional().describe("The method or point of view that they used"),
});

export interface Ratification {
  id: string;
  kind: RatificationKind;
  by: string;
  lens?: string;
}

export interface Grading {
  grade: Grade;
  /** Someone searched for prior art, and found none. */
  novel: boolean;
  ratifications: Ratification[];
}

export interface Convergence extends Grading {
  /** `adjudicated`: someone reproduced or audited it. `agreed`: sources merely say the same, and may all be wrong. */
  status: "adjudicated" | "agreed" | "unsupported";
  /** Independent sources besides its own. */
  witnesses: number;
  /** At least two records bear it out, and they come down to half as many voices or fewer. */
  lowSourceDiversity: boolean;
  /** The ancestor whose weaker grade it was lowered to. */
  cappedBy?: string;
}

const ratificationsOf = (context: Reading, record: StoredRecord): Ratification[] =>
  annotationsOf(context.store, record, RATIFICATIONS)
    .filter(({ state }) => state.status === "active")
    .map(({ id, body }) => ({ id, kind: body.text as RatificationKind, by: body.source ?? "", lens: body.object }));

export function ratify(context: Writing, { id, kind, by, lens }: z.output<typeof ratifyInput>): Ratification {
  const record = requireRecord(context, id);
  const authors = contributors(context.store, [record]).map(({ name }) => name);
  if (record.body.agent !== undefined) authors.push(record.body.agent);
  const isRatifier = (name: string) => foldSource(name) === foldSource(by);
  if (authors.some(isRatifier))
    throw new MemsealError("self_ratification", "A record cannot be ratified by its own author or source.");
  if (ratificationsOf(context, record).some((earlier) => earlier.kind === kind && isRatifier(earlier.by))) {
    const message = `That party has already given this record a ratification of kind ${kind}.`;
    throw new MemsealError("already_ratified", message);
  }
  const written = annotate(context, [record], { collection: RATIFICATIONS, text: kind, source: by, object: lens });
  return { id: written.id, kind, by, lens };
}

export function grade(context: Reading, gate: Gate, record: StoredRecord): Grading {
  const ratifications = ratificationsOf(context, record).filter(
    ({ by }) => !gate.isSlashedVoice(by, record.body.scope),
  );
  const has = (kind: RatificationKind) => ratifications.some((ratification) => ratification.kind === kind);
  const lenses = new Set(ratifications.flatMap(({ lens }) => (lens === undefined ? [] : fold(lens))));
  const isCorroborated = gate.passes(record) || has("independent_witness");
  const reached: Record<Grade, boolean> = {
    claimed: true,
    corroborated: isCorroborated,
    verified: has("reproduction") || (standingKey(record) !== undefined && isCorroborated),
    settled: has("reproduction") && isEarned(record) && lenses.size >= 2,
  };
  const highest = gate.barrier(record) ? undefined : GRADES.findLast((name) => reached[name]);
  return { grade: highest ?? "claimed", novel: has("prior_art_empty"), ratifications };
}

export function convergenceReport(context: Reading, gate: Gate, record: StoredRecord): Convergence {
  const own = grade(context, gate, record);
  const possible = possibleWitnesses(context, record);
  const witnesses = gate.witnesses(record, possible).length;
  const has = (...kinds: RatificationKind[]) => own.ratifications.some(({ kind }) => kinds.includes(kind));
  const agreement = witnesses > 0 || has("independent_witness") ? "agreed" : "unsupported";
  const status = has("reproduction", "audit") ? "adjudicated" : agreement;
  const lowSourceDiversity = possible.length >= 2 && 2 * witnesses <= possible.length;
  const report: Convergence = { ...own, status, witnesses, lowSourceDiversity };
  for (const ancestor of loadAll(context.store, ancestorsOf(context.store, [record.seq]))) {
    if (report.grade === "claimed") break;
    const theirs = grade(context, gate, ancestor).grade;
    if (GRADES.indexOf(theirs) >= GRADES.indexOf(report.grade)) continue;
    report.grade = theirs;
    // A weak ancestor caps the grade wherever it lies, and is named only to those who see it.
    report.cappedBy = isVisible(context.store, context.caller, ancestor) ? ancestor.id : undefined;
  }
  return report;
}
