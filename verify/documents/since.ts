// What a reader kept from an earlier check.

import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import { asProblem, unusable } from "../core/problem.js";
import { parseDocument } from "./json.js";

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
