// A trigger, a column or an index could keep a copy of each key, and a trigger could keep it from being destroyed.
import { FORMAT_1_SCHEMA } from "../format-1/schema.js";
import { SCHEMA } from "../sqlite/schema.js";
import type { Sql } from "../sqlite/sql.js";

interface SchemaObject {
  type: string;
  name: string;
  sql: string;
}

/** Those of AUTOINCREMENT and ANALYZE. */
const SQLITES_OWN = [
  "CREATE TABLE sqlite_sequence(name,seq)",
  "CREATE TABLE sqlite_stat1(tbl,idx,stat)",
  "CREATE TABLE sqlite_stat4(tbl,idx,neq,nlt,ndlt,sample)",
];

/** Only its statement says what an object is: any can be given a name and a type that pass for SQLite's own. */
export function schemaChanges(sql: Sql, format: number) {
  const ours = Object.values(format === 1 ? FORMAT_1_SCHEMA : SCHEMA);
  const found = sql.rows<SchemaObject>("SELECT type, name, sql FROM main.sqlite_schema WHERE sql IS NOT NULL");
  const added = found.filter((object) => !ours.includes(object.sql) && !SQLITES_OWN.includes(object.sql));
  const missing = ours.filter((statement) => !found.some((object) => object.sql === statement));
  // A table of somebody else's, such as a replication tool adds, changes no answer.
  const canMislead = missing.length > 0 || added.some((object) => !object.sql.startsWith("CREATE TABLE "));
  return { added, missing, canMislead };
}

/** Drops what was added, and makes what is missing. One of our own tables that was altered is left as it is. */
export function mendSchema(sql: Sql, format: number): void {
  const ours = format === 1 ? FORMAT_1_SCHEMA : SCHEMA;
  for (const { name, type: given } of schemaChanges(sql, format).added) {
    // SQLite loads no object whose type does not begin so, whereas a statement can be spelt in many ways.
    const [type = "TABLE"] = /^(?:INDEX|TRIGGER|VIEW)/.exec(String(given).toUpperCase()) ?? [];
    if (type !== "TABLE" || !Object.hasOwn(ours, name))
      sql.database.exec(`DROP ${type} IF EXISTS main."${name.replaceAll('"', '""')}"`);
  }
  for (const statement of schemaChanges(sql, format).missing) {
    sql.database.exec(statement.replace(/^CREATE (TABLE|(UNIQUE )?INDEX)/, "$& IF NOT EXISTS"));
  }
}

/** Whether an overwrite of a slot does just that. An altered table, or a trigger, can ignore it. */
export function slotsObey(sql: Sql, format: number): boolean {
  const { added, missing } = schemaChanges(sql, format);
  return !missing.includes(SCHEMA.slots) && added.every((object) => object.sql.startsWith("CREATE TABLE "));
}
