// Edits of a database, made from its schema alone. Each is a name, and a function of the open database.

import { pick, scaled } from "../../stress/support.js";
import { withDatabase } from "../../support/memory.js";

const pairsOf = (items) => items.flatMap((left, place) => items.slice(place + 1).map((right) => [left, right]));

export const tablesOf = (path) =>
  withDatabase(path, (database) =>
    database
      .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")
      .pluck()
      .all()
      .map((name) => {
        const columns = database.pragma(`table_info(${name})`);
        const rows = database.prepare(`SELECT ${columns.map((column) => column.name)} FROM ${name}`).all();
        return { name, columns, rows };
      }),
  );

/** The places of some rows, by chance. */
function placesIn({ name, rows }, count, ...labels) {
  const byChance = rows.map((_, place) => ({ place, turn: pick(2 ** 30, name, place, ...labels) }));
  return byChance
    .sort((a, b) => a.turn - b.turn)
    .slice(0, count)
    .map(({ place }) => place);
}

function whereIs({ columns }, row) {
  const keys = columns.some(({ pk }) => pk) ? columns.filter(({ pk }) => pk) : columns;
  return [keys.map(({ name }) => `${name} IS ?`).join(" AND "), keys.map(({ name }) => row[name])] as const;
}

function remove(database, table, row) {
  const [where, values] = whereIs(table, row);
  database.prepare(`DELETE FROM ${table.name} WHERE ${where}`).run(values);
}

function put(database, { name, columns }, row) {
  database.prepare(`INSERT OR REPLACE INTO ${name} VALUES (${columns.map(() => "?")})`).run(Object.values(row));
}

function change(database, table, row, fields) {
  remove(database, table, row);
  put(database, table, { ...row, ...fields });
}

/** What a value can become: a near miss, another row's, and nothing at all. */
function variantsOf(value, another, { type, notnull, pk }) {
  const nothing = { INTEGER: 0, TEXT: "", BLOB: Buffer.alloc(0) }[type] ?? 0;
  const common = [another, nothing, ...(notnull || pk ? [] : [null])];
  if (value === null) return [{ INTEGER: 1, BLOB: Buffer.from("x") }[type] ?? "x", ...common];
  if (typeof value === "number") return [value + 1, value - 1, value + 5, ...common];
  const bytes = Buffer.from(value);
  bytes[bytes.length >> 1] ^= 1;
  return [typeof value === "string" ? bytes.toString() : bytes, ...common];
}

function* editsOfColumns(table) {
  const { name, rows, columns } = table;
  for (const column of columns) {
    // A sample of single rows would miss the few that a question reads.
    const nearMiss = (row) => ({ [column.name]: variantsOf(row[column.name], undefined, column)[0] });
    const editOlderHalf = (database) => {
      for (const row of rows.slice(0, rows.length / 2)) change(database, table, row, nearMiss(row));
    };
    if (!column.pk && rows.length > 3)
      yield { name: `edit ${name}.${column.name} of the older half`, edit: editOlderHalf };
    for (const place of placesIn(table, scaled(1, 12), column.name)) {
      const row = rows[place];
      const variants = variantsOf(row[column.name], rows[(place + 1) % rows.length][column.name], column);
      const chosen = pick(variants.length, name, column.name, place);
      for (const [number, value] of variants.entries()) {
        if (!scaled(number === chosen, true) || value === row[column.name]) continue;
        const edit = (database) => change(database, table, row, { [column.name]: value });
        yield { name: `edit ${name}.${column.name} of row ${place} to variant ${number}`, edit };
      }
    }
  }
}

/** Each takes a table and the place of one of its rows. */
const ON_A_ROW = {
  delete: (database, table, place) => remove(database, table, table.rows[place]),
  repeat(database, table, place) {
    const row = table.rows[place];
    const key = table.columns.findLast(({ pk }) => pk)?.name;
    const last = table.rows.at(-1)[key];
    put(database, table, key ? { ...row, [key]: typeof last === "number" ? last + 1 : `${last}0` } : row);
  },
  swap(database, table, place) {
    const [row, next] = [table.rows[place], table.rows[(place + 1) % table.rows.length]];
    const keysOf = (from) =>
      Object.fromEntries(table.columns.filter(({ pk }) => pk).map(({ name }) => [name, from[name]]));
    put(database, table, { ...row, ...keysOf(next) });
    put(database, table, { ...next, ...keysOf(row) });
  },
};

