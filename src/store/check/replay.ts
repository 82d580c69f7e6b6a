import type { TreeHead } from "../../ledger/checkpoint.js";
import type { Entry } from "../../ledger/entry.js";
import type { Body, OpenedBody } from "../bodies.js";
import type { Parts } from "../parts.js";
import { partsOf } from "../parts.js";
import { Projections } from "../projections.js";
import type { Reader } from "../reader.js";
import { MIGRATIONS, PROJECTION_TABLES } from "../sqlite/schema.js";
import { Sql } from "../sqlite/sql.js";
import { BodyCheck } from "./bodies.js";
import { LogCheck, parseEntry } from "./log.js";
import type { Problems } from "./problems.js";
import { checkProjections } from "./projections.js";

export interface Replayed {
  entry: Entry;
  opened: OpenedBody<Body>;
}

export interface ReplayOptions {
  /** An earlier tree head that the log must extend. */
  since?: TreeHead;
  /** Lets a higher room check what a body says against its entry. */
  onBody?(entry: Entry, opened: OpenedBody<Body>): void;
}

/**
 * Replays the whole log into scratch tables and compares the store with the result. It yields each body that is found
 * sound, so that other checks need not open it again. Run it to its end, inside one transaction.
 */
export function* replay(store: Reader, problems: Problems, { since, onBody }: ReplayOptions = {}): Generator<Replayed> {
  const parts = partsOf(store);
  checkNothingAdded(parts, problems);
  // A replay never looks records up by party, and that index is the dearest to fill.
  const scratch = Sql.inMemory(`${PROJECTION_TABLES}; DROP INDEX record_parties_by_party; BEGIN`);
  try {
    const replayed = new Projections(scratch, (id) => store.log.seqOf(id));
    const log = new LogCheck(parts, problems, since?.size);
    const bodies = new BodyCheck(parts, problems);
    for (const row of store.log.rows(Number.MIN_SAFE_INTEGER)) {
      if (row.seq % 1024 === 0) store.reportProgress("verify", row.seq);
      const entry = parseEntry(row.json);
      log.see(row, entry);
      if (entry?.seq !== row.seq) continue;
      try {
        const opened = "seal" in entry ? bodies.see(row, entry) : undefined;
        replayed.apply(entry, opened);
        if (!opened) continue;
        onBody?.(entry, opened);
        yield { entry, opened };
      } catch {
        if (log.intact) problems.add("entry_malformed", `Entry ${row.seq} cannot be replayed.`, row);
        log.intact = false;
      }
    }
    log.finish();
    if (since) checkExtends(since, log.sinceRoot, store.size, problems);
    if (!log.intact) return;
    bodies.finish();
    checkProjections(parts.sql, scratch, problems, bodies.allOpened);
  } finally {
    scratch.database.close();
  }
}

/** A trigger, a column or an index could keep a copy of each key, and a trigger could keep it from being destroyed. */
function checkNothingAdded({ sql }: Parts, problems: Problems): void {
  // Only its statement says what an object is: any can be given a name and a type that pass for SQLite's own.
  const query = "SELECT sql FROM main.sqlite_schema WHERE sql IS NOT NULL";
  const fresh = Sql.inMemory([...MIGRATIONS, "ANALYZE"].join(";"));
  const ours = new Set(fresh.values<string>(query));
  fresh.database.close();
  const added = sql.values<string>(query).filter((object) => !ours.has(object)).length;
  if (added > 0)
    problems.add("schema_changed", `${added} of the database's tables, indexes or triggers are not memseal's.`);
}

function checkExtends(since: TreeHead, rootThen: string | undefined, size: number, problems: Problems): void {
  if (rootThen === undefined) {
    problems.add("rollback", `The log has ${size} entries, and an earlier checkpoint signs ${since.size}.`);
  } else if (rootThen !== since.root) {
    problems.add("fork", `The first ${since.size} entries are not those that the earlier checkpoint signs.`);
  }
}
