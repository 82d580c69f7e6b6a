import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

export interface DurableWrite {
  mode?: number;
  /** With `false`, an existing file is left alone and the write fails with EEXIST. */
  replace?: boolean;
  /** The file whose owner and mode it is to have. If it cannot be given them, the write fails. */
  like?: fs.Stats | undefined;
}

/** Whole, or as a function that writes it piece by piece. */
export type Contents = string | Uint8Array | ((write: (piece: string) => void) => void);

/** Why a write fails, by the system's code. */
export const DISK_FAULTS: Record<string, string> = {
  EROFS: "its file system is read-only",
  ENOSPC: "the disk is full",
};

const temporaryFor = (path: string) => `${path}.${randomBytes(6).toString("hex")}.tmp`;

function makeLike(descriptor: number, { uid, gid, mode }: fs.Stats): void {
  const made = fs.fstatSync(descriptor);
  if (made.uid !== uid || made.gid !== gid) fs.fchownSync(descriptor, uid, gid);
  // Some file systems have one mode for all, and refuse any change.
  if (made.mode !== mode) fs.fchmodSync(descriptor, mode & 0o777);
}

/** After a crash, `path` holds either what it held before or all of `data`. */
export function writeDurably(path: string, data: Contents, options: DurableWrite = {}): void {
  const temporary = temporaryFor(path);
  try {
    const descriptor = fs.openSync(temporary, "wx", options.mode ?? 0o600);
    try {
      if (options.like) makeLike(descriptor, options.like);
      if (typeof data === "function") data((piece) => fs.writeFileSync(descriptor, piece));
      else fs.writeFileSync(descriptor, data);
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    if (options.replace === false) fs.linkSync(temporary, path);
    else fs.renameSync(temporary, path);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
  syncFolder(dirname(path));
}

/** As `writeDurably`, for private text that comes in its own time. An exit leaves none of it, and a kill only until the next try. */
export async function writeStreamDurably(path: string, pieces: AsyncIterable<string>): Promise<void> {
  removeLeftovers(dirname(path), (name) => name === basename(path));
  const temporary = temporaryFor(path);
  const discard = () => fs.rmSync(temporary, { force: true });
  process.once("exit", discard);
  try {
    await writeFile(temporary, pieces, { flag: "wx", mode: 0o600, flush: true });
    fs.renameSync(temporary, path);
  } finally {
    process.off("exit", discard);
    discard();
  }
  syncFolder(dirname(path));
}

/** Replaces a file that holds keys, so that no other copy of them stays. Only one process may do so at a time. */
export function replaceSecretFile(path: string, data: Contents, keepsOwner = false): void {
  // Replacing a symbolic link would leave the old keys where it pointed.
  const target = fs.existsSync(path) ? fs.realpathSync(path) : path;
  removeLeftovers(dirname(target), (name) => name === basename(target));
  writeDurably(target, data, { like: keepsOwner ? fs.statSync(target, { throwIfNoEntry: false }) : undefined });
}

/** Removes a file that holds keys, with what a crash left of it and any link that it was reached by. */
export function removeSecretFile(path: string): void {
  const target = fs.realpathSync(path);
  removeLeftovers(dirname(target), (name) => name === basename(target));
  for (const file of [target, path]) fs.rmSync(file, { force: true });
  syncFolder(dirname(target));
}

/** Removes the temporary files that a crash left behind, of the files that `isOurs` accepts. */
export function removeLeftovers(folder: string, isOurs: (name: string) => boolean): void {
  for (const sibling of fs.readdirSync(folder)) {
    const [, name] = /^(.+)\.[0-9a-f]{12}\.tmp$/.exec(sibling) ?? [];
    if (name !== undefined && isOurs(name)) fs.rmSync(join(folder, sibling), { force: true });
  }
}

/** Makes a folder, private unless `mode` says otherwise, if there is none, so that it too outlasts a crash. */
export function makeFolder(path: string, mode = 0o700): void {
  if (fs.existsSync(path)) return;
  makeFolder(dirname(path), mode);
  try {
    // With `recursive`, Node reports a full or read-only disk as ENOENT.
    fs.mkdirSync(path, { mode });
  } catch (error) {
    const wasMadeMeanwhile = fs.existsSync(path);
    if (!wasMadeMeanwhile) throw error;
  }
  syncFolder(dirname(path));
}

export function syncFolder(path: string): void {
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
