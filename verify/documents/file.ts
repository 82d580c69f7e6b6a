// The one place where a file given to the command or the page is told apart and sent to its checker.
import { utf8 } from "../core/encoding.js";
import type { VerifierKey } from "../core/note.js";
import { badUsage, unusable } from "../core/problem.js";
import type { FileCheck } from "../log/files.js";
import type { NamedClocks } from "../log/timestamps.js";
import { checkCheckpointFile, checkProofFile, PROOF_HEADER } from "./checkpoint.js";
import { openDocumentFile, openPageFile } from "./document.js";
import { checkShownAsPage, checkShownAsText, type NamedText, textOf } from "./text.js";

interface FileKind {
  /** How its text begins. */
  opening: string;
  checkName(file: NamedText): void;
  /** Undefined if the text is not of this kind after all. */
  open(bytes: Uint8Array, key: VerifierKey, clocks: NamedClocks, entry?: string): Promise<FileCheck | undefined>;
}

const openProofFile: FileKind["open"] = async (bytes, key, _, entry) => (log) =>
  checkProofFile(textOf(bytes), key, log, entry);
const openCheckpointFile: FileKind["open"] = async (bytes, key) => (log) =>
  checkCheckpointFile(textOf(bytes), key, log);

export const FILE_KINDS: Record<string, FileKind> = {
  "tlog-proof": { opening: PROOF_HEADER, checkName: checkShownAsText, open: openProofFile },
  checkpoint: { opening: "memseal/", checkName: checkShownAsText, open: openCheckpointFile },
  document: { opening: "{", checkName: checkShownAsText, open: openDocumentFile },
  page: { opening: "<", checkName: checkShownAsPage, open: openPageFile },
};

/** `entry` is present if one was given apart from its proof. The rest of the check waits for the anchors. */
export async function openFile(
  file: NamedText,
  key: VerifierKey,
  clocks: NamedClocks,
  entry?: string,
): Promise<FileCheck> {
  const kind = Object.values(FILE_KINDS).find(({ opening }) =>
    utf8(opening).every((byte, at) => file.bytes[at] === byte),
  );
  if (entry !== undefined && kind?.opening !== PROOF_HEADER) {
    throw badUsage("--entry goes with a .tlog-proof, and the file is not one.");
  }
  kind?.checkName(file);
  const check = await kind?.open(file.bytes, key, clocks, entry);
  if (check) return check;
  throw unusable(
    "file_unknown",
    "The file is not a whole report, disclosure, certificate, decision, proof or checkpoint. A folder of bundles goes with --from.",
  );
}
