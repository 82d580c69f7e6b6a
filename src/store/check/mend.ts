// Writes again all that follows from the entries and their bodies. It never touches either, nor signs anything.

import { attempt } from "../../../base/attempt.js";
import { Frontier, leafHash } from "../../ledger/tree.js";
import { rebuild } from "../admit.js";
import { upgradeTables } from "../format-1/upgrade.js";
import { notItsKeyring } from "../keys/keyring-owner.js";
import { KNOWN_SEGMENT } from "../keys/slots.js";
import { LOWEST_STORED_LEVEL } from "../log.js";
import type { Parts } from "../parts.js";
import { partsOf } from "../parts.js";
import { markPurgePending } from "../sqlite/purge.js";
import { FORMAT } from "../sqlite/schema.js";
import type { Store } from "../store.js";
import type { Writer } from "../writer.js";
import type { Problem } from "./problems.js";
import { mendSchema } from "./schema.js";

function rehashTree({ sql, log }: Parts): void {
  const frontier = new Frontier();
  sql.run("DELETE FROM subtrees");
  for (const { json } of log.storedRows()) {
    frontier.append(leafHash(json), (level, index, root) => {
      if (level >= LOWEST_STORED_LEVEL) sql.run("INSERT INTO subtrees VALUES (?, ?, ?)", level, index, root);
    });
  }
}

/**
 * The first step of a write that goes ahead despite the tables. It puts right what the write needs: the schema, the
 * format, the hashes that lead to the tip, the stored catalog and the journal. A catalog that was rebuilt is stored only here.
 */
export function mendTables(store: Writer): void {
  const parts = partsOf(store);
  const { sql, outside } = parts;
  const format = parts.condition?.format ?? FORMAT;
  if (parts.condition?.tables) mendSchema(sql, format);
  if (format === 1) upgradeTables(parts);
  parts.condition = { ...parts.condition, format: FORMAT, tables: undefined };
  if (attempt(() => parts.log.nextSeq()) === undefined) rehashTree(parts);
  // A block may be damaged although this process holds its rows.
  parts.stored.discard();
  outside.journal.revision ??= parts.pin.revision;
  outside.journal.mend();
  parts.sealHead();
}

/** As `mendTables`, for an erasure that must go ahead. It also clears the rows that lie where its entries' will go. */
export function makeWayForErasure(store: Writer): void {
  mendTables(store);
  const { sql, log, slots } = partsOf(store);
  sql.run("DELETE FROM subtrees WHERE (position + 1) << level > ?", log.nextSeq());
  if (sql.run("DELETE FROM bodies WHERE seq >= ?", log.nextSeq()).changes > 0) slots.loseTrack();
}

/** One write that mends all that it can of what was `found`, and then runs `confirm`, which takes it all back by throwing. */
export async function mend(store: Store, confirm: (writer: Writer) => void, found: Problem[] = []): Promise<void> {
  const parts = partsOf(store);
  const { sql, custody } = parts;
  const { refusal } = sql;
  const headIsStoodInFor = refusal?.code === "head_damaged";
  const work = (writer: Writer) => {
    if (headIsStoodInFor) {
      sql.database.exec(
        "DELETE FROM main.head; INSERT OR REPLACE INTO main.head SELECT * FROM temp.head; DROP TABLE temp.head",
      );
    }
    sql.database.exec("REINDEX");
    // A sound catalog is kept, since only it has the times of erased entries. Bodies that were unread may be back.
    const hasWrongRow = found.some(({ code, seq }) => code === "catalog_changed" && seq !== undefined);
    if (!parts.isRebuilt && (hasWrongRow || parts.catalog.unreadEntries().length > 0)) rebuild(parts);
    mendSchema(sql, parts.condition?.format ?? FORMAT);
    mendTables(writer);
    rehashTree(parts);
    sql.run(`DELETE FROM segments WHERE NOT ${KNOWN_SEGMENT}`);
    parts.slots.renewAll();
    parts.sealHead();
    markPurgePending(sql);
    // Or `confirm` would find the damage that has just been mended.
    sql.refusal = undefined;
    try {
      confirm(writer);
    } finally {
      sql.refusal = refusal;
    }
  };
  await store.write(work, { despite: "tables", overruling: headIsStoodInFor ? refusal : undefined });
  // The damage was the only reason given so far why a copy could not be written to.
  sql.refusal = custody.original === undefined ? undefined : notItsKeyring(custody.files.path, custody.original);
}
