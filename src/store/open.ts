import { existsSync } from "node:fs";
import { attempt } from "../../base/attempt.js";
import type { Keyring } from "../../keys/keyring.js";
import { GivenProvider, withEpochs } from "../../keys/providers/given-provider.js";
import { apply } from "./apply.js";
import { upgradeTables } from "./format-1/upgrade.js";
import { Custody } from "./keys/custody.js";
import { firstEpoch, logEpochs, newEpochId } from "./keys/epochs.js";
import { identityOf } from "./keys/identity.js";
import { type Adoption, notItsKeyring, otherDatabase } from "./keys/keyring-owner.js";
import { dropKeyringNote, findKeyring, type NamedFiles } from "./keys/keyring-place.js";
import {
  checkCanCreate,
  createKeyring,
  isUnborn,
  keyringForReading,
  needsKeyring,
  openKeyring,
} from "./keys/keyring-steps.js";
import { followKeys, isKeyringBehind, settleKeys } from "./keys/rotation.js";
import type { StoreFiles } from "./keys/stored-keyring.js";
import { Parts, type StoreOptions } from "./parts.js";
import { claimPath } from "./pin.js";
import { openDespiteHead } from "./salvage.js";
import { connectOrSnapshot, explain, noStore, readHead, requireKnownFormat } from "./sqlite/database.js";
import { tryPurge } from "./sqlite/purge.js";
import type { Sql } from "./sqlite/sql.js";
import { Store } from "./store.js";
import { Writer } from "./writer.js";

export interface StoreRequest extends NamedFiles, StoreOptions {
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
    parts.noteMaster();
    const now = options.clock();
    apply(parts, log.following({ type: "genesis", id: custody.keyring.store }, now), now);
    const { epoch } = custody.keyring.lock ?? {};
    if (epoch) logEpochs(new Writer(parts), firstEpoch(epoch, identityOf(custody.files.path)));
  };
  await parts.queue.run(() => parts.transactions.run("write", append, { atOnce: true }));
}

async function partsOver(sql: Sql, files: StoreFiles, request: StoreRequest): Promise<Parts> {
  const { secret, adopt, ...options } = request;
  const under = (keyring: Keyring) => new Parts(sql, new Custody(keyring, files, secret), options);
  const keyring = openKeyring(sql, files, secret, adopt);
  const owner = otherDatabase(files, keyring);
  if (owner !== undefined) {
    // Nor may it finish a rotation that its original has begun.
    sql.refusal ??= notItsKeyring(files.path, owner);
    return under(keyringForReading(sql, files.keyring, keyring));
  }
  const parts = under(keyring);
  if (isUnborn(sql)) await appendGenesis(parts);
  if (keyring.previous || !followKeys(parts)) settleKeys(parts);
  // An erasure was cut short, or could not replace the keyring. Nothing waits for this try.
  else if (parts.custody.keyring !== keyring && isKeyringBehind(parts)) attempt(() => settleKeys(parts, true));
  return parts;
}

export async function openStore(request: StoreRequest): Promise<Store> {
  const { path, secret, create } = request;
  if (create) checkCanCreate(request);
  if (create && !existsSync(path)) dropKeyringNote(path);
  const sql = connectOrSnapshot(path, create);
  const files = () => ({ path, keyring: findKeyring(sql, request) });
  try {
    const isNew = isUnborn(sql);
    if (isNew) {
      if (!create) throw noStore(path);
      const newLock = () => (secret instanceof GivenProvider ? secret.newLock(newEpochId()) : secret?.newLock());
      const made = needsKeyring(sql, request) ? createKeyring(sql, request, await newLock()) : undefined;
      if (made !== undefined) request.onNewKeyring?.(made);
    }
    if (isNew && request.pin === undefined) claimPath(readHead(sql).store, path);
    const parts = await withEpochs(() => partsOver(sql, files(), request));
    tryPurge(sql);
    return new Store(parts);
  } catch (error) {
    const failure = explain(error);
    const salvaged = await withEpochs(() => openDespiteHead(sql, failure, files(), request)).catch(() => {});
    if (salvaged) return salvaged;
    sql.database.close();
    throw failure;
  }
}
