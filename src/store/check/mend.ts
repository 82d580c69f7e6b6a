// Writes again all that follows from the entries and their bodies. It never touches either, nor signs anything.
import { Frontier, leafHash } from "../../ledger/tree.js";
import { notItsKeyring } from "../keys/keyring-owner.js";
import { LOWEST_STORED_LEVEL } from "../log.js";
import { KNOWN_SEGMENT } from "../slots.js";
import { markPurgePending } from "../sqlite/purge.js";
import type { Store } from "../store.js";
import { rebuildProjections } from "./replay.js";

/** The id and time that each entry is filed under, and the stored hashes of the tree. */
function refileEntries({ sql, log, bodies }: Store): void {
  const frontier = new Frontier();
  sql.run("DELETE FROM subtrees");
  for (const row of log.rows()) {
    const { id } = JSON.parse(row.json);
    const sealedAt = bodies.open(row.seq)?.body.at;
    const at = sealedAt === undefined ? row.at : Date.parse(sealedAt);
    if (id !== row.id || at !== row.at) sql.run("UPDATE entries SET id = ?, at = ? WHERE seq = ?", id, at, row.seq);
    frontier.append(leafHash(row.json), (level, index, root) => {
      if (level >= LOWEST_STORED_LEVEL) sql.run("INSERT INTO subtrees VALUES (?, ?, ?)", level, index, root);
    });
  }
}

/** One write that mends, and then runs `confirm`, which takes it all back by throwing. */
export function mend<Result>(store: Store, confirm: () => Result): Result {
  const { sql } = store;
  const { refusal } = sql;
  const headIsStoodInFor = refusal?.code === "head_damaged";
  if (headIsStoodInFor) sql.refusal = undefined;
  try {
    const result = store.write(() => {
      if (headIsStoodInFor) {
        sql.database.exec("DELETE FROM main.head; INSERT INTO main.head SELECT * FROM temp.head; DROP TABLE temp.head");
      }
      sql.database.exec("REINDEX");
      refileEntries(store);
      rebuildProjections(store);
      sql.run(`DELETE FROM segments WHERE NOT ${KNOWN_SEGMENT}`);
      for (const slot of store.slots.strays()) store.slots.destroy(slot);
      markPurgePending(sql);
      return confirm();
    });
    // The damage was the only reason given so far why a copy could not be written to.
    if (store.original !== undefined) sql.refusal = notItsKeyring(store.options.path, store.original);
    return result;
  } catch (error) {
    sql.refusal = refusal;
    throw error;
  }
}
