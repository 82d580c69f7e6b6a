// Turns format 1 into format 2 inside one write, so that a kill or a full disk leaves it as it was.

import { decrypt } from "../../../keys/seal.js";
import { RECOVERY } from "../outside/journal.js";
import type { Parts } from "../parts.js";
import type { SegmentRow } from "../segments.js";
import { markPurgePending } from "../sqlite/purge.js";
import { FORMAT, SCHEMA } from "../sqlite/schema.js";
import type { Sql } from "../sqlite/sql.js";
import { journalIn, segmentKeyIn, segmentsIn } from "./outside.js";
import { FORMAT_1_SCHEMA } from "./schema.js";

const ENTRIES_MOVED_AT_ONCE = 4096;

function narrowHead({ database }: Sql): void {
  const columns = "one, store, master_key_id, checkpoint, purge_pending";
  database.exec(`ALTER TABLE head RENAME TO format_1_head; ${SCHEMA.head};
    INSERT INTO head (${columns}) SELECT ${columns} FROM format_1_head; DROP TABLE format_1_head`);
}

/** A stretch at a time, so that each takes the pages of the one before it, and neither the file nor memory grows. */
function narrowEntries({ sql, catalog, options }: Parts): void {
  sql.database.exec(`ALTER TABLE entries RENAME TO format_1_entries; ${SCHEMA.entries}`);
  const copyNext = "INSERT INTO entries (seq, whole) SELECT seq, json FROM format_1_entries ORDER BY seq LIMIT ?";
  for (let done = 0; sql.run(copyNext, ENTRIES_MOVED_AT_ONCE).changes > 0; done += ENTRIES_MOVED_AT_ONCE) {
    options.onProgress?.({ task: "upgrade", done, total: catalog.size });
    sql.run("DELETE FROM format_1_entries WHERE seq <= (SELECT max(seq) FROM entries)");
  }
  sql.database.exec("DROP TABLE format_1_entries");
}

function replaceTables(parts: Parts): void {
  const { sql } = parts;
  // First, so that what is copied can take their pages.
  for (const [name, statement] of Object.entries(FORMAT_1_SCHEMA)) {
    if (!statement.startsWith("CREATE TABLE") || name in SCHEMA) continue;
    // To be able to take a DROP back, SQLite copies each page of the table into memory. For a DELETE it does not.
    sql.database.exec(`DELETE FROM ${name}; DROP TABLE ${name}`);
  }
  narrowHead(sql);
  narrowEntries(parts);
  const added = Object.entries(SCHEMA).flatMap(([name, statement]) => (name in FORMAT_1_SCHEMA ? [] : statement));
  sql.database.exec(`${added.join(";")}; PRAGMA user_version = ${FORMAT}`);
}

/** The master key stays, so a copy from before the upgrade opens until the next erasure. A damaged slot is left as it is. */
function plantKeyTree({ sql, slots, custody, catalog }: Parts): void {
  type Row = { seq: number; slot: number; owner: string; wrapped: Buffer };
  const query = "SELECT seq, slot, owner, wrapped FROM bodies JOIN slots USING (slot) WHERE seq >= ? ORDER BY seq";
  for (const { slot, owner, wrapped } of sql.paged<Row>(query, 0)) {
    const key = decrypt(custody.keyring.master, wrapped, owner);
    if (key) slots.takeIn(slot, key);
  }
  sql.run("UPDATE head SET steps_from = ?", catalog.size);
}

/** Vectors need their model, so they are sealed again. Terms are dropped. */
function replaceSegments(parts: Parts): void {
  const { sql, slots, catalog, outside } = parts;
  // Release 1 sealed no digest, and none of its rows stays.
  parts.roll.found = "as_sealed";
  const vectors = segmentsIn("vectors", parts);
  const query = "SELECT id, kind, first, last, owner, slot FROM segments WHERE kind IN ('terms', 'vectors')";
  for (const row of sql.rows<SegmentRow & { id: number }>(query)) {
    const bytes = row.kind === "vectors" && row.last < catalog.size && vectors.open({ ...row, stamp: row.owner });
    if (segmentKeyIn(row, parts)) slots.destroy(row.slot);
    sql.run("DELETE FROM segments WHERE id = ?", row.id);
    if (bytes) outside.vectors.add(row.first, row.last, bytes);
  }
}

/** The catalog and the journal are already in memory. The caller stores them, and builds the index of words. */
export function upgradeTables(parts: Parts): void {
  const { sql, outside } = parts;
  sql.queued.flush();
  // Only a repair comes this far with a damaged journal. It keeps the sound trips, and notes that others may be missing.
  if (outside.journal.digest === undefined) outside.journal.standIn(journalIn(parts).values.set(RECOVERY, "{}"));
  replaceTables(parts);
  plantKeyTree(parts);
  replaceSegments(parts);
  markPurgePending(sql);
}
