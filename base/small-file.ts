import { closeSync, openSync, readSync, type Stats } from "node:fs";
import { badInput } from "./error.js";

/** For a file that is read more than once. */
export function refusePipe(path: string, file: Stats): void {
  if (file.isFile() || file.isDirectory()) return;
  throw badInput(
    `${path} is a pipe or a device, and memseal reads it more than once. Name a file on disk.`,
    "bad_path",
  );
}

/** The first `limit` bytes of a file or a pipe. */
export function readStart(path: string, limit: number): Buffer {
  const buffer = Buffer.alloc(limit);
  const descriptor = openSync(path, "r");
  try {
    let length = 0;
    while (length < limit) {
      const read = readSync(descriptor, buffer, length, limit - length, null);
      if (read === 0) break;
      length += read;
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}
