// A tombstone is signed for good, and the tables that it is made from are not signed. So the entries have their say.
import { parseEntry } from "./check-log.js";
import { storeDamaged } from "./database.js";
import type { Store } from "./store.js";

/** `owned` is `owner` and its changes. An entry too damaged to read contradicts nothing, and holds no erasure up. */
export function checkErasable({ log, projections }: Store, owner: number, owned: number[], isParty: boolean): void {
  const ownerId = log.row(owner).id;
  const agrees = (seq: number) => {
    const { id, json } = log.row(seq);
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
