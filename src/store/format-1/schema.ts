import { SCHEMA } from "../sqlite/schema.js";

// Format 2 keeps these as they were.
const { subtrees, slots, bodies, segments, trip_parcels } = SCHEMA;

/** The schema of release 1, to the letter. */
export const FORMAT_1_SCHEMA = {
  subtrees,
  slots,
  bodies,
  segments,
  trip_parcels,
  head: `CREATE TABLE head (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    store TEXT NOT NULL,
    master_key_id TEXT,
    checkpoint TEXT,
    -- While not null, destroyed keys may still lie in the file or its WAL.
    purge_pending TEXT,
    -- The entry as of which the last key part was written whole.
    key_part INTEGER,
    segment_version INTEGER NOT NULL DEFAULT 0
  ) STRICT`,
  entries:
    "CREATE TABLE entries (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, json TEXT NOT NULL) STRICT",
  records: "CREATE TABLE records (seq INTEGER PRIMARY KEY, status TEXT NOT NULL) STRICT",
  records_unadmitted: "CREATE INDEX records_unadmitted ON records (seq) WHERE status IN ('held', 'rejected')",
  parents: `CREATE TABLE parents (
    child INTEGER NOT NULL, parent INTEGER NOT NULL, PRIMARY KEY (child, parent)
  ) STRICT, WITHOUT ROWID`,
  parents_by_parent: "CREATE INDEX parents_by_parent ON parents (parent)",
  parties: "CREATE TABLE parties (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT",
  record_parties: `CREATE TABLE record_parties (
    record INTEGER NOT NULL, party INTEGER NOT NULL, role TEXT NOT NULL, PRIMARY KEY (record, party, role)
  ) STRICT, WITHOUT ROWID`,
  record_parties_by_party: "CREATE INDEX record_parties_by_party ON record_parties (party)",
  changes:
    "CREATE TABLE changes (owner INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (owner, seq)) STRICT, WITHOUT ROWID",
  changes_in_order: "CREATE INDEX changes_in_order ON changes (seq)",
  events:
    "CREATE TABLE events (action TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (action, seq)) STRICT, WITHOUT ROWID",
  lost: "CREATE TABLE lost (seq INTEGER PRIMARY KEY) STRICT",
  tombstones: `CREATE TABLE tombstones (
    erased INTEGER PRIMARY KEY, seq INTEGER NOT NULL, owner INTEGER NOT NULL, erasure INTEGER NOT NULL
  ) STRICT`,
  tombstones_by_owner: "CREATE INDEX tombstones_by_owner ON tombstones (owner)",
  trips: `CREATE TABLE trips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    destination TEXT NOT NULL,
    network TEXT NOT NULL,
    state TEXT NOT NULL,
    manifest TEXT NOT NULL,
    bodies INTEGER NOT NULL,
    location TEXT,
    signature TEXT,
    block_time INTEGER
  ) STRICT`,
  one_open_trip:
    "CREATE UNIQUE INDEX one_open_trip ON trips (destination) WHERE state NOT IN ('anchored', 'lost', 'abandoned')",
  trip_bodies:
    "CREATE TABLE trip_bodies (trip INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (trip, seq)) STRICT, WITHOUT ROWID",
  trip_bodies_by_seq: "CREATE INDEX trip_bodies_by_seq ON trip_bodies (seq)",
};
