// Thirty-two bits of each record in the index, from which a filter can rule it out unopened: four marks, under a hash
// of its claim.

import { lookupKey } from "../search/text-keys.js";
import type { RecordBody } from "./model.js";
import { hasExactTraits } from "./modulation.js";

export const HAS_SOURCE = 1;
/** It was written to follow another version. */
export const SUPERSEDES = 2;
/** It is valid from its recording. */
export const UNDATED = 4;
/** Its traits give its first importance and confidence exactly, and it came with no confirmation. */
export const EXACT = 8;
const MARK_BITS = 4;

/** Equal for records that make the same claim, and for few others. */
export const claimHashIn = (marks: number) => marks >> MARK_BITS;

export const marksOf = (body: RecordBody, claimTerm: string) =>
  (lookupKey(claimTerm) << MARK_BITS) |
  (body.source === undefined ? 0 : HAS_SOURCE) |
  (body.state.supersedes === undefined ? 0 : SUPERSEDES) |
  (body.valid_from === undefined ? UNDATED : 0) |
  (hasExactTraits(body) ? EXACT : 0);
