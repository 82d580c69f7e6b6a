// The members of version 1 of the signed documents, which version 2 keeps: docs/formats.md, "Documents".
// Release 1 wrote these, so nothing here ever changes.
// All under `verdict` or a member named `asserted` is the owner's word. The rest is computed again from the evidence.
import { isCount, isDay, isHash, isId, isObject } from "../core/encoding.js";
import { isFlag, isText, isTime, listOf, longListOf, type Of, objectOf, oneOf, orNull } from "./json.js";

const NOBODY_KEPT =
  "That nobody kept a key or a text: in a backup, a snapshot, an export, a disclosure or a model's context.";

/** Part of the format: a report that leaves one out, or rewords it, fails. */
export const NOT_PROVEN_1 = [
  NOBODY_KEPT,
  "That the records erased were all that was held about a person, or that every request received was logged.",
  "That dates and grounds are true. The log fixes them, and only an anchor's block time bounds a date.",
  "That the key signed no other history and has logged nothing since. Only the anchors can show that.",
];

/** For disclosures and certificates. Template 1 draws these, so they never change either. */
export const NOT_PROVEN_OF = {
  record: [
    "That the text is true, or who holds an attesting key: compare that key with one that the source gave you.",
    "That the record still stands. A later entry may have corrected or erased it.",
  ],
  erasure: [
    NOBODY_KEPT,
    "That the records erased were all that was held about a person, or that the stated dates are true.",
  ],
};

export const isExcerpt = objectOf({
  checkpoint: isText,
  entries: longListOf(isText),
  bodies: longListOf(objectOf({ seq: isCount, data: isText, key: isText })),
  proof: longListOf(isText),
  prefixes: listOf(objectOf({ size: isCount, root: isHash, consistency: listOf(isText) })),
});
export type Excerpt = Of<typeof isExcerpt>;

/** `last_seq` is that of its last tombstone. A party is the name of a subject or source. */
const isProvenRequest = objectOf({
  id: isId,
  seq: isCount,
  last_seq: isCount,
  records: isCount,
  parties: isCount,
});

/** The owner's word, but fixed since the request was logged. The last two follow from the dates. */
const isSealedRequest = objectOf({
  request_id: orNull(isText),
  ground: orNull(isText),
  selector: orNull(isText),
  holds_overridden: isCount,
  received_at: orNull(isTime),
  erased_at: isText,
  due_by: orNull(isDay),
  on_time: orNull(isFlag),
});

const isNetwork = oneOf("folder", "localnet", "devnet", "mainnet");

/** A folder's path may name someone, so none is given. */
export const isAnchor = objectOf({
  network: isNetwork,
  size: isCount,
  root: isHash,
  publish: isText,
  day: isDay,
  transaction: orNull(isText),
  block_time: orNull(isTime),
});
export type StatedAnchor = Of<typeof isAnchor>;

const isRequestClaims = objectOf({
  anchored: isFlag,
  /** Until a rotation, an earlier copy of the database opens what was erased. */
  rotated_since: isFlag,
  /** Whether a backup's key part from before the erasure has not been replaced. */
  in_key_backup: isFlag,
  disclosed_records: isCount,
  /** Erased bodies whose ciphertext had left, or may have. */
  published_bodies: isCount,
});

/** `sealed` is null if the request's body is not shown, as when a recovery lost the key. */
export const isRequest1 = objectOf({
  proven: isProvenRequest,
  sealed: orNull(isSealedRequest),
  asserted: isRequestClaims,
});
export type StatedRequest1 = Of<typeof isRequest1>;
/** The part of it that follows from the evidence. */
export type ShownRequest = Omit<StatedRequest1, "asserted">;

export const isHold = objectOf({ on: oneOf("subject", "record"), since: isDay, records: isCount });

const isReportClaims = objectOf({
  generated_at: isTime,
  period: objectOf({ from: orNull(isDay), to: orNull(isDay) }),
  method: isText,
  purge_pending: isFlag,
  keyring_protected: isFlag,
  last_rotation: orNull(isDay),
  last_key_backup: orNull(isDay),
  disclosures: isCount,
  /** Records that a recovery could not bring back. They have no tombstone, and a key may exist elsewhere. */
  lost_records: isCount,
  legal_holds: listOf(isHold),
  published: listOf(objectOf({ network: isNetwork, entries: isCount, bodies: isCount, erased_bodies: isCount })),
  anchors: listOf(isAnchor),
  unanchored: objectOf({ entries: isCount, tombstones: isCount }),
});

/** `requests`, `records` and `parties` count the period. `tombstones` counts the whole log. */
const isTotals = objectOf({
  size: isCount,
  root: isHash,
  tombstones: isCount,
  requests: isCount,
  records: isCount,
  parties: isCount,
});

export const isReport1 = objectOf({
  format: oneOf("memseal-report/1"),
  verifier_key: isText,
  verdict: objectOf({ ok: isFlag, problems: listOf(objectOf({ code: isText, message: isText })) }),
  /** With `evidence`, null if the log is too damaged to prove anything. */
  proven: orNull(isTotals),
  requests: listOf(isRequest1),
  asserted: isReportClaims,
  not_proven: listOf(isText),
  evidence: orNull(isExcerpt),
  signature: isText,
});

export type Report1 = Of<typeof isReport1>;
export type ReportPeriod = Report1["asserted"]["period"];
export type Totals = Of<typeof isTotals>;

export const isDisclosure1 = objectOf({
  format: oneOf("memseal-disclosure/1"),
  verifier_key: isText,
  proven: objectOf({
    id: isId,
    seq: isCount,
    day: isDay,
    derived_from: listOf(isId),
    /** Its whole body, as it was written. Null once it is erased. */
    body: orNull(isObject),
    /** The public key of an attestation that holds. */
    attested_by: orNull(isText),
    tombstone: orNull(objectOf({ seq: isCount, day: isDay })),
  }),
  asserted: objectOf({ generated_at: isTime, status: isText, anchors: listOf(isAnchor) }),
  evidence: isExcerpt,
  signature: isText,
});
export type Disclosure1 = Of<typeof isDisclosure1>;

export const isCertificate1 = objectOf({
  format: oneOf("memseal-certificate/1"),
  verifier_key: isText,
  proven: objectOf({ request_id: isText, records: listOf(isId) }),
  /** One request id may have been carried out in several steps. */
  requests: listOf(isRequest1),
  asserted: objectOf({ generated_at: isTime, method: isText, purge_pending: isFlag, anchors: listOf(isAnchor) }),
  evidence: isExcerpt,
  signature: isText,
});
export type Certificate1 = Of<typeof isCertificate1>;

export type Document1 = Report1 | Disclosure1 | Certificate1;
