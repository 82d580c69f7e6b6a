// The members of a decision's proof: docs/formats.md, "Decisions". It began at version 2, whose envelope it has.
import { isCount, isDay, isHash, isId, isObject } from "../core/encoding.js";
import { STATUSES } from "../core/entry.js";
import { isText, isTime, listOf, type Of, objectOf, oneOf, orNull } from "./json.js";

export const DECISION_FORMAT = "memseal-decision/2";

/** A page draws these, so they never change. */
export const NOT_PROVEN_OF_DECISION = [
  "That these records were served, in this order and from a log of that size, and that nothing else was. That is the owner's word, fixed since the decision was logged.",
  "That every decision was recorded, that it was recorded when it was made, or that no other decision or reply has this id. That is the owner's word too.",
];

/** HMAC-SHA-256 of some bytes, with the salt as its key. */
export const isDigest = objectOf({ salt: isHash, digest: isHash });
export type Digest = Of<typeof isDigest>;

const isUsedRecord = objectOf({
  id: isId,
  seq: isCount,
  day: isDay,
  /** Its whole body, as it was written. Null if only its receipt is shown: it is another person's, erased or lost. */
  body: orNull(isObject),
  tombstone: orNull(objectOf({ seq: isCount, day: isDay })),
});
export type UsedRecord = Of<typeof isUsedRecord>;

const isReply = objectOf({
  record: isId,
  seq: isCount,
  at: isTime,
  model: orNull(isText),
  /** Of the prompt, and of the answer. */
  input: orNull(isDigest),
  output: orNull(isDigest),
});
export type ProvenReply = Of<typeof isReply>;

export const isProvenDecision = objectOf({
  /** The owner's id for it. `record` and `seq` are those of its entry. */
  id: isText,
  record: isId,
  seq: isCount,
  at: isTime,
  scope: isText,
  subject: orNull(isText),
  agent: orNull(isText),
  /** How many entries the log had when the records were read. */
  size: isCount,
  /** In the order in which they were served. */
  used: listOf(isUsedRecord),
  /** Null if none was recorded, or if it went with a record that was erased. */
  reply: orNull(isReply),
});
export type ProvenDecision = Of<typeof isProvenDecision>;

/** For each of `used`, the status that the first `size` receipts give it. Only replayed receipts prove it. */
export const isStatusesThen = listOf(oneOf(...STATUSES));
