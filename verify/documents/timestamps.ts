// The timestamps that a document carries, each with the proof that ties it to the document's log.
// docs/formats.md, "Timestamps".
import { base64 } from "@scure/base";
import { isoTime } from "../core/dates.js";
import { decode } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import type { Checkpoint } from "../core/note.js";
import { failed, unchecked } from "../core/problem.js";
import {
  distinct,
  imprintOf,
  type OpenToken,
  type TimestampFacts,
  type Timestamps,
  type TokenFacts,
} from "../log/timestamps.js";
import { openPrefix } from "./excerpt.js";
import { malformed } from "./json.js";
import type { CarriedTimestamp } from "./version-2.js";

/** With no roots, the proofs are checked and the tokens are not opened. */
export async function openCarried(
  carried: CarriedTimestamp[],
  checkpoint: Checkpoint,
  open: OpenToken | undefined,
): Promise<Timestamps> {
  if (carried.length > LIMITS.tokens) throw unchecked("too_large", `A file holds at most ${LIMITS.tokens} timestamps.`);
  const trusted: TimestampFacts[] = [];
  for (const stated of carried) {
    const head = openPrefix(stated, checkpoint);
    const reply = decode(base64, stated.token);
    if (!reply || reply.length > LIMITS.tokenBytes) throw malformed("has a timestamp that is not base64, or too long");
    const { size, time, authority } = stated;
    const token = await open?.(reply);
    if (token) checkAsStated(token, stated, imprintOf(checkpoint.origin, head, token.hash));
    if (token?.isTrusted) trusted.push({ size, time, authority });
  }
  return { trusted: distinct(trusted), others: carried.length - trusted.length };
}

function checkAsStated(token: TokenFacts, stated: CarriedTimestamp, imprint: string): void {
  if (token.imprint !== imprint) {
    throw failed("timestamp_mismatch", "A timestamp is not over the checkpoint that the file says.");
  }
  if (stated.time !== isoTime(token.time) || stated.authority !== token.authority) {
    throw failed("timestamp_mismatch", "A timestamp's time or authority is not as the file states it.");
  }
}
