// Each database has a keyring of its own. A copy that wrote through its original's could rotate or wipe it.
import { statSync } from "node:fs";
import { MemsealError, type OptionSpeller } from "../../../base/error.js";
import { atOpening, keyringOption } from "../../../base/wording.js";
import type { Keyring } from "../../../keys/keyring.js";
import { connectOrSnapshot, type Head, readHead } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import {
  besideDatabase,
  couldOutliveKeyringFolder,
  isInKeyringFolder,
  isSamePlace,
  realPath,
} from "./keyring-place.js";
import { fittedEither } from "./renewal.js";
import { isInDatabase, type StoreFiles } from "./stored-keyring.js";

/** What a database is that lies at another path than its keyring records. */
export const ADOPTIONS = ["moved", "copy"] as const;
export type Adoption = (typeof ADOPTIONS)[number];

const adoptOption = (option: OptionSpeller, as: Adoption) => atOpening(option, `adopt: "${as}"`, `--adopt ${as}`);

/** The file that a keyring named `<file>.key` lies beside. */
function neighbourOf(keyring: string): string | undefined {
  const [, file] = /^(.+)\.key$/s.exec(realPath(keyring)) ?? [];
  return file !== undefined && statSync(file, { throwIfNoEntry: false })?.isFile() ? realPath(file) : undefined;
}

/** The path that a keyring is to record. One that lies beside its database records none, and so travels with it. */
export function pathToRecord({ path, keyring }: StoreFiles): string | undefined {
  const isBeside = realPath(keyring) === besideDatabase(path) || neighbourOf(keyring) === realPath(path);
  return isBeside ? undefined : realPath(path);
}

/** The database that the keyring belongs to, if not the one at `files.path`. A copy does not win it by lying beside it. */
export function otherDatabase(files: StoreFiles, { database }: Keyring): string | undefined {
  const owner = database ?? neighbourOf(files.keyring);
  return owner === undefined || isSamePlace(owner, files.path) ? undefined : owner;
}

export const notItsKeyring = (path: string, owner: string) =>
  new MemsealError(
    "store_elsewhere",
    (option) =>
      `${path} can only be read, because its keyring belongs to ${owner}. Open it once with ${adoptOption(option, "moved")} if the store was moved, or with ${adoptOption(option, "copy")} to give a copy its own keyring and log.`,
  );

export function requireOwnKeyring(files: StoreFiles, keyring: Keyring): void {
  const owner = otherDatabase(files, keyring);
  if (owner !== undefined) throw notItsKeyring(files.path, owner);
}

/** Undefined if there is no store at `path`. One that cannot be read throws. */
function lookAt<Result>(path: string, look: (sql: Sql) => Result): Result | undefined {
  try {
    const sql = connectOrSnapshot(path, false);
    try {
      return look(sql);
    } finally {
      sql.database.close();
    }
  } catch (error) {
    if (error instanceof MemsealError && ["store_missing", "not_a_store"].includes(error.code)) return undefined;
    throw error;
  }
}

export const headAt = (path: string): Head | undefined => lookAt(path, readHead);

/** The keyring, as that of a database that its owner says was moved to `files.path`. */
export function afterMove(files: StoreFiles, keyring: Keyring): Keyring {
  const owner = otherDatabase(files, keyring);
  if (owner === undefined) return keyring;
  const head = headAt(owner);
  // Under a provider the original has a keyring of its own, which may have moved on from this one.
  const isStillThere = isInDatabase(files)
    ? head?.store === keyring.store
    : lookAt(owner, (sql) => fittedEither(sql, keyring));
  if (head && isStillThere) {
    const hasGoneOn = head.checkpoint !== headAt(files.path)?.checkpoint;
    const [state, cure] = hasGoneOn
      ? ["has changed since this copy was made", "Go on using that one"]
      : ["needs its keyring", "Rename it there to finish the move"];
    throw new MemsealError(
      "store_elsewhere",
      (option) =>
        `The store is still at ${owner}, and ${state}. ${cure}, or open ${files.path} with ${adoptOption(option, "copy")}.`,
    );
  }
  if (isInKeyringFolder(files.keyring) && couldOutliveKeyringFolder(files.path)) {
    throw new MemsealError(
      "keyring_place_needed",
      (option) =>
        `${files.path} is on another device than its keyring, and may outlive it. Move ${files.keyring} to a lasting place, and name it with ${keyringOption(option)}.`,
    );
  }
  return { ...keyring, database: pathToRecord(files) };
}
