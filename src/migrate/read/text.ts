import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { countLineEnds, isNotUtf8, utf8Decoder } from "../../../base/text.js";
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

/** The most characters that one record may take up in a file, so that no reader holds an unbounded amount. */
export const MAX_RECORD_CHARS = 16 * 2 ** 20;
export const tooLong = (input: RawInput, line: number) =>
  fault(input.name, line, "this record is longer than 16 MiB.", "too_large");

/** Its mark could also begin a header, such as `INSPECTOR,TEXT`. */
const isEncryptedByMnemo = (start: Buffer) => /^INSP(?![^\r\n]*[Tt][Ee][Xx][Tt])/.test(start.toString("latin1"));

/** A piece for each chunk, and one more. */
async function* decoded(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = utf8Decoder();
  let held = "";
  for await (const chunk of chunks) {
    const text = held + decoder.decode(chunk, { stream: true });
    held = text.endsWith("\r") ? "\r" : "";
    yield held ? text.slice(0, -1) : text;
  }
  yield held + decoder.decode();
}

/** The decoder does not say where it stopped, so the file is gone through again, and the bad chunk a byte at a time. */
async function notUtf8(input: RawInput, badChunk: number) {
  let [line, index, isEncrypted, isAfterReturn] = [1, 0, false, false];
  async function* chunks() {
    for await (const chunk of input.chunks()) {
      if (index === 0) isEncrypted = isEncryptedByMnemo(chunk);
      for (const piece of index++ === badChunk ? Array.from(chunk, (byte) => Buffer.of(byte)) : [chunk]) {
        yield piece;
        isAfterReturn = piece.at(-1) === 0x0d;
      }
    }
  }
  try {
    for await (const text of decoded(chunks())) line += countLineEnds(text);
  } catch (error) {
    if (!isNotUtf8(error)) throw error;
  }
  if (isEncrypted) {
    const cause = "this mnemo store is encrypted. Have mnemo save it in the clear.";
    return fault(input.name, undefined, cause, "file_encrypted");
  }
  const advice = 'Save the file as UTF-8 (in a spreadsheet, "CSV UTF-8").';
  return fault(input.name, isAfterReturn ? line + 1 : line, `this is not UTF-8 text. ${advice}`, "not_utf8");
}

/** The file's text, piece by piece, without its byte-order mark. No piece ends inside a CRLF. */
export async function* textOf(input: RawInput): AsyncGenerator<string> {
  let pieces = 0;
  try {
    for await (const text of decoded(input.chunks())) {
      yield text;
      pieces++;
    }
  } catch (error) {
    throw isNotUtf8(error) ? await notUtf8(input, pieces) : error;
  }
}

/** At least the first `chars` characters, or the whole of a shorter file. */
export async function headOf(input: RawInput, chars: number): Promise<string> {
  let head = "";
  for await (const text of textOf(input)) {
    head += text;
    if (head.length >= chars) break;
  }
  return head;
}

/** One thing that a file holds, with the line where it begins. */
export interface Item {
  value: unknown;
  line: number;
  /** The field of the enclosing JSON object that lists it, such as `results`. */
  list?: string;
  /** Set on what surrounds the records: a JSON wrapper without its lists, or a row above a table's header. */
  around?: "wrapper" | "title";
  /** The file that it is in, when a folder is read. */
  file?: string;
}
