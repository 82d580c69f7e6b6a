import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Command } from "commander";
import { badInput, MemsealError } from "../../base/error.js";
import { expandPath } from "../../base/paths.js";
import { readStart } from "../../base/small-file.js";
import { storeOptions } from "./session.js";

/** A database, a legacy share, or any of memseal's own JSON files but the documents that can be made again. */
const PRECIOUS =
  /^SQLite format 3|^LEGACY SHARE|^MEMSEAL1|^\s*\{\s*"format":\s*"memseal-(?!report|disclosure|certificate|export)/;

function inRealFolder(path: string): string {
  return statSync(dirname(path), { throwIfNoEntry: false }) ? join(realpathSync(dirname(path)), basename(path)) : path;
}

/** The path to write an output to. Call before the store is opened: reading its file would drop SQLite's locks. */
export function outputFile(command: Command, name: string): string {
  if (name.trim() === "") throw badInput("--out is empty.");
  const path = inRealFolder(expandPath(name));
  accessSync(dirname(path), constants.W_OK);
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw badInput(`${name} is not a regular file.`, "bad_path");
  const { path: store, keyring = `${store}.key` } = storeOptions(command);
  const own = [store, `${store}-wal`, `${store}-shm`, keyring].map((file) => inRealFolder(expandPath(file)));
  if (own.includes(path) || (existing && PRECIOUS.test(readStart(path, 256).toString()))) {
    throw new MemsealError("output_exists", `${name} is a store, a key or a bundle. Choose another file.`);
  }
  return path;
}
