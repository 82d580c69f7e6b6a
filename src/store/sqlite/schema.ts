import { ENTRIES_TABLE } from "./entry-rows.js";

/** "mems", in the file's header. */
export const APPLICATION_ID = 0x6d656d73;
export const FORMAT = 2;

const bucketsTable = (name: string) => `CREATE TABLE ${name} (
    level INTEGER NOT NULL, position INTEGER NOT NULL, wrapped BLOB NOT NULL, PRIMARY KEY (level, position)
  ) STRICT, WITHOUT ROWID`;

/** The statement that makes each table and index. A store that has another is refused, so none changes within a format. */
export const SCHEMA = {
  head: `CREATE TABLE head (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    store TEXT NOT NULL,
    master_key_id TEXT,
    checkpoint TEXT,
    -- While not null, destroyed keys may still lie in the file or its WAL.
    purge_pending TEXT,
    -- Each erasure from this entry on has moved the master key one step.
    steps_from INTEGER NOT NULL DEFAULT 0,
    -- What binds the catalog, and the journal, to the checkpoint.
    seal BLOB,
    journal TEXT
  ) STRICT`,

  entries: ENTRIES_TABLE,

  subtrees: `CREATE TABLE subtrees (
    level INTEGER NOT NULL, position INTEGER NOT NULL, root TEXT NOT NULL, PRIMARY KEY (level, position)
  ) STRICT, WITHOUT ROWID`,

  // Rows have one width, are appended in order and are overwritten in place. Deleting, resizing or vacuuming them
  // makes SQLite move rows between pages, which leaves copies of keys where no later overwrite reaches them.
  slots: "CREATE TABLE slots (slot INTEGER PRIMARY KEY, wrapped BLOB NOT NULL CHECK (length(wrapped) = 60)) STRICT",

  buckets: bucketsTable("buckets"),
  spare_buckets: bucketsTable("spare_buckets"),

  // It has its row only under a key provider.
  keyring: "CREATE TABLE keyring (one INTEGER PRIMARY KEY CHECK (one = 1), json TEXT NOT NULL) STRICT",

  bodies:
    "CREATE TABLE bodies (seq INTEGER PRIMARY KEY, owner TEXT NOT NULL, slot INTEGER NOT NULL, data BLOB NOT NULL) STRICT",

  segments: `CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    owner TEXT NOT NULL,
    slot INTEGER NOT NULL,
    data BLOB NOT NULL
  ) STRICT`,
  segments_by_kind: "CREATE INDEX segments_by_kind ON segments (kind, first, last, owner)",

  journal: "CREATE TABLE journal (key TEXT PRIMARY KEY, value TEXT NOT NULL, mac TEXT NOT NULL) STRICT",
  trip_parcels: "CREATE TABLE trip_parcels (trip INTEGER PRIMARY KEY, bundle BLOB, data_item BLOB, memo TEXT) STRICT",
};
