import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { attempt } from "../../../base/attempt.js";
import { makeFolder, removeLeftovers, replaceSecretFile, writeDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import type { Custody } from "../keys/custody.js";
import { keyPartAsOf, logBackup, logGone } from "../keys/key-parts.js";
import { headAt } from "../keys/keyring-owner.js";
import { besideDatabase, isSamePlace, liesIn, realPath } from "../keys/keyring-place.js";
import { custodyOf } from "../parts.js";
import type { Reader } from "../reader.js";
import type { Store } from "../store.js";
import { DATA_PART_ENDING, dataPartLines } from "./data-part.js";
import { type KeyPartHeader, keyPartHeader, keyPartLines } from "./key-part.js";
import { contentsOf } from "./lines.js";

export interface Backup {
  /** The paths of the two parts. */
  data: string;
  keys: string;
  /** The store is under a key provider, so the backup opens only with that. */
  needsProvider?: true;
}

function checkPlaces(database: string, folder: string, keys: string): void {
  if (realPath(keys) === besideDatabase(database)) {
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
function requireNotOriginals(custody: Custody, { path, keyring }: KeyPartHeader): void {
  const writer = keyring.database?.path;
  if (writer === undefined || isSamePlace(writer, custody.files.path)) return;
  const folder = dirname(realPath(custody.files.path));
  const originals = join(dirname(writer), relative(folder, realPath(path)));
  const wasCopiedAlong = liesIn(folder, path) && existsSync(originals) && !isSamePlace(originals, path);
  if (wasCopiedAlong || attempt(() => headAt(writer))?.store !== custody.keyring.store) return;
  throw new MemsealError(
    "output_exists",
    `${path} is the key part of ${writer}, which is still there, so this copy leaves it alone. Name another file or, if this copy takes its place for good, rename that database first.`,
  );
}

/** The key part at `keys`, if any. Only an earlier one of this very log may be replaced: another may hold a key's only copy. */
function replaceable(store: Reader, keys: string): number | undefined {
  if (!existsSync(keys)) return undefined;
  const header = keyPartHeader(keys);
  const head = header && custodyOf(store).checkpoints.openCheckpoint(header.checkpoint);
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
  requireNotOriginals(custodyOf(store), header);
  return keyPartAsOf(store, head.size - 1);
}

/** Otherwise the slower of two backups could put an older key part over a newer one. */
const oneAtATime = <Result>(store: Store, work: () => Promise<Result>) => store.leases.exclusively("backup", work);

export const declareGone = (store: Store, keyParts: number[]) =>
  oneAtATime(store, () => store.write((writer) => logGone(writer, keyParts)));

/** Adds a data part to `folder` and replaces the key part at `keys`, both from one snapshot. */
export async function backUp(store: Store, folder: string, keys: string): Promise<Backup> {
  const { files, keyring } = custodyOf(store);
  checkPlaces(files.path, folder, keys);
  return oneAtATime(store, async () => {
    await store.followKeys();
    const over = store.read((reader) => replaceable(reader, keys));
    makeFolder(folder);
    makeFolder(dirname(keys));
    const prefix = `${keyring.store.slice(0, 8)}-`;
    removeLeftovers(folder, (name) => name.startsWith(prefix) && name.endsWith(DATA_PART_ENDING));
    // It is logged first and nothing is logged after, so that the backup holds the whole log.
    const { day, id } = await store.write((writer) => logBackup(writer, over));
    const { data, size } = store.read((reader) => {
      const { size } = reader;
      // The entry's random id makes the name new, with no need of hard links, which a memory stick may lack.
      const data = join(folder, `${prefix}${day}-${size}-${id.slice(0, 12)}${DATA_PART_ENDING}`);
      writeDurably(data, contentsOf(dataPartLines(reader)));
      // The data part takes long enough for a stick to be pulled out.
      if (replaceable(reader, keys) !== over) {
        throw new MemsealError("key_part_changed", `${keys} changed while the backup was made. Back up again.`);
      }
      replaceSecretFile(keys, contentsOf(keyPartLines(reader)));
      return { data, size };
    });
    await store.write(({ outside }) => {
      outside.keyPartMark = size - 1;
    });
    return { data, keys, ...(custodyOf(store).provider && { needsProvider: true as const }) };
  });
}
