/** "mems", in the file's header. */
export const APPLICATION_ID = 0x6d656d73;

/** The tables that replaying the log builds. Records and parties are known by the `seq` of their first entry. */
export const PROJECTION_TABLES = `
  CREATE TABLE records (seq INTEGER PRIMARY KEY, status TEXT NOT NULL) STRICT;
  CREATE INDEX records_unadmitted ON records (seq) WHERE status IN ('held', 'rejected');

  CREATE TABLE parents (
    child INTEGER NOT NULL, parent INTEGER NOT NULL, PRIMARY KEY (child, parent)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX parents_by_parent ON parents (parent);

  CREATE TABLE parties (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;

  CREATE TABLE record_parties (
    record INTEGER NOT NULL, party INTEGER NOT NULL, role TEXT NOT NULL, PRIMARY KEY (record, party, role)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX record_parties_by_party ON record_parties (party);

  -- Each entry that changed a living record or party.
  CREATE TABLE changes (owner INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (owner, seq)) STRICT, WITHOUT ROWID;
  CREATE INDEX changes_in_order ON changes (seq);

  -- Entries that the store owns. An erasure's action is 'erasure'.
  CREATE TABLE events (action TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (action, seq)) STRICT, WITHOUT ROWID;

  -- Entries that a recovery left with no body, and whose owner has no tombstone.
  CREATE TABLE lost (seq INTEGER PRIMARY KEY) STRICT;

  CREATE TABLE tombstones (
    erased INTEGER PRIMARY KEY, seq INTEGER NOT NULL, owner INTEGER NOT NULL, erasure INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX tombstones_by_owner ON tombstones (owner);
`;

/** Bundles on their way to a destination, and those that arrived. Anchors are not log entries. */
const JOURNAL_TABLES = `
  CREATE TABLE trips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    destination TEXT NOT NULL,
    network TEXT NOT NULL,
    state TEXT NOT NULL,
    manifest TEXT NOT NULL,
    bodies INTEGER NOT NULL,
    location TEXT,
    signature TEXT,
    block_time INTEGER
  ) STRICT;
  CREATE UNIQUE INDEX one_open_trip ON trips (destination) WHERE state NOT IN ('anchored', 'lost', 'abandoned');

  CREATE TABLE trip_parcels (trip INTEGER PRIMARY KEY, bundle BLOB, data_item BLOB, memo TEXT) STRICT;

  CREATE TABLE trip_bodies (trip INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (trip, seq)) STRICT, WITHOUT ROWID;
  CREATE INDEX trip_bodies_by_seq ON trip_bodies (seq);
`;

const FIRST_SCHEMA = `
  CREATE TABLE head (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    store TEXT NOT NULL,
    master_key_id TEXT,
    checkpoint TEXT,
    -- While not null, destroyed keys may still lie in the file or its WAL.
    purge_pending TEXT,
    -- The entry as of which the last key part was written whole.
    key_part INTEGER,
    segment_version INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  -- 'at' is the recording time in milliseconds.
  CREATE TABLE entries (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, json TEXT NOT NULL) STRICT;

  CREATE TABLE subtrees (
    level INTEGER NOT NULL, position INTEGER NOT NULL, root TEXT NOT NULL, PRIMARY KEY (level, position)
  ) STRICT, WITHOUT ROWID;

  -- Rows have one width, are appended in order and are overwritten in place. Deleting, resizing or vacuuming them
  -- makes SQLite move rows between pages, which leaves copies of keys where no later overwrite reaches them.
  CREATE TABLE slots (slot INTEGER PRIMARY KEY, wrapped BLOB NOT NULL CHECK (length(wrapped) = 60)) STRICT;

  CREATE TABLE bodies (seq INTEGER PRIMARY KEY, owner TEXT NOT NULL, slot INTEGER NOT NULL, data BLOB NOT NULL) STRICT;

  CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    owner TEXT NOT NULL,
    slot INTEGER NOT NULL,
    data BLOB NOT NULL
  ) STRICT;

  ${PROJECTION_TABLES}
  ${JOURNAL_TABLES}
`;

/** `MIGRATIONS[n]` takes a store from format n to n + 1. A released step is never edited. */
export const MIGRATIONS = [FIRST_SCHEMA];
