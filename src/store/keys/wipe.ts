import { existsSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { removeLeftovers, syncFolder } from "../../../base/durable-file.js";
import { partsOf } from "../parts.js";
import type { Store } from "../store.js";

/** What SQLite, the locks, a recovery and the note of the keyring's place put after the database's name. */
const COMPANION = /^(-wal|-shm|-journal|\.l3lock|\.backuplock|\.recovering|\.where|\.lease-[0-9a-f]{32})$/;

/** Closes the store and removes its files. Returns their paths. */
export async function wipe(store: Store): Promise<string[]> {
  const { sql, custody } = partsOf(store);
  const { path, keyring: keyringPath } = custody.files;
  const [database, keyring] = [realpathSync(path), realpathSync(keyringPath)];
  // A process that still has the file open must refuse it, and not go on writing to a file with no name.
  await store.write(() => sql.run("UPDATE head SET master_key_id = 'wiped'"));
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
  return removed;
}
