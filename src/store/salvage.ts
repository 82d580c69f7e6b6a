// Reading around damage.

import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import { masterKeyId, unlockKeyring } from "../../keys/keyring.js";
import { decrypt } from "../../keys/seal.js";
import type { Secret } from "../../keys/secret.js";
import { parseEntry } from "../ledger/entry.js";
import { Custody } from "./keys/custody.js";
import { KeyTree } from "./keys/key-tree.js";
import { afterErasures } from "./keys/renewal.js";
import { readStoredKeyring, type StoreFiles } from "./keys/stored-keyring.js";
import type { Holder, StoreOptions } from "./parts.js";
import { Parts, partsOf } from "./parts.js";
import type { Reader } from "./reader.js";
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

/** In format 1 the master key wraps the slots themselves. */
function opensKeys(sql: Sql, master: Uint8Array): boolean {
  if (attempt(() => new KeyTree(sql, master).root)) return true;
  const query = "SELECT owner, wrapped FROM bodies JOIN slots USING (slot) LIMIT 8";
  return sql.rows<{ owner: string; wrapped: Buffer }>(query).some((row) => decrypt(master, row.wrapped, row.owner));
}

/**
 * The head row names the keyring that fits. If it names another, and yet this one is the log's own and opens its
 * slots, then the row is at fault. A table in memory then stands in for it, and the store is open for reading.
 */
export function openDespiteHead(
  sql: Sql,
  failure: unknown,
  files: StoreFiles,
  { secret, ...options }: StoreOptions & { secret?: Secret | undefined },
): Store | undefined {
  if (!(failure instanceof MemsealError && BLAMED_ON_HEAD.includes(failure.code))) return;
  const head = attempt(() => readHead(sql));
  const stored = readStoredKeyring(sql, files);
  if (secret && !stored.scrypt && !stored.epoch) return;
  const genesis = parseEntry(sql.value("SELECT json FROM entries WHERE seq = 0") ?? "");
  if (head?.master_key_id === "wiped" || stored.store !== genesis?.id) return;
  const unlocked = unlockKeyring(stored, secret);
  const candidates = [unlocked, afterErasures(sql, unlocked, unlocked.since)];
  const keyring = candidates.find(({ master }) => opensKeys(sql, master));
  if (!keyring) return;
  const masterId = masterKeyId(keyring.master);
  if (head?.store === keyring.store && head.master_key_id === masterId) return;

  sql.run(`CREATE TEMP TABLE head AS SELECT * FROM main.head LIMIT ${head ? 1 : 0}`);
  if (!head) sql.run("INSERT INTO temp.head (one) VALUES (1)");
  sql.run("UPDATE temp.head SET one = 1, store = ?, master_key_id = ?", keyring.store, masterId);
  sql.refusal ??= storeDamaged("The store's head row is damaged, so it can only be read.", "head_damaged");
  return new Store(new Parts(sql, new Custody(keyring, files, secret), options));
}
