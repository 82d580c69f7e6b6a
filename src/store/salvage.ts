// Reading around damage.

import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import type { GivenPassphrase } from "../../keys/given-passphrase.js";
import { masterKeyId, unlockKeyring } from "../../keys/keyring.js";
import { readKeyring } from "../../keys/keyring-file.js";
import { Bodies } from "./bodies.js";
import { Custody } from "./keys/custody.js";
import type { StoreFiles } from "./keys/keyring-place.js";
import type { Holder, StoreOptions } from "./parts.js";
import { Parts, partsOf } from "./parts.js";
import type { Reader } from "./reader.js";
import { Slots } from "./slots.js";
import { readHead, storeDamaged } from "./sqlite/database.js";
import type { Sql } from "./sqlite/sql.js";
import { Store } from "./store.js";

/** How many entries the log should have, even if its last pages are gone or a row's number is wrong. */
export function expectedSize(store: Reader): number {
  const { log, custody, sql } = partsOf(store);
  const signed = attempt(() => custody.checkpoints.openCheckpoint(log.storedCheckpoint() ?? "")?.size);
  if (signed !== undefined && signed === attempt(() => log.size)) return signed;
  const counted = attempt(() => sql.value<number>("SELECT count(*) FROM entries"));
  if (signed === undefined && counted === undefined)
    throw storeDamaged("Neither the log nor its checkpoint can be read.");
  return Math.max(signed ?? 0, counted ?? 0);
}

/** Why the store was opened for reading only, if damage is the reason. */
export function damageAtOpen(store: Holder): { code: string } | undefined {
  const { refusal } = partsOf(store).sql;
  return refusal?.code.endsWith("_damaged") ? refusal : undefined;
}

const BLAMED_ON_HEAD = ["keyring_mismatch", "keyring_stale", "store_damaged"];

/**
 * The head row names the keyring that fits. If it names another, and yet this one is the log's own and opens its
 * slots, then the row is at fault. A table in memory then stands in for it, and the store is open for reading.
 */
export function openDespiteHead(
  sql: Sql,
  failure: unknown,
  files: StoreFiles,
  { passphrase, ...options }: StoreOptions & { passphrase?: GivenPassphrase | undefined },
): Store | undefined {
  if (!(failure instanceof MemsealError && BLAMED_ON_HEAD.includes(failure.code))) return;
  const head = attempt(() => readHead(sql));
  const stored = readKeyring(files.keyring);
  if (passphrase !== undefined && !stored.scrypt) return;
  if (head?.master_key_id === "wiped" || stored.store !== sql.value("SELECT id FROM entries WHERE seq = 0")) return;
  const keyring = unlockKeyring(stored, passphrase);
  const masterId = masterKeyId(keyring.master);
  if (head?.store === keyring.store && head.master_key_id === masterId) return;
  const bodies = new Bodies(sql, new Slots(sql, keyring.master));
  if (!sql.values<number>("SELECT seq FROM bodies LIMIT 8").some((seq) => bodies.sealed(seq)?.key)) return;

  sql.run("CREATE TEMP TABLE head (one, store, master_key_id, checkpoint, purge_pending, key_part, segment_version)");
  sql.run(
    "INSERT INTO temp.head VALUES (1, ?, ?, ?, ?, ?, ?)",
    ...[keyring.store, masterId, head?.checkpoint ?? null, head?.purge_pending ?? null],
    ...[head?.key_part ?? null, head?.segment_version ?? 0],
  );
  sql.refusal ??= storeDamaged("The store's head row is damaged, so it can only be read.", "head_damaged");
  return new Store(new Parts(sql, new Custody(keyring, files, passphrase), options));
}
