// A verdict to keep: what `--json` prints, with the time, the key and a hash of each file that was read.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Verdict } from "./library.js";
import type { Watch } from "./page-form.js";
import { summaryOf } from "./page-summary.js";

export interface ReadFile {
  /** The id of the field that it was given in. */
  role: string;
  name: string;
  sha256: string;
}

/** Hashes the very bytes that the check gets, since a file could change before a second reading. */
export function watchReading(cancelled: AbortSignal): { watch: Watch; read(): ReadFile[] } {
  const hashed = new Map<File, ReadFile>();
  function watch(file: File, role: string): File {
    async function arrayBuffer() {
      const bytes = await file.arrayBuffer();
      cancelled.throwIfAborted();
      const hash = bytesToHex(sha256(new Uint8Array(bytes)));
      if ((hashed.get(file)?.sha256 ?? hash) !== hash) throw new Error("It changed between two readings.");
      hashed.set(file, { role, name: file.webkitRelativePath || file.name, sha256: hash });
      return bytes;
    }
    return Object.defineProperties(new File([file], file.name), {
      arrayBuffer: { value: arrayBuffer },
      webkitRelativePath: { value: file.webkitRelativePath },
    });
  }
  return { watch, read: () => [...hashed.values()] };
}

const sizeOf = (checkpoint: string) => Number(checkpoint.split("\n")[1]);

/** With no anchors, what a later log must extend is the largest checkpoint of the files. */
function checkpointToKeep({ ok, checkpoint, files = [] }: Verdict): string | null {
  const ofFiles = files.flatMap(({ file }) => file?.checkpoint ?? []).sort((a, b) => sizeOf(b) - sizeOf(a));
  return ok ? (checkpoint ?? ofFiles[0] ?? null) : null;
}

export const toSave = (verdict: Verdict, key: string, read: ReadFile[], at: Date) => ({
  summary: summaryOf(verdict),
  checked_at: at.toISOString(),
  given_key: key,
  ...verdict,
  checkpoint: checkpointToKeep(verdict),
  read,
});

export type SavedVerdict = ReturnType<typeof toSave>;
