// What is the owner's, and what an agent therefore cannot displace without an approval. Every rule asks here.

import { entryOf } from "../../../base/maps.js";
import { MapCache } from "../../store/caches.js";
import type { Reader } from "../../store/reader.js";
import type { Caller } from "../context.js";
import { isPersonal } from "../kinds.js";
import { unwalkedBelow } from "../lineage.js";
import { load } from "../load.js";
import { isAdmitted, isRetired, type RecordContent, type StoredRecord } from "../model.js";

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

export const isOwnersOrPersonal = (record: StoredRecord) => isOwners(record) || isPersonal(record.body);

const MOST_VERDICTS_KEPT = 100_000;
/** By the entry that has a record's newest state. */
const verdicts = () => new MapCache<number, boolean>();

/** What rests on a record counts in any status, since a restore, a revert or a rederivation can bring it back. */
function protectsParents(store: Reader, seq: number): boolean {
  const known = store.cached(verdicts);
  if (known.size >= MOST_VERDICTS_KEPT) known.clear();
  return entryOf(known, store.catalog.lastChange(seq) ?? seq, () => {
    const derived = load(store, seq);
    if (!derived || !isAdmitted(derived) || isRetired(derived) || fallsWithParents(derived)) return false;
    return isOwnersOrPersonal(derived);
  });
}

/** It passes over all below what has been `walked`, and opens nothing that `isPlain`. */
export const anyProtectedBelow = (
  store: Reader,
  roots: number[],
  walked: Set<number>,
  isPlain = (_: number) => false,
) => unwalkedBelow(store, roots, walked).some((seq) => !isPlain(seq) && protectsParents(store, seq));

/** A record is protected if it is the owner's, an identity or a preference, or if such a record rests on it. */
export function anyProtected(store: Reader, records: StoredRecord[]): boolean {
  const roots = records.map(({ seq }) => seq);
  return records.some(isOwnersOrPersonal) || anyProtectedBelow(store, roots, new Set());
}

/** For decisions on what stays: an agent's confirming and refuting of the owner's record move only its rank. */
export function asOwnerLeftIt(record: StoredRecord): StoredRecord {
  const { before_agents } = record.state;
  if (!before_agents) return record;
  const { confidence, confirmed_at } = before_agents;
  return { ...record, state: { ...record.state, confidence, confirmed_at } };
}
