// C2SP proof files: one entry's inclusion in one signed checkpoint.
import { equalBytes } from "@noble/ciphers/utils.js";
import { base64 } from "@scure/base";
import { decode, parseCount } from "../core/encoding.js";
import { type Entry, parseEntry } from "../core/entry.js";
import { leafHash, parseProof, verifyInclusion } from "../core/merkle.js";
import { type Checkpoint, type NoteKey, openCheckpoint } from "../core/note.js";
import { failed, unchecked, unusable } from "../core/problem.js";
import { fork } from "../log/links.js";
import type { AnchoredLog } from "../log/log.js";

export const PROOF_HEADER = "c2sp.org/tlog-proof@v1\n";

export interface ProvenEntry {
  entry: Entry;
  leaf: Uint8Array;
  checkpoint: Checkpoint;
}

function parseTlogProof(text: string) {
  const split = text.indexOf("\n\n");
  const lines = text.slice(PROOF_HEADER.length, Math.max(split, 0)).split("\n", 100);
  const extra = lines[0]?.startsWith("extra ") ? decode(base64, lines.shift()?.slice(6)) : new Uint8Array();
  const index = parseCount(/^index (\d+)$/.exec(lines[0] ?? "")?.[1]);
  const hashes = parseProof(lines.slice(1));
  if (!text.startsWith(PROOF_HEADER) || !extra || index === undefined || !hashes) {
    throw failed("proof_malformed", "The proof is not a header, an index, hashes, a blank line and a checkpoint.");
  }
  return { extra, index, hashes, note: text.slice(split + 2) };
}

/** The entry is the one given, or else the proof's `extra` data. Either counts only because it hashes into the tree. */
export function checkTlogProof(text: string, key: NoteKey, given?: Uint8Array): ProvenEntry {
  const { extra, index, hashes, note } = parseTlogProof(text);
  const checkpoint = openCheckpoint(note, key);
  const bytes = given ?? extra;
  if (bytes.length === 0)
    throw unusable("bad_usage", "This proof does not carry its entry. Give the entry with --entry.");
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
export function checkEntryAnchored({ entry, leaf, checkpoint }: ProvenEntry, log: AnchoredLog): void {
  const standing = log.locate(checkpoint);
  const replayed = log.leafAt(entry.seq);
  if (log.newest && (standing === "off" || (replayed && !equalBytes(replayed, leaf))))
    throw fork(checkpoint, log.newest);
  if (standing !== "on" && !replayed) {
    throw unchecked(
      "not_anchored",
      `Entry ${entry.seq} is signed, but nothing ties it to the anchors that were found.`,
    );
  }
}
