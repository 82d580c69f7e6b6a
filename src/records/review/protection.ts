// What is the owner's, and what an agent therefore cannot displace without an approval. Every rule asks here.

import { makesPersonalClaim } from "../../guard/personal.js";
import { readingsOf } from "../../guard/readings.js";
import type { Reader } from "../../store/reader.js";
import type { Caller } from "../context.js";
import { guessKind, isPersonalKind } from "../kinds.js";
import { descendantsOf } from "../lineage.js";
import { load } from "../load.js";
import { isAdmitted, isRetired, type RecordContent, type StoredRecord } from "../model.js";

/** An identity or a preference, whatever kind it claims and however it is spelt. */
export function isPersonal({ kind, text }: RecordContent): boolean {
  const readsSo = (reading: string) => isPersonalKind(guessKind(reading)) || makesPersonalClaim(reading);
  return isPersonalKind(kind) || readsSo(text) || [...readingsOf(text)].some(readsSo);
}

const wasApproved = (record: StoredRecord) => record.body.state.status === "held" && isAdmitted(record);

/** The owner wrote it, or has approved, confirmed or restored it. */
export const isOwners = (record: StoredRecord) =>
  record.body.agent === undefined || record.state.vouched === true || wasApproved(record);

/** Whether a new record is the owner's. A copy or a rewording keeps its agent's name, whoever asked for it. */
export function isOwnersWrite(caller: Caller, content: RecordContent, corrected?: StoredRecord): boolean {
  if (content.agent === undefined) return true;
  if (caller.agent !== undefined) return false;
  if (content.made_by === "rederive") return corrected !== undefined && isOwners(corrected);
  return content.made_by === "revert" || corrected !== undefined;
}

/** Summaries and notes are meant to fall with the records that they were made of. */
export const fallsWithParents = ({ body }: StoredRecord) =>
  body.made_by === "consolidation" || body.made_by === "annotation";

const isOwnersOrPersonal = (record: StoredRecord) => isOwners(record) || isPersonal(record.body);

/**
 * A record is protected if it is the owner's, an identity or a preference, or if such a record rests on it. What rests
 * on it counts in any status, since a restore, a revert or a rederivation can bring it back.
 */
export function anyProtected(store: Reader, records: StoredRecord[]): boolean {
  if (records.some(isOwnersOrPersonal)) return true;
  const roots = records.map(({ seq }) => seq);
  for (const seq of descendantsOf(store, roots)) {
    const derived = load(store, seq);
    if (!derived || !isAdmitted(derived) || isRetired(derived) || fallsWithParents(derived)) continue;
    if (isOwnersOrPersonal(derived)) return true;
  }
  return false;
}

/** For decisions on what stays: an agent's confirming and refuting of the owner's record move only its rank. */
export function asOwnerLeftIt(record: StoredRecord): StoredRecord {
  const { before_agents } = record.state;
  if (!before_agents) return record;
  const { confidence, confirmed_at } = before_agents;
  return { ...record, state: { ...record.state, confidence, confirmed_at } };
}
