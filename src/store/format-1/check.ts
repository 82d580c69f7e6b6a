// The tables that format 1 derived from its log, against the catalog. No answer rests on them, and yet a difference
// shows that someone has been at the store, which an upgrade must not sweep away unseen.

import type { Catalog } from "../catalog/catalog.js";
import { aboutEntry, type Problems } from "../check/problems.js";
import { partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import type { Sql } from "../sqlite/sql.js";
import { keyPartMarkIn } from "./outside.js";

type Cells = (string | number | undefined)[];

interface Derived {
  table: string;
  /** The first is the `seq` of the entry that a row is about. */
  columns: string;
  code: string;
  what: string;
  /** Built from bodies, so it cannot be compared when one does not open. */
  fromBodies?: true;
  rowsOf(catalog: Catalog, seq: number): Cells[];
}

const ifAny = (value: string | number | undefined) => (value === undefined ? [] : [[value]]);
const OWNED = ["genesis", "record", "change", "party", "tombstone"];

const DERIVED: Derived[] = [
  {
    table: "entries",
    columns: "seq, id",
    code: "id_changed",
    what: "The id of entry",
    rowsOf: (catalog, seq) => [[catalog.idOf(seq)]],
  },
  {
    table: "entries",
    columns: "seq, at",
    code: "time_changed",
    what: "The recording time of entry",
    rowsOf: (catalog, seq) => [[catalog.timeOf(seq)]],
  },
  {
    table: "records",
    columns: "seq, status",
    code: "status_changed",
    what: "The status of record",
    rowsOf: (catalog, seq) => ifAny(catalog.status(seq)),
  },
  {
    table: "parents",
    columns: "child, parent",
    code: "parent_link_changed",
    what: "A parent link of record",
    rowsOf: (catalog, seq) => catalog.parents(seq).map((parent) => [parent.seq]),
  },
  {
    table: "record_parties",
    columns: "record, party, role",
    code: "subject_link_changed",
    what: "A subject or source link of record",
    fromBodies: true,
    rowsOf: (catalog, seq) => catalog.partyLinks(seq).map(({ party, role }) => [party, role]),
  },
  {
    table: "parties",
    columns: "seq, id",
    code: "party_changed",
    what: "The party of entry",
    fromBodies: true,
    rowsOf: (catalog, seq) => ifAny(catalog.partyId(seq)),
  },
  {
    table: "changes",
    columns: "owner, seq",
    code: "history_changed",
    what: "The history of entry",
    fromBodies: true,
    rowsOf: (catalog, seq) => catalog.changes(seq).map((change) => [change]),
  },
  {
    table: "lost",
    columns: "seq",
    code: "loss_changed",
    what: "The loss of entry",
    fromBodies: true,
    rowsOf: (catalog, seq) => (catalog.isLost(seq) ? [[]] : []),
  },
  {
    table: "events",
    columns: "seq, action",
    code: "event_changed",
    what: "The listing of event",
    rowsOf: (catalog, seq) => (OWNED.includes(catalog.kindOf(seq) ?? "") ? [] : [[catalog.kindOf(seq)]]),
  },
  {
    table: "tombstones",
    columns: "seq, erased, owner, erasure",
    code: "tombstone_changed",
    what: "The listing of tombstone",
    rowsOf: (catalog, seq) =>
      catalog.kindOf(seq) === "tombstone"
        ? [[catalog.erasedWithin(seq + 1), catalog.erasedBy(seq)[0], catalog.requestOf(seq)]]
        : [],
  },
];

const textOf = (rows: Cells[]) =>
  rows
    .map((row) => JSON.stringify(row))
    .sort()
    .join();

/** The `seq` of each entry whose rows are not those that the catalog gives. */
function* differences(sql: Sql, catalog: Catalog, { table, columns, rowsOf }: Derived): Generator<number> {
  const query = sql.database.prepare(`SELECT ${columns} FROM ${table} ORDER BY 1`).raw();
  let [seq, found] = [0, [] as Cells[]];
  function* upTo(end: number) {
    for (; seq < Math.min(end, catalog.size); seq++, found = []) {
      const expected = rowsOf(catalog, seq);
      if (expected.length + found.length > 0 && textOf(expected) !== textOf(found)) yield seq;
    }
  }
  for (const [about, ...cells] of query.iterate() as Iterable<[number, ...Cells]>) {
    yield* upTo(about);
    if (about === seq && seq < catalog.size) found.push(cells);
    else yield about;
  }
  yield* upTo(catalog.size);
}

/** Call with a catalog that a replay has proven. */
export function checkFormat1(store: Reader, problems: Problems): void {
  const { sql, catalog } = partsOf(store);
  const allOpened = catalog.unreadEntries().length === 0;
  for (const derived of DERIVED.filter(({ fromBodies }) => allOpened || !fromBodies)) {
    for (const seq of differences(sql, catalog, derived)) {
      const about = aboutEntry(catalog, seq);
      problems.add(derived.code, `${derived.what} ${about.id ?? seq} differs from what the log says.`, about);
    }
  }
  if (!keyPartMarkIn(sql).isSound) problems.add("journal_changed", "The mark of the last key part is outside the log.");
  if (sql.value("SELECT 1 FROM segments WHERE kind NOT IN ('terms', 'vectors') LIMIT 1")) {
    problems.add("index_damaged", "The index has a segment of a kind that format 1 does not know.");
  }
}
