import { Segments, type SegmentsReader } from "../segments.js";
import type { Slots } from "../slots.js";
import { readHead } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import { type JournalReader, JournalTables } from "./journal.js";
import { Leases } from "./leases.js";

/** All that a store keeps and that does not follow from its log. None of it is signed, and no replay brings it back. */
export class Outside {
  readonly journal: JournalTables;
  readonly vectors: Segments;
  readonly leases: Leases;

  constructor(
    private readonly sql: Sql,
    slots: Slots,
    databasePath: string,
  ) {
    this.journal = new JournalTables(sql);
    this.vectors = new Segments("vectors", sql, slots);
    this.leases = new Leases(databasePath);
  }

  /** The last entry whose erasures the newest finished key part reflects. */
  keyPartMark(): number | undefined {
    return readHead(this.sql).key_part ?? undefined;
  }

  markKeyPart(seq: number): void {
    this.sql.run("UPDATE head SET key_part = ?", seq);
  }
}

export interface OutsideReader extends Pick<Outside, "leases" | "keyPartMark"> {
  journal: JournalReader;
  vectors: SegmentsReader;
}
