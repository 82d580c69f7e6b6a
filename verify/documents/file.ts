// The one place where a file given to the command or the page is told apart and sent to its checker.
import type { VerifierKey } from "../core/note.js";
import { badUsage, unusable } from "../core/problem.js";
import type { AnchoredLog } from "../log/log.js";
import type { FileFindings } from "../log/verify.js";
import { checkCheckpointFile, checkProofFile, PROOF_HEADER } from "./checkpoint.js";
import { checkDocumentFile, checkPageFile } from "./document.js";
import { checkShownAsPage, checkShownAsText, type NamedText } from "./text.js";

interface FileKind {
  /** How its text begins. */
  opening: string;
  checkName(file: NamedText): void;
  /** Undefined if the text is not of this kind after all. */
  check(text: string, key: VerifierKey, log?: AnchoredLog, entry?: string): FileFindings | undefined;
}

export const FILE_KINDS: Record<string, FileKind> = {
  "tlog-proof": { opening: PROOF_HEADER, checkName: checkShownAsText, check: checkProofFile },
  checkpoint: { opening: "memseal/", checkName: checkShownAsText, check: checkCheckpointFile },
  document: { opening: "{", checkName: checkShownAsText, check: checkDocumentFile },
  page: { opening: "<", checkName: checkShownAsPage, check: checkPageFile },
};

/** `log` is present if a folder or network was named, and `entry` if one was given apart from its proof. */
export function checkFile(file: NamedText, key: VerifierKey, log?: AnchoredLog, entry?: string): FileFindings {
  const kind = Object.values(FILE_KINDS).find(({ opening }) => file.text.startsWith(opening));
  if (entry !== undefined && kind?.opening !== PROOF_HEADER) {
    throw badUsage("--entry goes with a .tlog-proof, and the file is not one.");
  }
  kind?.checkName(file);
  const findings = kind?.check(file.text, key, log, entry);
  if (findings) return findings;
  throw unusable(
    "file_unknown",
    "The file is not a whole report, disclosure, certificate, proof or checkpoint. A folder of bundles goes with --from.",
  );
}
