// The one place where a file given to the command or the page is told apart and sent to its checker.

import type { Dated } from "../core/dates.js";
import { utf8 } from "../core/encoding.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import { unchecked, unusable, type Verdict, verdictOf } from "../core/problem.js";
import { counted, UNANCHORED } from "../log/claims.js";
import { fork } from "../log/links.js";
import type { AnchoredLog } from "../log/log.js";
import { checkDocumentFile, checkPageFile } from "./document.js";
import { checkShownAsPage, checkShownAsText } from "./file-name.js";
import { checkEntryAnchored, checkTlogProof, PROOF_HEADER } from "./tlog-proof.js";

export interface FileRequest {
  key: VerifierKey;
  name: string;
  /** As `plainText` gives it. */
  text: string;
  /** The entry that travels apart from a `.tlog-proof`. */
  entry?: string;
  /** Present if a folder or network was named. The caller adds its problems and claims to the file's. */
  log?: AnchoredLog;
}

/** Further fields appear under `file` in the JSON verdict. A checker may also just throw a Problem. */
export interface FileVerdict extends Verdict {
  kind: string;
  /** The file's signed checkpoint, on which a witness quorum is sought when no anchors are named. */
  checkpoint?: string;
  /** The first entry of each day that the file shows. */
  days?: Dated[];
}

interface FileKind {
  /** How its text begins. */
  opening: string;
  /** Undefined if the text is not of this kind after all. */
  check(request: FileRequest): FileVerdict | undefined;
}

export const FILE_KINDS = {
  "tlog-proof": { opening: PROOF_HEADER, check: checkProofFile },
  checkpoint: { opening: "memseal/", check: checkCheckpointFile },
  document: { opening: "{", check: checkDocumentFile },
  page: { opening: "<", check: checkPageFile },
} satisfies Record<string, FileKind>;

export function checkFile(request: FileRequest): FileVerdict {
  const { name, text, entry } = request;
  const kind = Object.values(FILE_KINDS).find(({ opening }) => text.startsWith(opening));
  if (entry !== undefined && kind !== FILE_KINDS["tlog-proof"]) {
    throw unusable("bad_usage", "--entry goes with a .tlog-proof, and the file is not one.");
  }
  if (kind === FILE_KINDS.page) checkShownAsPage(name);
  else if (kind) checkShownAsText(name, text);
  const verdict = kind?.check(request);
  if (verdict) return verdict;
  throw unusable(
    "file_unknown",
    "The file is not a whole report, disclosure, certificate, proof or checkpoint. A folder of bundles goes with --from.",
  );
}

/** Checks that a checkpoint lies on the anchored log. */
export function checkOnLog(checkpoint: Checkpoint, log: AnchoredLog): void {
  const standing = log.locate(checkpoint);
  const signed = `The key signed a log of ${checkpoint.size} entries`;
  if (standing === "off" && log.newest) throw fork(checkpoint, log.newest);
  if (standing === "beyond") {
    const why = "Either a newer anchor is missing, or it was never made.";
    throw unchecked("anchors_behind", `${signed}, and the anchors found stop at ${log.newest?.size}. ${why}`);
  }
  if (standing !== "on") throw unchecked("not_anchored", `${signed}, and no anchor or replayed entries tell its root.`);
}

function checkCheckpointFile({ text, key, log }: FileRequest): FileVerdict {
  const checkpoint = openCheckpoint(text, key);
  if (log) checkOnLog(checkpoint, log);
  const claim = `This key signed the file's checkpoint of ${counted(checkpoint.size, "entry", "entries")}`;
  const verdict = log
    ? verdictOf([], [`${claim}, and the anchored log extends it.`])
    : verdictOf([], [`${claim}.`], [UNANCHORED]);
  return { ...verdict, kind: "checkpoint", checkpoint: checkpoint.note };
}

function checkProofFile({ text, key, entry: given, log }: FileRequest): FileVerdict & { entry: object } {
  const proof = checkTlogProof(text, key, given === undefined ? undefined : utf8(given.slice(0, -1)));
  const { entry, checkpoint } = proof;
  const proven = [
    `Entry ${entry.seq} (${entry.type} ${entry.id}) is in a log of ${checkpoint.size} that this key signed.`,
  ];
  if (log) {
    checkEntryAnchored(proof, log);
    const time = log.anchorOf(entry.seq)?.block_time;
    proven.push(`That entry is in the anchored log${time ? `, and had been fixed by ${time}` : ""}.`);
  }
  const notProven = ["What the entry's body says, or what later entries did to it.", ...(log ? [] : [UNANCHORED])];
  const days = [{ seq: entry.seq, day: entry.day }];
  return { ...verdictOf([], proven, notProven), kind: "tlog-proof", checkpoint: checkpoint.note, days, entry };
}
