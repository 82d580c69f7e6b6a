// The live projections against those that a replay of the log built.

import type { Sql } from "../sqlite/sql.js";
import type { Problems } from "./problems.js";

interface Projection {
  table: string;
  /** Every column. The first is the `seq` of the entry that a difference is reported against. */
  columns: string;
  code: string;
  what: string;
  /** Built from bodies, so it cannot be replayed when one does not open. */
  fromBodies?: boolean;
  /** It has rows for every record, in the order of its first column. */
  large?: boolean;
}

const PROJECTIONS: Projection[] = [
  { table: "records", columns: "seq, status", code: "status_changed", what: "The status of record", large: true },
  { table: "parents", columns: "child, parent", code: "parent_link_changed", what: "A parent link of record" },
  {
    table: "record_parties",
    columns: "record, party, role",
    code: "subject_link_changed",
    what: "A subject or source link of record",
    fromBodies: true,
    large: true,
  },
  { table: "parties", columns: "seq, id", code: "party_changed", what: "The party of entry", fromBodies: true },
  { table: "changes", columns: "owner, seq", code: "history_changed", what: "The history of entry", fromBodies: true },
  { table: "lost", columns: "seq", code: "loss_changed", what: "The loss of entry", fromBodies: true },
  { table: "events", columns: "seq, action", code: "event_changed", what: "The listing of event" },
  {
    table: "tombstones",
    columns: "seq, erased, owner, erasure",
    code: "tombstone_changed",
    what: "The listing of tombstone",
  },
];

export const PROJECTION_NAMES = PROJECTIONS.map(({ table }) => table);

type Row = [seq: number, ...rest: (string | number)[]];

function compare(left: Row | undefined, right: Row | undefined): number {
  if (!left || !right) return left ? -1 : 1;
  for (const [column, value] of left.entries()) {
    const other = right[column] as string | number;
    if (value !== other) return value < other ? -1 : 1;
  }
  return 0;
}

const STRETCH = 16_384;

/** Compares a stretch at a time as one text, which is several times faster than row by row. */
function areAlike(live: Sql, replayed: Sql, { table, columns }: Projection): boolean {
  const [first] = columns.split(",");
  const agree = (query: string, ...range: number[]) => live.value(query, ...range) === replayed.value(query, ...range);
  // `quote` stops at a NUL.
  const stretch = `SELECT group_concat(concat_ws(' ', ${columns.replace(/\w+/g, "quote($&), octet_length($&)")}))
    FROM (SELECT * FROM ${table} WHERE ${first} >= ? AND ${first} < ? ORDER BY ${columns})`;
  const last = replayed.value<number>(`SELECT max(${first}) FROM ${table}`) ?? -1;
  for (let from = 0; from <= last; from += STRETCH) if (!agree(stretch, from, from + STRETCH)) return false;
  return agree(`SELECT count(*) FROM ${table}`);
}

/** The `seq` of each row that only one side has. */
function differences(live: Sql, replayed: Sql, { table, columns }: Projection): Set<number> {
  const walk = (sql: Sql) =>
    sql.database
      .prepare(`SELECT ${columns} FROM ${table} ORDER BY ${columns}`)
      .raw()
      .iterate() as IterableIterator<Row>;
  const [liveRows, replayedRows] = [walk(live), walk(replayed)];
  const differing = new Set<number>();
  try {
    let left: Row | undefined = liveRows.next().value;
    let right: Row | undefined = replayedRows.next().value;
    while (left || right) {
      const order = compare(left, right);
      if (order !== 0) differing.add(((order < 0 ? left : right) as Row)[0]);
      if (order <= 0) left = liveRows.next().value;
      if (order >= 0) right = replayedRows.next().value;
    }
  } finally {
    liveRows.return?.();
    replayedRows.return?.();
  }
  return differing;
}

export function checkProjections(live: Sql, replayed: Sql, problems: Problems, allBodiesOpened: boolean): void {
  for (const sql of [live, replayed]) sql.queued.flush();
  for (const projection of PROJECTIONS.filter(({ fromBodies }) => allBodiesOpened || !fromBodies)) {
    if (projection.large && areAlike(live, replayed, projection)) continue;
    for (const seq of differences(live, replayed, projection)) {
      const id = live.value<string>("SELECT id FROM entries WHERE seq = ?", seq);
      problems.add(projection.code, `${projection.what} ${id ?? seq} differs from what the log says.`, { seq, id });
    }
  }
}
