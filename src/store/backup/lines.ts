// Both parts of a backup are JSON Lines: a header that names the format, then one line for each entry.
import { statSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type * as z from "zod";
import type { Contents } from "../../../base/durable-file.js";
import { MemsealError } from "../../../base/error.js";
import { readStart, refusePipe } from "../../../base/small-file.js";
import { hasMoreValues } from "../../../verify/core/encoding.js";

const MAX_HEADER_BYTES = 128 * 1024;
/** Several times the line of the largest record. */
const MAX_LINE_BYTES = 64 * 1024 * 1024;
/** No line has a hundredth as many. Parsed, a line of tiny values would take twenty times its size. */
const MAX_LINE_VALUES = 250_000;
const READ_BYTES = 64 * 1024;
const WRITE_BYTES = 1024 * 1024;

export const backupDamaged = (path: string, why: string) =>
  new MemsealError("backup_damaged", `${path} is damaged: ${why}. Use another copy of it.`);

/** Undefined if the text does not fit. The parser's own message would quote it, and so perhaps a key. */
export function parseLine<Line>(schema: z.ZodType<Line>, text: string): Line | undefined {
  try {
    if (text.length > MAX_LINE_VALUES && hasMoreValues(Buffer.from(text), MAX_LINE_VALUES)) return undefined;
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Undefined if the file is of another kind. `format` is a name and a version, such as `memseal-data/1`. */
export function readHeader<Header>(path: string, format: string, schema: z.ZodType<Header>): Header | undefined {
  const file = statSync(path);
  refusePipe(path, file);
  if (!file.isFile()) return undefined;
  const [line = ""] = readStart(path, MAX_HEADER_BYTES)
    .toString()
    .trim()
    .split(/[\r\n]/, 1);
  if (!line.startsWith(`{"format":"${format.split("/")[0]}/`)) return undefined;
  if (!line.startsWith(`{"format":"${format}"`)) {
    throw new MemsealError("format_too_new", `${path} was written by a newer memseal. Upgrade to read it.`);
  }
  const header = parseLine(schema, line);
  if (!header) throw backupDamaged(path, "its first line cannot be read");
  return header;
}

/** Without a bound, a file with no line ends would be held in memory whole. */
async function* boundedChunks(path: string, file: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0, lineBytes = 0; ; ) {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(READ_BYTES), 0, READ_BYTES, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    const chunk = buffer.subarray(0, bytesRead);
    const end = Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r"));
    lineBytes = end < 0 ? lineBytes + chunk.length : chunk.length - end - 1;
    if (lineBytes > MAX_LINE_BYTES) throw backupDamaged(path, "it has a line of more than 64 MiB");
    yield chunk;
  }
}

/**
 * Trimmed, so that a transfer that changes line endings or adds a byte-order mark does no harm. `held` is the file
 * that was at `path` when the caller opened it.
 */
export async function* readLines(path: string, held?: FileHandle): AsyncGenerator<string> {
  const file = held ?? (await open(path));
  const input = Readable.from(boundedChunks(path, file));
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) if (line.trim() !== "") yield line.trim();
  } finally {
    input.destroy();
    if (!held) await file.close();
  }
}

export const contentsOf =
  (lines: Iterable<string>): Contents =>
  (write) => {
    let pending = "";
    for (const line of lines) {
      pending += `${line}\n`;
      if (pending.length < WRITE_BYTES) continue;
      write(pending);
      pending = "";
    }
    write(pending);
  };
