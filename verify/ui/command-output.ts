// The command's two streams, with writes that fail if any of the text is lost.
import { fstatSync, writeFileSync } from "node:fs";

export type Output = Record<"stdout" | "stderr", { write(text: string): unknown }>;

async function writeAll(stream: NodeJS.WriteStream & { fd: number }, text: string): Promise<void> {
  // Node's stream for a file takes a write that a full disk cut short for a whole one.
  if (fstatSync(stream.fd).isFile()) return writeFileSync(stream.fd, text);
  await new Promise<void>((resolve, reject) => {
    stream.once("error", reject);
    stream.write(text, (error) => (error ? reject(error) : resolve()));
  });
}

export const STANDARD_OUTPUT: Output = {
  stdout: { write: (text) => writeAll(process.stdout, text) },
  stderr: { write: (text) => writeAll(process.stderr, text) },
};
