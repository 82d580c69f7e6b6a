import type { Catalog } from "../catalog/catalog.js";
import type { IndexRoll } from "../index-roll.js";
import type { Custody } from "../keys/custody.js";
import type { Slots } from "../keys/slots.js";
import type { Log } from "../log.js";
import { Segments, type SegmentsReader } from "../segments.js";
import type { Sql } from "../sqlite/sql.js";
import { type JournalReader, JournalTables } from "./journal.js";
import { Leases } from "./leases.js";

/** All that a store keeps and that does not follow from its log, so that no replay brings it back. */
export class Outside {
  readonly journal: JournalTables;
  readonly vectors: Segments;
  readonly leases: Leases;
  /** The last entry whose erasures the newest finished key part reflects. It is sealed with the head. */
  keyPartMark: number | undefined;

  constructor(sql: Sql, slots: Slots, catalog: Catalog, custody: Custody, roll: IndexRoll, log: Log) {
    this.journal = new JournalTables(sql, custody, log);
    this.vectors = new Segments("vectors", sql, slots, (seq) => catalog.fingerprint(seq), roll);
    this.leases = new Leases(custody.files.path);
  }

  /** Changes whenever the journal or the mark does. */
  get digest(): string {
    return `${this.journal.digest} ${this.keyPartMark}`;
  }

  /** Returns the way back to this point, for a rollback. */
  mark(): () => void {
    const [{ keyPartMark }, rewindJournal] = [this, this.journal.mark()];
    return () => {
      this.keyPartMark = keyPartMark;
      rewindJournal();
    };
  }
}

export interface OutsideReader extends Readonly<Pick<Outside, "leases" | "keyPartMark">> {
  journal: JournalReader;
  vectors: SegmentsReader;
}
