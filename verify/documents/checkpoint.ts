// A signed checkpoint in a file: bare, kept for --since, or under a C2SP proof of one entry.
// docs/formats.md, "Tree and checkpoints".
import { equalBytes } from "@noble/ciphers/utils.js";
import { base64 } from "@scure/base";
import { decode, parseCount, utf8 } from "../core/encoding.js";
import { parseEntry } from "../core/entry.js";
import { leafHash, parseProof, verifyInclusion } from "../core/merkle.js";
import { type Checkpoint, type NoteKey, openCheckpoint, type VerifierKey } from "../core/note.js";
import { asProblem, badUsage, failed, unchecked, unusable } from "../core/problem.js";
import { countedEntries, sentences, UNANCHORED } from "../log/claims.js";
import { fork } from "../log/consistency.js";
import type { FileFindings } from "../log/files.js";
import { type AnchoredLog, checkOnLog } from "../log/log.js";
import { parseDocument } from "./json.js";

export function checkCheckpointFile(text: string, key: VerifierKey, log?: AnchoredLog): FileFindings {
  const checkpoint = openCheckpoint(text, key);
  const facts = { kind: "checkpoint", checkpoint: checkpoint.note } as const;
  const signed = `This key signed the file's checkpoint of ${countedEntries(checkpoint.size)}`;
  if (!log) return { proven: [`${signed}.`], notProven: [UNANCHORED], facts };
  checkOnLog(checkpoint, log);
  return { proven: [`${signed}, and the anchored log extends it.`], notProven: [], facts };
}

/** A check that did not pass may have seen a log that was rolled back, so it is nothing to go on from. */
function checkpointOfVerdict({ ok, status, checkpoint }: Record<string, unknown>): string {
  if (ok === true && status === "verified" && typeof checkpoint === "string") return checkpoint;
  throw unusable("since_unverified", "Only the verdict of a log that verified can be kept. Give the last that did.");
}

/** A signed checkpoint, bare or in an earlier JSON verdict. */
export function openSince(text: string, key: VerifierKey, flag = "--since"): Checkpoint {
  try {
    const json = parseDocument(utf8(text));
    return openCheckpoint(json && "status" in json ? checkpointOfVerdict(json) : text, key);
  } catch (error) {
    const problem = asProblem(error).at(flag);
    throw problem.code === "checkpoint_malformed" ? unusable("file_unknown", problem.message) : problem;
  }
}

export const PROOF_HEADER = "c2sp.org/tlog-proof@v1\n";

type ProvenEntry = ReturnType<typeof checkTlogProof>;

export function checkProofFile(text: string, key: NoteKey, log?: AnchoredLog, entryText?: string): FileFindings {
  // A file's text ends in a newline, which is no part of the entry.
  const proof = checkTlogProof(text, key, entryText === undefined ? undefined : utf8(entryText.slice(0, -1)));
  if (log) checkEntryAnchored(proof, log);
  const { entry, checkpoint } = proof;
  const time = log?.anchorOf(entry.seq)?.block_time;
  return {
    proven: sentences([
      `Entry ${entry.seq} (${entry.type} ${entry.id}) is in a log of ${checkpoint.size} that this key signed.`,
      log && `That entry is in the anchored log${time ? `, and had been fixed by ${time}` : ""}.`,
    ]),
    notProven: sentences(["What the entry's body says, or what later entries did to it.", !log && UNANCHORED]),
    days: [entry],
    under: { heads: [], leaves: () => [[entry.seq, proof.leaf]] },
    facts: { kind: "tlog-proof", checkpoint: checkpoint.note, entry },
  };
}

function parseTlogProof(text: string) {
  const split = text.indexOf("\n\n");
  const lines = text.slice(PROOF_HEADER.length, Math.max(split, 0)).split("\n", 100);
  const extraLine = lines[0]?.startsWith("extra ") ? lines.shift() : undefined;
  const extra = decode(base64, extraLine?.slice("extra ".length) ?? "");
  const index = parseCount(/^index (\d+)$/.exec(lines[0] ?? "")?.[1]);
  const hashes = parseProof(lines.slice(1));
  if (!text.startsWith(PROOF_HEADER) || !extra || index === undefined || !hashes) {
    throw failed("proof_malformed", "The proof is not a header, an index, hashes, a blank line and a checkpoint.");
  }
  return { extra, index, hashes, note: text.slice(split + 2) };
}

/** The entry is the one given, or else the proof's `extra` data. Either counts only because it hashes into the tree. */
export function checkTlogProof(text: string, key: NoteKey, given?: Uint8Array) {
  const { extra, index, hashes, note } = parseTlogProof(text);
  const checkpoint = openCheckpoint(note, key);
  const bytes = given ?? extra;
  if (bytes.length === 0) throw badUsage("This proof does not carry its entry. Give the entry with --entry.");
  if (extra.length > 0 && !equalBytes(extra, bytes)) {
    throw failed("inclusion_failed", "The proof carries something other than the entry that was given.");
  }
  const leaf = leafHash(bytes);
  if (!verifyInclusion(leaf, index, checkpoint, hashes)) {
    throw failed("inclusion_failed", `The proof does not put this entry at position ${index} of the signed log.`);
  }
  const entry = parseEntry(new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes));
  if (entry.seq !== index) throw failed("entry_reordered", `Entry ${entry.seq} lies at position ${index}.`);
  return { entry, leaf, checkpoint };
}

/** Checks that a proven entry is also in the anchored log: through its checkpoint, or as an entry that was replayed. */
function checkEntryAnchored({ entry, leaf, checkpoint }: ProvenEntry, log: AnchoredLog): void {
  const where = log.locate(checkpoint);
  const replayed = log.leafAt(entry.seq);
  const differsFromReplayed = replayed && !equalBytes(replayed, leaf);
  if (log.newest && (where === "off" || differsFromReplayed)) throw fork(checkpoint, log.newest);
  if (where === "on" || replayed) return;
  throw unchecked("not_anchored", `Entry ${entry.seq} is signed, but nothing ties it to the anchors that were found.`);
}
