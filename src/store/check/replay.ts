import type { TreeHead } from "../../ledger/checkpoint.js";
import type { Entry } from "../../ledger/entry.js";
import { dayOf, parseEntry } from "../../ledger/entry.js";
import type { Body, OpenedBody } from "../bodies.js";
import type { Catalog } from "../catalog/catalog.js";
import { isFromBody, isPartyLink, isTaggedKind, rowOf, targetOf } from "../catalog/row.js";
import { checkFormat1 } from "../format-1/check.js";
import { partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import { isDamage, readHead } from "../sqlite/database.js";
import { FORMAT } from "../sqlite/schema.js";
import { BodyCheck } from "./bodies.js";
import { LogCheck } from "./log.js";
import type { Problems } from "./problems.js";
import { aboutEntry } from "./problems.js";
import { schemaChanges } from "./schema.js";
import type { Threads } from "./threads.js";

export interface Replayed {
  entry: Entry;
  opened: OpenedBody<Body>;
}

export interface ReplayOptions {
  /** An earlier tree head that the log must extend. */
  since?: TreeHead;
  /** Lets a higher room check what a body says against its entry. */
  onBody?(entry: Entry, opened: OpenedBody<Body>): void;
  threads?: Threads | undefined;
}

const areEqual = (some: number[], others: number[]) =>
  some.length === others.length && some.every((number, place) => number === others[place]);

/** Whether the catalog's row is the one that an entry makes. What a body that is gone once said is left out of it. */
function rowFollows(catalog: Catalog, entry: Entry, opened: OpenedBody<Body> | undefined): boolean {
  const held = catalog.row(entry.seq);
  const made = rowOf(entry, opened ? Date.parse(opened.body.at) : held.at, opened, catalog);
  const isKept = (link: number) =>
    opened ? !isPartyLink(link) || catalog.hasBody(targetOf(link)) : entry.type !== "party" && !isFromBody(link);
  // A row with no tag hides nothing, since its body is then opened for every name.
  const isUntagged = held.links.length === 0 && isTaggedKind(held.kind);
  const isUnopenedLoss = !opened && held.kind === "recovery";
  return (
    held.id === made.id &&
    held.at === made.at &&
    held.kind === made.kind &&
    held.status === made.status &&
    held.seal === made.seal &&
    dayOf(held.at) === entry.day &&
    (isUnopenedLoss || isUntagged || areEqual(held.links.filter(isKept), made.links.filter(isKept))) &&
    (!opened || (held.party === made.party && !held.isUnread))
  );
}

/**
 * Replays the whole log, and compares the store with it. It yields each body that is found sound, so that other checks
 * need not open it again. Run it to its end, inside one transaction.
 */
export function* replay(
  store: Reader,
  problems: Problems,
  { since, onBody, threads }: ReplayOptions = {},
): Generator<Replayed> {
  const parts = partsOf(store);
  const { catalog } = parts;
  const log = new LogCheck(parts, problems, since?.size);
  const bodies = new BodyCheck(parts, problems, threads);
  const differing: number[] = [];
  let size = 0;
  for (const row of store.log.storedRows()) {
    if (row.seq % 1024 === 0) store.reportProgress("verify", row.seq);
    const entry = parseEntry(row.json);
    log.see(row, entry);
    size++;
    if (entry?.seq !== row.seq || row.seq >= catalog.size) continue;
    try {
      const opened = "seal" in entry ? bodies.see(row, entry) : undefined;
      if (!rowFollows(catalog, entry, opened)) differing.push(row.seq);
      if (!opened) continue;
      onBody?.(entry, opened);
      yield { entry, opened };
    } catch {
      if (log.intact)
        problems.add("entry_malformed", `Entry ${row.seq} cannot be replayed.`, aboutEntry(catalog, row.seq));
      log.intact = false;
    }
  }
  log.finish();
  if (since) checkExtends(since, log.sinceRoot, size, problems);
  if (log.intact) {
    bodies.finish();
    for (const seq of differing) {
      problems.add(
        "catalog_changed",
        `The catalog's row for entry ${seq} differs from what the log says.`,
        aboutEntry(catalog, seq),
      );
    }
  }
  checkTables(store, problems, log.intact);
}

/** All that is neither an entry, a body nor the index. */
function checkTables(store: Reader, problems: Problems, logIsIntact: boolean): void {
  const { sql, condition, stored, outside } = partsOf(store);
  const { added, missing } = schemaChanges(sql, condition?.format ?? FORMAT);
  if (added.length + missing.length > 0) {
    problems.add(
      "schema_changed",
      `${Math.max(added.length, missing.length)} of the database's tables, indexes or triggers are not memseal's.`,
    );
  }
  const expectSound = (code: string, check: () => void) => {
    try {
      check();
    } catch (error) {
      if (!isDamage(error)) throw error;
      problems.add(code, error.message);
    }
  };
  if (condition?.rollback) problems.add("rollback", condition.rollback.message);
  if (!logIsIntact || missing.length > 0) return;
  if (condition?.format === 1) checkFormat1(store, problems);
  else expectSound("catalog_changed", () => stored.check(readHead(sql)));
  expectSound("journal_changed", () => outside.journal.check(condition?.format === 1));
}

function checkExtends(since: TreeHead, rootThen: string | undefined, size: number, problems: Problems): void {
  if (rootThen === undefined) {
    problems.add("rollback", `The log has ${size} entries, and an earlier checkpoint signs ${since.size}.`);
  } else if (rootThen !== since.root) {
    problems.add("fork", `The first ${since.size} entries are not those that the earlier checkpoint signs.`);
  }
}
