import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { attempt } from "../../../base/attempt.js";
import { makeFolder, removeLeftovers, replaceSecretFile, writeDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { randomId } from "../../../keys/random.js";
import type { Custody } from "../keys/custody.js";
import type { Unlogged } from "../keys/key-part-notes.js";
import { keyPartAsOf, logBackup, logGone, loggedLate } from "../keys/key-parts.js";
import { headAt } from "../keys/keyring-owner.js";
import { besideDatabase, isSamePlace, liesIn, realPath } from "../keys/keyring-place.js";
import { custodyOf, partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import type { Store } from "../store.js";
import type { Writer } from "../writer.js";
import { DATA_PART_ENDING, dataPartLines } from "./data-part.js";
import { type KeyPartHeader, keyPartHeader, keyPartLines } from "./key-part.js";
import { contentsOf } from "./lines.js";

export interface Backup {
  /** The paths of the two parts. */
  data: string;
  keys: string;
  /** The store is under a key provider, so the backup opens only with that. */
  needsProvider?: true;
  /** The store could not be written to, so its log does not know of this key part yet. Back up over it once it can. */
  unlogged?: true;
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
  const { unlogged } = header;
  return unlogged ? (loggedLate(store, unlogged) ?? unlogged.over) : keyPartAsOf(store, head.size - 1);
}

/** One that replaces another which still waits to be logged takes its id, so that the file counts once. */
function noteUnlogged(store: Reader, keys: string, over: number | undefined): Unlogged {
  const earlier = existsSync(keys) ? keyPartHeader(keys)?.unlogged : undefined;
  const part = earlier && loggedLate(store, earlier) === undefined ? earlier : { id: randomId(), over };
  partsOf(store).pin.keyPartNotes.add(part);
  return part;
}

/** Otherwise the slower of two backups could put an older key part over a newer one. */
const oneAtATime = <Result>(store: Store, work: () => Promise<Result>) => store.leases.exclusively("backup", work);

export const declareGone = (store: Store, keyParts: number[]) =>
  oneAtATime(store, () => store.write((writer) => logGone(writer, keyParts)));

const UNWRITABLE = ["disk_full", "disk_error", "store_not_writable"];

/** A store on a full, failing or read-only disk needs its backup most, so that goes on without what it would write. */
function ignoreUnwritable(error: unknown): undefined {
  if (!(error instanceof MemsealError && UNWRITABLE.includes(error.code))) throw error;
}

async function writeParts(store: Store, folder: string, keys: string): Promise<Backup> {
  await store.followKeys();
  const found = store.read((reader) => replaceable(reader, keys));
  makeFolder(folder);
  makeFolder(dirname(keys));
  const prefix = `${custodyOf(store).keyring.store.slice(0, 8)}-`;
  removeLeftovers(folder, (name) => name.startsWith(prefix) && name.endsWith(DATA_PART_ENDING));
  // It is logged first and nothing is logged after, so that the backup holds the whole log.
  const begin = (writer: Writer) => {
    // This very write may have logged the key part that lies there.
    const over = replaceable(writer, keys);
    return { over, event: logBackup(writer, over) };
  };
  const { over, event } = (await store.write(begin).catch(ignoreUnwritable)) ?? { over: found };
  const { data, size } = store.read((reader) => {
    const { size } = reader;
    // The random id makes the name new, with no need of hard links, which a memory stick may lack.
    const { day, id } = event ?? { day: "unlogged", id: randomId() };
    const data = join(folder, `${prefix}${day}-${size}-${id.slice(0, 12)}${DATA_PART_ENDING}`);
    writeDurably(data, contentsOf(dataPartLines(reader)));
    // The data part takes long enough for a stick to be pulled out.
    if (replaceable(reader, keys) !== over) {
      throw new MemsealError("key_part_changed", `${keys} changed while the backup was made. Back up again.`);
    }
    replaceSecretFile(keys, contentsOf(keyPartLines(reader, event ? undefined : noteUnlogged(reader, keys, over))));
    return { data, size };
  });
  partsOf(store).pin.lastBackup.note({ data: folder, keys });
  const made = { data, keys, ...(custodyOf(store).provider && { needsProvider: true as const }) };
  if (!event) return { ...made, unlogged: true };
  await store
    .write(({ outside }) => {
      outside.keyPartMark = size - 1;
    })
    .catch(ignoreUnwritable);
  return made;
}

/** Adds a data part to `folder` and replaces the key part at `keys`, both from one snapshot. */
export async function backUp(store: Store, folder: string, keys: string): Promise<Backup> {
  checkPlaces(custodyOf(store).files.path, folder, keys);
  let writing: Promise<Backup> | undefined;
  const write = () => (writing ??= writeParts(store, folder, keys));
  // The lock lies beside the store. Where it cannot be made, the parts are written without it.
  await oneAtATime(store, write).catch(ignoreUnwritable);
  return write();
}

/** Where this machine last backed the store up. */
export const lastBackupOf = (store: Store) => partsOf(store).pin.lastBackup.read();
