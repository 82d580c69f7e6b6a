import { closeSync, openSync, readSync } from "node:fs";

/** The first `limit` bytes of a file or a pipe. */
export function readStart(path: string, limit: number): Buffer {
  const buffer = Buffer.alloc(limit);
  const descriptor = openSync(path, "r");
  try {
    let length = 0;
    for (let read = -1; read !== 0 && length < limit; length += read) {
      read = readSync(descriptor, buffer, length, limit - length, null);
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}
