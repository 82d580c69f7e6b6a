// Reading around damage.

import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import type { GivenPassphrase } from "../../keys/given-passphrase.js";
import { masterKeyId, unlockKeyring } from "../../keys/keyring.js";
import { readKeyring } from "../../keys/keyring-file.js";
import { parseEntry } from "../ledger/entry.js";
import { Custody } from "./keys/custody.js";
import type { StoreFiles } from "./keys/keyring-place.js";
import type { Holder, StoreOptions } from "./parts.js";
import { Parts, partsOf } from "./parts.js";
import type { Reader } from "./reader.js";
import { Slots } from "./slots.js";
import { readHead, storeDamaged } from "./sqlite/database.js";
import type { Sql } from "./sqlite/sql.js";
import { Store } from "./store.js";

/** Whether every entry that the catalog lists is known to be the log's, and no other. It is not so only in salvage. */
export function isWhole(store: Reader): boolean {
  const { condition, log } = partsOf(store);
  return condition?.isProven !== false && (attempt(() => log.storedSize()) ?? 0) <= store.size;
}

export function pinState(store: Reader) {
  const { pin, condition } = partsOf(store);
  return { file: pin.files[0], isStuck: pin.isStuck, rollback: condition?.rollback };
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
  const genesis = parseEntry(sql.value("SELECT json FROM entries WHERE seq = 0") ?? "");
  if (head?.master_key_id === "wiped" || stored.store !== genesis?.id) return;
  const keyring = unlockKeyring(stored, passphrase);
  const masterId = masterKeyId(keyring.master);
  if (head?.store === keyring.store && head.master_key_id === masterId) return;
  const slots = new Slots(sql, keyring.master);
  const firstBodies = sql.rows<{ slot: number; owner: string }>("SELECT slot, owner FROM bodies LIMIT 8");
  if (!firstBodies.some(({ slot, owner }) => slots.open(slot, owner))) return;

  sql.run(`CREATE TEMP TABLE head AS SELECT * FROM main.head LIMIT ${head ? 1 : 0}`);
  if (!head) sql.run("INSERT INTO temp.head (one) VALUES (1)");
  sql.run("UPDATE temp.head SET one = 1, store = ?, master_key_id = ?", keyring.store, masterId);
  sql.refusal ??= storeDamaged("The store's head row is damaged, so it can only be read.", "head_damaged");
  return new Store(new Parts(sql, new Custody(keyring, files, passphrase), options));
}