function putBack(database, old, tables) {
  for (const table of old.filter(({ name }) => tables.some((wanted) => wanted.name === name))) {
    database.exec(`DELETE FROM ${table.name}`);
    for (const row of table.rows) put(database, table, row);
  }
}

function* editsOfRows(table, moments) {
  const { name, rows } = table;
  for (const [verb, act] of Object.entries(ON_A_ROW)) {
    const count = verb === "delete" ? scaled(Math.ceil(rows.length / 40), Infinity) : scaled(1, 12);
    for (const place of new Set([rows.length - 1, ...placesIn(table, count, verb)])) {
      yield { name: `${verb} row ${place} of ${name}`, edit: (database) => act(database, table, place) };
    }
  }
  const present = new Set(rows.map((row) => JSON.stringify(row)));
  for (const [moment, old] of moments.entries()) {
    if (scaled(moment !== pick(moments.length - 1, name) && moment !== moments.length - 1, false)) continue;
    yield { name: `put back ${name} from copy ${moment}`, edit: (database) => putBack(database, old, [table]) };
    const gone = old.find((then) => then.name === name).rows.filter((row) => !present.has(JSON.stringify(row)));
    for (const place of placesIn({ name, rows: gone }, scaled(1, 8), moment)) {
      yield {
        name: `put back old row ${place} of ${name} from copy ${moment}`,
        edit: (db) => put(db, table, gone[place]),
      };
    }
  }
}

function* editsOfSchema({ name, columns }) {
  const statements = [`DELETE FROM ${name}`];
  // SQLite lets nobody do these to its own tables.
  if (!name.startsWith("sqlite_")) {
    const events = ["INSERT", "UPDATE", "DELETE"];
    statements.push(
      events
        .map((on) => `CREATE TRIGGER mute_${on} BEFORE ${on} ON ${name} BEGIN SELECT RAISE(IGNORE); END`)
        .join("; "),
      `ALTER TABLE ${name} RENAME TO kept; CREATE VIEW ${name} AS SELECT * FROM kept LIMIT -1 OFFSET 1`,
      `ALTER TABLE ${name} RENAME COLUMN ${columns.at(-1).name} TO renamed`,
    );
  }
  for (const statement of statements) yield { name: statement, edit: (database) => database.exec(statement) };
}

function* editsOfPair(pair, moments) {
  const names = pair.map(({ name }) => name).join(" and ");
  const chosen = pick(moments.length - 1, names);
  for (const [moment, old] of moments.entries()) {
    // The newest copy differs least, and so is the likeliest to pass.
    if (!scaled(moment === chosen || (moment === moments.length - 1 && chosen === 0), true)) continue;
    yield { name: `put back ${names} from copy ${moment}`, edit: (database) => putBack(database, old, pair) };
  }
  const verbs = Object.keys(ON_A_ROW);
  for (const verb of scaled([verbs[pick(verbs.length, names, "verb")]], verbs)) {
    const edit = (database) => {
      for (const table of pair) ON_A_ROW[verb](database, table, pick(table.rows.length, names, verb));
    };
    yield { name: `${verb} a row in each of ${names}`, edit };
  }
}

export const applyEdit = (path, edit) =>
  withDatabase(path, (database) => {
    // The keys that an editor leaves in free pages are its own copies.
    database.exec("PRAGMA ignore_check_constraints = ON; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON");
    database.transaction(edit)(database);
  });

export const wholeCopy = (path) => (database) => {
  const old = tablesOf(path);
  putBack(database, old, old);
};

/** By what they are done to. `copies` are the paths of older copies. */
export function editsOf(allTables, copies) {
  const tables = allTables.filter(({ rows }) => rows.length > 0);
  const moments = copies.map(tablesOf);
  return {
    columns: tables.flatMap((table) => [...editsOfColumns(table)]),
    rows: tables.flatMap((table) => [...editsOfRows(table, moments)]),
    "whole tables": allTables.flatMap((table) => [...editsOfSchema(table)]),
    "pairs of tables": pairsOf(tables.filter(({ name }) => !name.startsWith("sqlite_"))).flatMap((pair) => [
      ...editsOfPair(pair, moments),
    ]),
    "all tables": copies.map((path, moment) => ({ name: `put back all from copy ${moment}`, edit: wholeCopy(path) })),
  };
}
