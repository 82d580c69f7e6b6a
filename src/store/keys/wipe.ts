import { existsSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../../../base/attempt.js";
import { removeLeftovers, syncFolder } from "../../../base/durable-file.js";
import { mendSchema, slotsObey } from "../check/schema.js";
import { partsOf } from "../parts.js";
import { isDamage } from "../sqlite/database.js";
import { FORMAT } from "../sqlite/schema.js";
import type { Store } from "../store.js";
import { notItsKeyring } from "./keyring-owner.js";

/** What SQLite, the locks, a recovery and the note of the keyring's place put after the database's name. */
const COMPANION = /^(-wal|-shm|-journal|\.l3lock|\.backuplock|\.recovering|\.where|\.lease-[0-9a-f]{32})$/;

/** For a panic that the log cannot take. It signs nothing and leaves no tombstone. False if any key may be left. */
export function destroyEveryKey(store: Store): boolean {
  const parts = partsOf(store);
  const { sql, custody, slots, caches } = parts;
  // Damage may have been the only reason given why a copy takes no write, and its keyring is another store's.
  if (custody.original !== undefined) throw notItsKeyring(custody.files.path, custody.original);
  const destroy = () => {
    const format = sql.value<number>("PRAGMA user_version") ?? FORMAT;
    mendSchema(sql, format);
    slots.destroyAll();
    return slotsObey(sql, format);
  };
  parts.condition = undefined;
  caches.rewound(0);
  return attempt(() => sql.locked(destroy)) ?? false;
}

/** Closes the store and removes its files. Returns their paths. */
export async function wipe(store: Store): Promise<string[]> {
  const { sql, custody, pin } = partsOf(store);
  const { path, keyring: keyringPath } = custody.files;
  const [database, keyring] = [realpathSync(path), realpathSync(keyringPath)];
  // A process that still has the file open must refuse it, and not go on writing to a file with no name.
  const mark = () => sql.run("UPDATE main.head SET master_key_id = 'wiped'");
  await store.write(mark, { despite: "anything" }).catch((error) => {
    if (!isDamage(error)) throw error;
    attempt(mark);
  });
  await store.close();
  const name = basename(database);
  const companions = readdirSync(dirname(database))
    .filter((sibling) => sibling.startsWith(name) && COMPANION.test(sibling.slice(name.length)))
    .map((sibling) => join(dirname(database), sibling));
  const files = [...new Set([keyring, keyringPath, database, path, ...companions])];
  const removed = files.filter((file) => existsSync(file));
  removeLeftovers(dirname(keyring), (sibling) => sibling === basename(keyring));
  for (const file of files) rmSync(file, { force: true, recursive: true });
  for (const folder of new Set([dirname(keyring), dirname(database)])) syncFolder(folder);
  return [...removed, ...pin.remove()];
}
