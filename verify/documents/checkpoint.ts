// A signed checkpoint in a file: one to check, or one that a reader kept for --since.

import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import { asProblem, unusable } from "../core/problem.js";
import { countedEntries, UNANCHORED } from "../log/claims.js";
import { type AnchoredLog, checkOnLog } from "../log/log.js";
import type { FileFindings } from "../log/verify.js";
import { parseDocument } from "./json.js";

export function checkCheckpointFile(text: string, key: VerifierKey, log?: AnchoredLog): FileFindings {
  const checkpoint = openCheckpoint(text, key);
  const facts = { kind: "checkpoint", checkpoint: checkpoint.note };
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
export function openSince(text: string, key: VerifierKey): Checkpoint {
  try {
    const json = parseDocument(text);
    return openCheckpoint(json && "status" in json ? checkpointOfVerdict(json) : text, key);
  } catch (error) {
    const problem = asProblem(error).at("--since");
    throw problem.code === "checkpoint_malformed" ? unusable("file_unknown", problem.message) : problem;
  }
}
