// A keyring lies in a file or, under a key provider, in the database, which then stands for its file too.
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { syncFolder } from "../../../base/durable-file.js";
import { encodeKeyring, type Keyring, parseKeyring, type StoredKeyring } from "../../../keys/keyring.js";
import { readKeyring, writeKeyring } from "../../../keys/keyring-file.js";
import { providerUnused } from "../../../keys/secret.js";
import type { Sql } from "../sqlite/sql.js";

export interface StoreFiles {
  path: string;
  keyring: string;
}

export const inDatabase = (path: string): StoreFiles => ({ path, keyring: path });
export const isInDatabase = ({ path, keyring }: StoreFiles) => keyring === path;

/** Format 1 has no such table. */
export function keyringInDatabase(sql: Sql): string | undefined {
  const hasTable = sql.value("SELECT 1 FROM sqlite_schema WHERE name = 'keyring'") !== undefined;
  // This is read before the schema is checked. A row without its column is a damaged keyring.
  const row = hasTable ? sql.row<{ json?: string }>("SELECT * FROM keyring") : undefined;
  return row && (row.json ?? "");
}

export function readStoredKeyring(sql: Sql, files: StoreFiles): StoredKeyring {
  if (!isInDatabase(files)) return readKeyring(files.keyring);
  const json = keyringInDatabase(sql);
  if (json === undefined) throw providerUnused();
  return parseKeyring(json, `in ${files.path}`);
}

/** Whoever replaced the file may have failed or died before this step, and a power cut would bring the old one back. */
export function trySyncKeyring(files: StoreFiles): boolean {
  try {
    if (!isInDatabase(files)) syncFolder(dirname(realpathSync(files.keyring)));
    return true;
  } catch {
    return false;
  }
}

/** Call only under the write lock. A file is replaced at once, and a row with the commit. */
export function writeStoredKeyring(sql: Sql, files: StoreFiles, keyring: Keyring): void {
  if (isInDatabase(files)) sql.run("REPLACE INTO keyring VALUES (1, ?)", encodeKeyring(keyring));
  else writeKeyring(files.keyring, keyring);
}
