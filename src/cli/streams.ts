// Standard output and standard error, whose writes can fail, or lead nowhere.
import { fchmodSync, fstatSync, fsyncSync, writeFileSync } from "node:fs";
import { MemsealError } from "../../base/error.js";

export type Stream = typeof process.stdout | typeof process.stderr;

/** Resolves to the error, if the text was not written. The stream emits that too. */
export async function write(stream: Stream, text: string): Promise<Error | undefined> {
  if (!fstatSync(stream.fd).isFile())
    return new Promise((done) => stream.write(text, (error) => done(error ?? undefined)));
  try {
    // Node's own stream takes a write that a full disk cut short for a whole one.
    writeFileSync(stream.fd, text);
    return undefined;
  } catch (error) {
    stream.emit("error", error);
    return error as Error;
  }
}

export const outputFailed = (cause: Error) =>
  new MemsealError("output_failed", `The output could not be written (${cause.message}).`, "unchecked", { cause });

/** For work that must not go on unless its output was taken. */
export async function writeOut(text: string): Promise<void> {
  const error = await write(process.stdout, text);
  if (error) throw outputFailed(error);
}

/** A shell makes the file of `> FILE` readable by everyone. */
export function makeOutputPrivate(): void {
  const output = fstatSync(process.stdout.fd);
  const isOwnFile = output.isFile() && output.uid === process.getuid?.();
  if (!isOwnFile || (output.mode & 0o077) === 0) return;
  try {
    fchmodSync(process.stdout.fd, output.mode & 0o700);
  } catch (error) {
    // A memory stick's file system has no modes.
    if ((error as NodeJS.ErrnoException).code !== "EPERM") throw error;
  }
}

/** For a secret of which no other copy exists. Resolves once a terminal, a pipe or the disk has taken all of it. */
export async function showOnce(text: string): Promise<void> {
  const output = fstatSync(process.stdout.fd);
  // Node opens /dev/null in the place of a closed standard output.
  if (output.isCharacterDevice() && !process.stdout.isTTY) {
    throw new MemsealError(
      "output_failed",
      "Standard output leads nowhere, and this secret is shown only once. Send it to a terminal, a file or a program.",
      "unchecked",
    );
  }
  makeOutputPrivate();
  await writeOut(text);
  if (output.isFile()) fsyncSync(process.stdout.fd);
}
