import { MemsealError } from "../../../base/error.js";
import { mendTables } from "../check/mend.js";
import { type Problem, Problems } from "../check/problems.js";
import { schemaChanges } from "../check/schema.js";
import { restateKeyring, settleKeys } from "../keys/rotation.js";
import { noticeOnStandardError, partsOf } from "../parts.js";
import { Reader } from "../reader.js";
import { isDamage, requireKnownFormat } from "../sqlite/database.js";
import { tryPurge } from "../sqlite/purge.js";
import { SCHEMA } from "../sqlite/schema.js";
import type { Store } from "../store.js";
import type { Writer } from "../writer.js";
import { checkFormat1 } from "./check.js";

interface Index {
  check(store: Reader): Problem[];
  rebuild(store: Writer): void;
}

/** A body that does not open is no obstacle: it stays as it is, and is as damaged in format 2. */
function requireUntouched(store: Reader, index: Index): void {
  const { sql, log, outside } = partsOf(store);
  // A replay stops at the checkpoint, and so does not see entries that were added behind it.
  log.nextSeq();
  const problems = new Problems();
  const { added, canMislead } = schemaChanges(sql, 1);
  const isInTheWay = added.some(({ name }) => Object.hasOwn(SCHEMA, name.toLowerCase()));
  if (canMislead || isInTheWay) problems.add("schema_changed", "Its tables, indexes or triggers are not memseal's.");
  else checkFormat1(store, problems);
  if (outside.journal.digest === undefined) problems.add("journal_changed", "Its journal of anchors is damaged.");
  const first = problems.list()[0] ?? index.check(store)[0];
  if (!first) return;
  const cure =
    "`memseal verify` lists what is wrong, and `memseal repair` builds it again from the log and upgrades it.";
  throw new MemsealError("tables_damaged", `${first.message} ${cure}`);
}

function notUpgraded(cause: MemsealError): MemsealError {
  const state = "The store is of format 1 and was not upgraded, so it takes no write";
  return cause.prefixed(isDamage(cause) ? `${state}.` : `${state} until it is opened again.`);
}

/**
 * Upgrades a store of format 1, whose log the write has by then proven. If that cannot be done, the store is read
 * through a catalog in memory, and each write fails with the reason.
 */
export async function migrate(store: Store, index: Index, onNotice = noticeOnStandardError): Promise<void> {
  const parts = partsOf(store);
  const { sql, custody } = parts;
  if (sql.refusal || requireKnownFormat(sql, custody.files.path) !== 1) return;
  function upgrade(writer: Writer): boolean {
    // Another process was first.
    if (parts.condition?.format !== 1) return false;
    // A writer sees the segments only as format 2 has them.
    requireUntouched(new Reader(parts), index);
    mendTables(writer);
    index.rebuild(writer);
    return true;
  }
  try {
    const isUpgraded = await store.write(upgrade, { despite: "tables" });
    if (isUpgraded) {
      // The catalog in memory is now the sealed one, and need not be loaded a second time.
      parts.isRebuilt = false;
      onNotice(`${custody.files.path} was upgraded to format 2, which earlier releases do not open.`);
    }
  } catch (error) {
    if (!(error instanceof MemsealError)) throw error;
    // What was written in vain may be what fills the disk.
    tryPurge(sql, { evenUnmarked: true });
    // The pin speaks for itself, and only until the store is accepted.
    if (error.code === "rolled_back") return;
    parts.notUpgraded = notUpgraded(error);
    onNotice(parts.notUpgraded.message);
    return;
  }
  // A rotation that release 1 left unfinished had to wait.
  settleKeys(parts);
  // It gains the verifier key. One that cannot be replaced still opens the store.
  await restateKeyring(store).catch(() => {});
}
