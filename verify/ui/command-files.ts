// The command's reading and writing of files, and its two streams.
import { existsSync, fstatSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { attempt } from "../core/encoding.js";
import { type Problem, unchecked, unusable } from "../core/problem.js";
import { type Folder, type InputFile, isBundleName, isOwnBundleName, readWithin } from "../log/folder.js";
import { HEARTBEAT_FILE } from "../log/tiles.js";
import { isTimestampName } from "../log/timestamps.js";
import type { SaveBundle } from "../solana/evidence.js";
import { isSuccessionName } from "../succession/files.js";

const REASONS: Record<string, string> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it is not a folder",
  EEXIST: "it is not a folder",
  EACCES: "permission is denied",
  EROFS: "its file system is read-only",
  ENOSPC: "the disk is full",
};
export const reasonOf = ({ code = "", message }: NodeJS.ErrnoException) => REASONS[code] ?? message;

function onDisk<T>(verb: "read" | "write", path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw unusable("bad_path", `Cannot ${verb} ${path}: ${reasonOf(error as Error)}.`);
  }
}

/** Pipes and devices are refused, since their size cannot be known before they are read. */
export function inputFile(
  path: string,
  name = path,
  fault: (code: string, message: string) => Problem = unusable,
): InputFile {
  const stats = onDisk("read", path, () => statSync(path));
  const unreadable = (reason: string) => fault("bad_path", `Cannot read ${path}: ${reason}.`);
  if (!stats.isFile()) throw unreadable("it is not a regular file");
  return {
    name,
    size: stats.size,
    // Whoever writes a file can set its modification time, and not its change time.
    stamp: [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join(),
    read: () => readFile(path).catch((error) => Promise.reject(unreadable(reasonOf(error)))),
  };
}

export const bundleFiles = (folder: string): InputFile[] => filesIn(folder, isBundleName);

export function filesIn(folder: string, isWanted: (name: string) => boolean): InputFile[] {
  const items = onDisk("read", folder, () => readdirSync(folder, { withFileTypes: true }));
  const names = items.filter((item) => !item.isDirectory() && isWanted(item.name)).map(({ name }) => name);
  return names.sort().map((name) => inputFile(join(folder, name), name, unchecked));
}

/** A folder that `memseal l3 --to` writes to holds bundles, even if tiles were put there too. */
export function openFolder(path: string): Folder {
  // A token is written after its bundle, so in this order none is listed without it.
  const timestamps = filesIn(path, isTimestampName);
  const folder = bundleFiles(path);
  const hasOwnBundles = folder.some(({ name }) => isOwnBundleName(name));
  const isCheckpointAlone = existsSync(join(path, "checkpoint")) && folder.every(({ name }) => name === HEARTBEAT_FILE);
  const hasTiles = isCheckpointAlone || existsSync(join(path, "tile", "entries"));
  if (hasOwnBundles || !hasTiles)
    return { folder, timestamps, successions: filesIn(path, isSuccessionName), inner: () => innerFolderOf(path) };
  return {
    async tiles(name, maxBytes) {
      const file = join(path, name);
      return existsSync(file) ? readWithin(maxBytes, inputFile(file, name, unchecked)) : undefined;
    },
  };
}

function innerFolderOf(path: string): string | undefined {
  const namesIn = (folder: string) => attempt(() => readdirSync(folder)) ?? [];
  return namesIn(path).find((name) => namesIn(join(path, name)).some(isOwnBundleName));
}

/** Node's own recursive `mkdirSync` reports a full or read-only disk as ENOENT. */
export function makeFolder(path: string): void {
  if (!existsSync(dirname(path))) makeFolder(dirname(path));
  if (!existsSync(path)) mkdirSync(path);
}

export function saveInto(folder: string): SaveBundle {
  return (arweaveId, bytes) =>
    onDisk("write", folder, () => {
      const path = join(folder, `${arweaveId}.json`);
      makeFolder(folder);
      // Half a bundle under its own name would later look like tampering.
      writeFileSync(`${path}.part`, bytes);
      renameSync(`${path}.part`, path);
    });
}

export type Streams = Record<"stdout" | "stderr", { write(text: string): unknown }>;

/** Fails if any of the text is lost. */
async function writeAll(stream: NodeJS.WriteStream & { fd: number }, text: string): Promise<void> {
  // Node's stream for a file takes a write that a full disk cut short for a whole one.
  if (fstatSync(stream.fd).isFile()) return writeFileSync(stream.fd, text);
  await new Promise<void>((resolve, reject) => {
    stream.once("error", reject);
    stream.write(text, (error) => {
      if (error) return reject(error);
      stream.off("error", reject);
      resolve();
    });
  });
}

export const STANDARD_STREAMS: Streams = {
  stdout: { write: (text) => writeAll(process.stdout, text) },
  stderr: { write: (text) => writeAll(process.stderr, text) },
};
