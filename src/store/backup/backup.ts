import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { makeFolder, removeLeftovers, replaceSecretFile, writeDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { markKeyPart } from "../keys/key-history.js";
import { keyPartAsOf, logBackup, logGone } from "../keys/key-parts.js";
import { headAt } from "../keys/keyring-owner.js";
import { besideDatabase, isSamePlace, liesIn, realPath } from "../keys/keyring-place.js";
import { attempt } from "../salvage.js";
import { withFileLock } from "../sqlite/file-lock.js";
import type { Store } from "../store.js";
import { DATA_PART_ENDING, dataPartLines } from "./data-part.js";
import { type KeyPartHeader, keyPartHeader, keyPartLines } from "./key-part.js";
import { contentsOf } from "./lines.js";

export interface Backup {
  /** The paths of the two parts. */
  data: string;
  keys: string;
}

function checkPlaces(store: Store, folder: string, keys: string): void {
  if (realPath(keys) === besideDatabase(store.options.path)) {
    throw new MemsealError("output_exists", `${keys} is where the store looks for its keyring. Name another file.`);
  }
  if (existsSync(folder) && !statSync(folder).isDirectory()) throw badInput(`${folder} is not a folder.`, "bad_path");
  if (`${realPath(keys)}${sep}`.startsWith(join(realPath(folder), sep))) {
    throw badInput(
      "The key part must lie outside the data folder: a kept copy of it would undo later erasures.",
      "keys_in_data_folder",
    );
  }
}

/** A recovery, or a copy of a store's folder, has the same log and keys, and must leave its original's backup alone. */
function requireNotOriginals(store: Store, { path, keyring }: KeyPartHeader): void {
  const writer = keyring.database?.path;
  if (writer === undefined || isSamePlace(writer, store.options.path)) return;
  const folder = dirname(realPath(store.options.path));
  const originals = join(dirname(writer), relative(folder, realPath(path)));
  const wasCopiedAlong = liesIn(folder, path) && existsSync(originals) && !isSamePlace(originals, path);
  if (wasCopiedAlong || attempt(() => headAt(writer))?.store !== store.keyring.store) return;
  throw new MemsealError(
    "output_exists",
    `${path} is the key part of ${writer}, which is still there, so this copy leaves it alone. Name another file or, if this copy takes its place for good, rename that database first.`,
  );
}

/** The key part at `keys`, if any. Only an earlier one of this very log may be replaced: another may hold a key's only copy. */
function replaceable(store: Store, keys: string): number | undefined {
  if (!existsSync(keys)) return undefined;
  const header = keyPartHeader(keys);
  const head = header && store.notes.openCheckpoint(header.checkpoint);
  if (!header || !head) {
    const what = header ? "is the key part of another store" : "exists and is not a key part";
    throw new MemsealError("output_exists", `${keys} ${what}, so it is left alone. Name another file.`);
  }
  if (head.size > store.size || store.log.root(head.size) !== head.root) {
    throw new MemsealError(
      "key_part_ahead",
      `${keys} has keys of entries that this copy of the store lacks, so it is left alone. Name another file.`,
    );
  }
  requireNotOriginals(store, header);
  return keyPartAsOf(store, head.size - 1);
}

/** Otherwise the slower of two backups could put an older key part over a newer one. */
const oneAtATime = <Result>(store: Store, work: () => Promise<Result>) =>
  withFileLock(`${realpathSync(store.options.path)}.backuplock`, work);

export const declareGone = (store: Store, keyParts: number[]) =>
  oneAtATime(store, async () => store.write(() => logGone(store, keyParts)));

/** Adds a data part to `folder` and replaces the key part at `keys`, both from one snapshot. */
export async function backUp(store: Store, folder: string, keys: string): Promise<Backup> {
  checkPlaces(store, folder, keys);
  return oneAtATime(store, async () => {
    const over = store.read(() => replaceable(store, keys));
    makeFolder(folder);
    makeFolder(dirname(keys));
    const prefix = `${store.keyring.store.slice(0, 8)}-`;
    removeLeftovers(folder, (name) => name.startsWith(prefix) && name.endsWith(DATA_PART_ENDING));
    // It is logged first and nothing is logged after, so that the backup holds the whole log.
    const { day, id } = store.write(() => logBackup(store, over));
    const { data, size } = store.read(() => {
      const { size } = store;
      // The entry's random id makes the name new, with no need of hard links, which a memory stick may lack.
      const data = join(folder, `${prefix}${day}-${size}-${id.slice(0, 12)}${DATA_PART_ENDING}`);
      writeDurably(data, contentsOf(dataPartLines(store)));
      // The data part takes long enough for a stick to be pulled out.
      if (replaceable(store, keys) !== over) {
        throw new MemsealError("key_part_changed", `${keys} changed while the backup was made. Back up again.`);
      }
      replaceSecretFile(keys, contentsOf(keyPartLines(store)));
      return { data, size };
    });
    store.write(() => markKeyPart(store, size - 1));
    return { data, keys };
  });
}
