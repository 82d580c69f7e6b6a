import { randomBytes } from "node:crypto";
import { closeSync, fsyncSync, linkSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export interface DurableWrite {
  mode?: number;
  /** With `false`, an existing file is left alone and the write fails with EEXIST. */
  replace?: boolean;
}

/** After a crash, `path` holds either what it held before or all of `data`. */
export function writeDurably(path: string, data: string | Uint8Array, options: DurableWrite = {}): void {
  const temporary = `${path}.${randomBytes(6).toString("hex")}.tmp`;
  try {
    writeFileSync(temporary, data, { mode: options.mode ?? 0o600, flag: "wx", flush: true });
    if (options.replace === false) linkSync(temporary, path);
    else renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
  syncFolder(dirname(path));
}

export function syncFolder(path: string): void {
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
