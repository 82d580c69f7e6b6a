// Decides, as a transaction begins, whether the store can be trusted with it.

import { storeSucceeded } from "../../anchor/succession.js";
import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import { rebuildCatalog } from "./catalog/rebuild.js";
import { schemaChanges } from "./check/schema.js";
import { journalIn, keyPartMarkIn, takeNotedTimes } from "./format-1/outside.js";
import type { Condition, Parts } from "./parts.js";
import { byCatalog } from "./pin.js";
import { explain, isDamage, readHead, requireKnownFormat, schemaDamaged, storeDamaged } from "./sqlite/database.js";

/**
 * What a transaction goes on in spite of. With `tables`, a catalog that is damaged is rebuilt from the proven log. With
 * `anything`, it also works on a rolled-back store, and reads on a log that cannot be proven.
 */
export type Despite = "tables" | "anything";

/** The pin may have moved past this transaction's snapshot, so that only a later one can be held against it. */
export class PinMoved extends Error {}

function forgetCatalog(parts: Parts): void {
  parts.catalog.truncate(0);
  parts.caches.rewound(0);
  parts.isRebuilt = false;
}

function followHead(parts: Parts): void {
  const { sql, catalog, outside } = parts;
  const head = readHead(sql);
  outside.journal.follow(head);
  // Another process may have read what this one could not.
  if (parts.isRebuilt || catalog.unreadEntries().length > 0) forgetCatalog(parts);
  outside.keyPartMark = parts.stored.keyPartMark(head);
  parts.roll.sealed = parts.stored.roll(head);
  const isExtended = parts.stored.follow(head);
  parts.caches.rewound(isExtended ? catalog.size : 0);
}

function followFormat1(parts: Parts): void {
  const { sql, outside } = parts;
  forgetCatalog(parts);
  const journal = attempt(() => journalIn(parts));
  outside.journal.standIn(journal?.isWhole ? journal.values : undefined);
  outside.journal.revision = undefined;
  outside.keyPartMark = attempt(() => keyPartMarkIn(sql).mark);
}

/** Entries behind the head are forged, or else the head was put back and they are the newer truth. */
function overrunFault({ log, catalog }: Parts): MemsealError | undefined {
  if ((attempt(() => log.storedSize()) ?? 0) <= catalog.size) return undefined;
  return storeDamaged("The log has entries that its signed checkpoint does not cover.", "log_damaged");
}

function examine(parts: Parts): Condition {
  const { sql, custody, outside, log } = parts;
  const condition: Condition = { format: requireKnownFormat(sql, custody.files.path) };
  if (schemaChanges(sql, condition.format).canMislead) {
    condition.tables = schemaDamaged();
  }
  try {
    if (condition.format === 1) followFormat1(parts);
    else {
      followHead(parts);
      condition.tables ??= overrunFault(parts);
    }
  } catch (error) {
    forgetCatalog(parts);
    const failure = explain(error);
    if (isDamage(failure)) condition.tables ??= failure;
    else if (!condition.tables) throw failure;
  } finally {
    const { revision } = outside.journal;
    parts.sealed = { checkpoint: attempt(() => log.storedCheckpoint()) ?? null, outside: outside.digest, revision };
  }
  return condition;
}

export function rebuild(parts: Parts): void {
  forgetCatalog(parts);
  parts.isRebuilt = true;
  try {
    const isProven = rebuildCatalog(parts);
    if (parts.condition?.format === 1) attempt(() => takeNotedTimes(parts));
    if (parts.condition) parts.condition.isProven = isProven;
  } catch (error) {
    parts.condition = undefined;
    throw error;
  }
}

/** Never call it with what is not yet committed. */
export function movePin({ pin, catalog, sealed, condition }: Parts, isAccepted = false): void {
  if (sealed.checkpoint === null) return;
  const outside = condition?.format === 1 ? undefined : sealed.outside;
  pin.moveTo(catalog, { checkpoint: sealed.checkpoint, outside, revision: sealed.revision }, isAccepted);
}

function askPin(parts: Parts, condition: Condition, isWrite: boolean): void {
  const { pin, catalog, sealed } = parts;
  // It is read each time: a process whose file was swapped away from under it sees no commit, while the pin goes on.
  const hasMoved = pin.reload();
  if (!hasMoved && condition.rollback !== undefined) return;
  // A store can be turned back into format 1, whose journal anybody can write.
  const rollback = pin.rollback(
    byCatalog(catalog),
    condition.format === 1 ? sealed.outside : undefined,
    sealed.revision,
  );
  if (rollback && hasMoved && !isWrite) {
    condition.rollback = undefined;
    throw new PinMoved();
  }
  condition.rollback = rollback ?? null;
  if (!rollback && !parts.isRebuilt) movePin(parts);
}

export const logUnproven = () => storeDamaged("The log does not match its signed checkpoint.", "log_damaged");

function unreadFault({ catalog }: Parts): MemsealError | undefined {
  const { length } = catalog.unreadEntries();
  if (length === 0) return undefined;
  const what = `The store cannot tell whose ${length} of its entries are, because their bodies do not open.`;
  return new MemsealError(
    "record_damaged",
    `${what} \`memseal verify\` names them: forget them by their ids, or recover a backup.`,
  );
}

/** Throws unless the catalog in memory is the whole truth of the open transaction's snapshot, or `despite` excuses it. */
export function admit(parts: Parts, isWrite: boolean, despite?: Despite): void {
  parts.condition ??= examine(parts);
  const { condition, catalog } = parts;
  if (condition.tables && !despite) {
    if (condition.isProven === false) throw logUnproven();
    // A head that is not the sealed one is the log's fault, if the log no longer ends at it.
    if (catalog.size === 0) parts.log.nextSeq();
    throw condition.tables;
  }
  if (catalog.size === 0 && condition.isProven === undefined) rebuild(parts);
  if (condition.isProven === false) {
    if (despite === "anything" && !isWrite) return;
    throw logUnproven();
  }
  askPin(parts, condition, isWrite);
  if (condition.rollback && despite !== "anything") throw condition.rollback;
  const unread = despite ? undefined : unreadFault(parts);
  if (unread) throw unread;
  if (isWrite && !despite && condition.format === 1) throw parts.notUpgraded ?? upgradeNeeded();
  const retirement = isWrite && despite !== "anything" && condition.format !== 1 && parts.outside.journal.retirement();
  if (retirement) throw storeSucceeded(retirement);
}

const upgradeNeeded = () =>
  new MemsealError("store_changed", "The store is of format 1. Open it again, which upgrades it.");
