import { existsSync } from "node:fs";
import { attempt } from "../../base/attempt.js";
import type { GivenPassphrase } from "../../keys/given-passphrase.js";
import type { Keyring } from "../../keys/keyring.js";
import { apply } from "./apply.js";
import { upgradeTables } from "./format-1/upgrade.js";
import { Custody } from "./keys/custody.js";
import { type Adoption, notItsKeyring, otherDatabase } from "./keys/keyring-owner.js";
import { dropKeyringNote, findKeyring, type NamedFiles, type StoreFiles } from "./keys/keyring-place.js";
import { checkCanCreate, createKeyring, isUnborn, keyringForReading, openKeyring } from "./keys/keyring-steps.js";
import { keysAreCurrent, settleKeys } from "./keys/rotation.js";
import { Parts, type StoreOptions } from "./parts.js";
import { openDespiteHead } from "./salvage.js";
import { connectOrSnapshot, explain, noStore, requireKnownFormat } from "./sqlite/database.js";
import { tryPurge } from "./sqlite/purge.js";
import type { Sql } from "./sqlite/sql.js";
import { Store } from "./store.js";

export interface StoreRequest extends NamedFiles, StoreOptions {
  passphrase?: GivenPassphrase | undefined;
  create: boolean;
  adopt?: Adoption | undefined;
  /** Told of the keyring's file, if this call made it. */
  onNewKeyring?(file: string): void;
}

async function appendGenesis(parts: Parts): Promise<void> {
  const { sql, custody, log, options } = parts;
  const append = () => {
    if (!isUnborn(sql)) return;
    // A process of release 1 was cut short while it made the store.
    if (requireKnownFormat(sql, custody.files.path) === 1) upgradeTables(parts);
    sql.run("UPDATE head SET master_key_id = ?", custody.masterId);
    const now = options.clock();
    apply(parts, log.following({ type: "genesis", id: custody.keyring.store }, now), now);
  };
  await parts.queue.run(() => parts.transactions.run("write", append, { atOnce: true }));
}

async function partsOver(sql: Sql, files: StoreFiles, request: StoreRequest): Promise<Parts> {
  const { passphrase, adopt, ...options } = request;
  const under = (keyring: Keyring) => new Parts(sql, new Custody(keyring, files, passphrase), options);
  const keyring = openKeyring(sql, files, passphrase, adopt);
  const owner = otherDatabase(files, keyring);
  if (owner !== undefined) {
    // Nor may it finish a rotation that its original has begun.
    sql.refusal ??= notItsKeyring(files.path, owner);
    return under(keyringForReading(sql, files.keyring, keyring));
  }
  const parts = under(keyring);
  if (isUnborn(sql)) await appendGenesis(parts);
  if (keyring.previous || !keysAreCurrent(parts)) settleKeys(parts);
  return parts;
}

export async function openStore(request: StoreRequest): Promise<Store> {
  const { path, passphrase, create } = request;
  if (create) checkCanCreate(request, passphrase);
  if (create && !existsSync(path)) dropKeyringNote(path);
  const sql = connectOrSnapshot(path, create);
  const files = () => ({ path, keyring: findKeyring(sql, request) });
  try {
    if (isUnborn(sql)) {
      if (!create) throw noStore(path);
      const made = createKeyring(sql, request, await passphrase?.newLock());
      if (made !== undefined) request.onNewKeyring?.(made);
    }
    const parts = await partsOver(sql, files(), request);
    tryPurge(sql);
    return new Store(parts);
  } catch (error) {
    const failure = explain(error);
    const salvaged = attempt(() => openDespiteHead(sql, failure, files(), request));
    if (salvaged) return salvaged;
    sql.database.close();
    throw failure;
  }
}
