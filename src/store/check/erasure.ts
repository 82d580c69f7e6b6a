// A tombstone is signed for good, and the tables that it is made from are not signed. So the entries have their say.

import type { EntryRow } from "../log.js";
import type { Parts } from "../parts.js";
import { storeDamaged } from "../sqlite/database.js";
import { parseEntry } from "./log.js";

/** The ids of erased records, and of the entries of erased parties, read from the first `size` entries themselves. */
export function erasedInLog({ sql }: Parts, size = Number.MAX_SAFE_INTEGER): Set<string> {
  const erased = new Set<string>();
  const query = `SELECT * FROM entries WHERE instr(json, '"type":"tombstone"') AND seq < ? AND seq >= ? ORDER BY seq`;
  for (const row of sql.paged<EntryRow>(query, 0, size)) {
    const entry = parseEntry(row.json);
    if (entry?.type !== "tombstone") continue;
    for (const id of "record" in entry ? [entry.record] : [entry.entries].flat()) erased.add(id);
  }
  return erased;
}

/** `owned` is `owner` and its changes. An entry too damaged to read contradicts nothing, and holds no erasure up. */
export function checkErasable({ log, projections }: Parts, owner: number, owned: number[], isParty: boolean): void {
  const ownerId = log.row(owner).id;
  const agrees = (seq: number) => {
    const { id, json } = log.row(seq);
    if ((isParty || seq === owner) && log.seqOf(id) !== seq) return false;
    const entry = parseEntry(json);
    if (!entry) return true;
    if (isParty || seq === owner) return entry.id === id && entry.type === (isParty ? "party" : "record");
    return entry.type === "change" && entry.record === ownerId;
  };
  if (owned.every(agrees) && projections.tombstoneOf(owner) === undefined) return;
  throw tablesMislead();
}

export const tablesMislead = () =>
  storeDamaged(
    "Nothing was forgotten, because the store's tables disagree with its log. `memseal repair` mends them.",
    "tables_damaged",
  );
