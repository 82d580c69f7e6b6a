import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { fault } from "../fault.js";

const CHUNK_BYTES = 64 * 1024;
const MAX_HELD_BYTES = 256 * 2 ** 20;

const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest();

/** Bytes that can be read many times, and are the same each time. */
export interface RawInput {
  name: string;
  chunks(): AsyncIterable<Buffer>;
  /** SHA-256 of the whole, in hex. */
  digest: string;
}

export function unreadable(path: string, error: unknown) {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return fault(path, undefined, "there is no such file.", "bad_path");
  return fault(path, undefined, `it cannot be read (${code ?? message}).`, "bad_path");
}

async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** An import checks a file in one pass and writes it in another, so no chunk is handed out that differs from the first reading. */
export async function fileInput(path: string): Promise<RawInput> {
  const whole = createHash("sha256");
  const hashes: Buffer[] = [];
  for await (const chunk of chunksOf(path)) {
    whole.update(chunk);
    hashes.push(sha256(chunk));
  }
  const changed = () => fault(path, undefined, "it changed while it was being read. Import a copy.", "file_changed");
  async function* chunks() {
    let index = 0;
    for await (const chunk of chunksOf(path)) {
      if (!hashes[index++]?.equals(sha256(chunk))) throw changed();
      yield chunk;
    }
    if (index < hashes.length) throw changed();
  }
  return { name: path, chunks, digest: whole.digest("hex") };
}

export function heldInput(name: string, bytes: Buffer): RawInput {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
  }
  return { name, chunks, digest: sha256(bytes).toString("hex") };
}

/** A pipe can be read only once. It is held in memory, because its text must not reach a temporary file. */
export async function pipedInput(name: string, pipe: AsyncIterable<Uint8Array> = chunksOf(name)): Promise<RawInput> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of pipe) {
    size += part.length;
    if (size > MAX_HELD_BYTES) throw fault(name, undefined, "a pipe may carry 256 MiB. Import a file.", "too_large");
    parts.push(part);
  }
  return heldInput(name, Buffer.concat(parts));
}
