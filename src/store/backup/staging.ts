// A store is built in a folder beside its place, and appears there whole or not at all.
// Its keyring stays in memory until then, and is written only where it is to live.
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makeFolder, removeLeftovers, syncFolder, writeDurably } from "../../../base/durable-file.js";
import { MemsealError } from "../../../base/error.js";
import { encodeKeyring, type Keyring } from "../../../keys/keyring.js";
import { readKeyring } from "../../../keys/keyring-file.js";
import { pathToRecord } from "../keys/keyring-owner.js";
import { noteKeyringPlace } from "../keys/keyring-place.js";
import { isInDatabase, type StoreFiles } from "../keys/stored-keyring.js";
import { connect, connectNameless } from "../sqlite/database.js";
import { withFileLock } from "../sqlite/file-lock.js";
import type { Sql } from "../sqlite/sql.js";

export interface Target extends StoreFiles {
  /** The database at `path` is to give way to the new one. */
  replaces?: boolean;
}

function stagingOf(path: string) {
  const folder = `${path}.recovering`;
  return { folder, lock: join(folder, "lock"), database: join(folder, "staged.db"), note: join(folder, "placing") };
}

/**
 * Whether a run was cut short while it was placing the target's keyring. Its database is moved into place, and never
 * copied or linked. So while that still lies in the staging folder, no store has ever needed this keyring.
 */
function isHalfPlaced({ path, keyring }: StoreFiles): boolean {
  const { database, note } = stagingOf(path);
  if (isInDatabase({ path, keyring }) || ![database, note, dirname(keyring)].every(existsSync)) return false;
  if (!existsSync(keyring)) return true;
  const isNoted = readFileSync(note, "utf8") === hash("sha256", readFileSync(keyring));
  // The staging folder may be a copy of one whose run went on to the end.
  return isNoted && readKeyring(keyring).database?.path === pathToRecord({ path, keyring });
}

function refuseTaken(files: string[]): void {
  const taken = files.find((file) => existsSync(file));
  if (taken === undefined) return;
  throw new MemsealError(
    "output_exists",
    `${taken} exists, and a new store overwrites nothing. Move it away, or choose another place.`,
  );
}

export function checkVacant(target: Target): void {
  // SQLite would apply the WAL of a store that is gone to the new one.
  if (!target.replaces) refuseTaken([target.path, `${target.path}-wal`]);
  if (!isInDatabase(target) && !isHalfPlaced(target)) refuseTaken([target.keyring]);
}

function place(target: Target, keyring: Keyring): void {
  const { folder, database, note } = stagingOf(target.path);
  if (statSync(`${database}-wal`, { throwIfNoEntry: false })?.size) {
    throw new MemsealError("disk_error", "The disk failed while the recovered store was being written.");
  }
  if (target.replaces && existsSync(`${target.path}-wal`)) {
    throw new MemsealError("store_busy", `Another process has ${target.path} open. Stop it, and try again.`);
  }
  if (!isInDatabase(target)) {
    const text = encodeKeyring(keyring);
    makeFolder(dirname(target.keyring));
    writeDurably(note, hash("sha256", text));
    writeDurably(target.keyring, text, { replace: false });
  }
  checkVacant(target);
  renameSync(database, target.path);
  for (const changed of [folder, dirname(target.path)]) syncFolder(changed);
  noteKeyringPlace(target);
}

/** Takes back all that a run has left, but for the lock. */
function clear(target: StoreFiles): void {
  const { folder, lock, note } = stagingOf(target.path);
  if (isHalfPlaced(target)) {
    removeLeftovers(dirname(target.keyring), (name) => name === basename(target.keyring));
    rmSync(target.keyring, { force: true });
    syncFolder(dirname(target.keyring));
  }
  // First, so that it can never vouch for the next run's database.
  rmSync(note, { force: true });
  syncFolder(folder);
  for (const name of readdirSync(folder)) if (name !== basename(lock)) rmSync(join(folder, name), { recursive: true });
}

/** Windows removes no file that is open, so this waits until the lock is closed. */
function removeFolder(path: string): void {
  const { folder, lock } = stagingOf(path);
  try {
    rmSync(lock, { force: true });
    rmdirSync(folder);
  } catch (error) {
    // Another run has taken the lock since, and removes the folder in its turn.
    if (!["ENOTEMPTY", "ENOENT", "EBUSY"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

/** Where a store is built, and the keyring that it starts with. */
export interface Stage {
  files: StoreFiles;
  keyring: Keyring;
  connect(): Sql;
}

/** For a store that is only tried out. Its keyring is in no file and no row, so its master key never leaves memory. */
export const namelessStage = (keyring: Keyring): Stage => ({
  files: { path: "(a trial)", keyring: "(none)" },
  keyring,
  connect: connectNameless,
});

/** `build` must leave a closed database at the stage, and say which keyring that ended under. */
export async function staged<Result>(
  target: Target,
  keyring: Keyring,
  build: (stage: Stage) => Promise<{ result: Result; keyring: Keyring }>,
): Promise<Result> {
  const { folder, lock, database } = stagingOf(target.path);
  makeFolder(folder);
  return withFileLock(lock, async () => {
    try {
      clear(target);
      checkVacant(target);
      const files = { path: database, keyring: isInDatabase(target) ? database : target.keyring };
      const built = await build({
        files,
        keyring: { ...keyring, database: pathToRecord(target) },
        connect: () => connect(database, true),
      });
      place(target, built.keyring);
      return built.result;
    } finally {
      clear(target);
    }
  }).finally(() => removeFolder(target.path));
}
