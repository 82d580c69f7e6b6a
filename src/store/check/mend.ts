// Writes again all that follows from the entries and their bodies. It never touches either, nor signs anything.

import { Frontier, leafHash } from "../../ledger/tree.js";
import { notItsKeyring } from "../keys/keyring-owner.js";
import { LOWEST_STORED_LEVEL } from "../log.js";
import type { Parts } from "../parts.js";
import { partsOf } from "../parts.js";
import { KNOWN_SEGMENT } from "../slots.js";
import { markPurgePending } from "../sqlite/purge.js";
import type { Store } from "../store.js";
import type { Writer } from "../writer.js";
import { PROJECTION_NAMES } from "./projections.js";

/** The id and time that each entry is filed under, and the stored hashes of the tree. */
function refileEntries({ sql, log, bodies }: Parts): void {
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

function rebuildProjections({ sql, log, bodies, projections }: Parts): void {
  for (const table of PROJECTION_NAMES) sql.run(`DELETE FROM ${table}`);
  for (const row of log.rows()) projections.apply(JSON.parse(row.json), bodies.open(row.seq));
}

/** One write that mends, and then runs `confirm`, which takes it all back by throwing. */
export async function mend(store: Store, confirm: (writer: Writer) => void): Promise<void> {
  const parts = partsOf(store);
  const { sql, custody } = parts;
  const { refusal } = sql;
  const headIsStoodInFor = refusal?.code === "head_damaged";
  const work = (writer: Writer) => {
    if (headIsStoodInFor) {
      sql.database.exec("DELETE FROM main.head; INSERT INTO main.head SELECT * FROM temp.head; DROP TABLE temp.head");
    }
    sql.database.exec("REINDEX");
    refileEntries(parts);
    rebuildProjections(parts);
    sql.run(`DELETE FROM segments WHERE NOT ${KNOWN_SEGMENT}`);
    parts.slots.destroyStrays();
    markPurgePending(sql);
    parts.caches.rewound(0);
    // Or `confirm` would find the damage that has just been mended.
    sql.refusal = undefined;
    try {
      confirm(writer);
    } finally {
      sql.refusal = refusal;
    }
  };
  await store.write(work, { despite: headIsStoodInFor ? refusal : undefined });
  // The damage was the only reason given so far why a copy could not be written to.
  sql.refusal = custody.original === undefined ? undefined : notItsKeyring(custody.files.path, custody.original);
}
