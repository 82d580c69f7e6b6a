import { isCount, isDay, isHash, isId, isObject } from "../core/encoding.js";
import { unchecked } from "../core/problem.js";
import { isProvenRequest, isSealedRequest } from "./erasures.js";
import { isExcerpt } from "./excerpt.js";
import { malformed, parseDocument } from "./json.js";
import { isFlag, isText, isTime, listOf, type Of, objectOf, oneOf, orNull } from "./shape.js";

export const REPORT_FORMAT = "memseal-report/1";

/** Part of the format: a report that leaves one out, or rewords it, fails. */
export const NOT_PROVEN = [
  "That nobody kept a key or a text: in a backup, a snapshot, an export, a disclosure or a model's context.",
  "That the records erased were all that was held about a person, or that every request received was logged.",
  "That dates and grounds are true. The log fixes them, and only an anchor's block time bounds a date.",
  "That the key signed no other history and has logged nothing since. Only the anchors can show that.",
];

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

export const isRequestClaims = objectOf({
  anchored: isFlag,
  /** Until a rotation, an earlier copy of the database opens what was erased. */
  rotated_since: isFlag,
  /** Whether a backup's key part from before the erasure has not been replaced. */
  in_key_backup: isFlag,
  disclosed_records: isCount,
  /** Erased bodies whose ciphertext had left, or may have. */
  published_bodies: isCount,
});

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
  legal_holds: listOf(objectOf({ on: oneOf("subject", "record"), since: isDay, records: isCount })),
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

export const isReport = objectOf({
  format: oneOf(REPORT_FORMAT),
  verifier_key: isText,
  verdict: objectOf({ ok: isFlag, problems: listOf(objectOf({ code: isText, message: isText })) }),
  /** With `evidence`, null if the log is too damaged to prove anything. */
  proven: orNull(isTotals),
  requests: listOf(objectOf({ proven: isProvenRequest, sealed: orNull(isSealedRequest), asserted: isRequestClaims })),
  asserted: isReportClaims,
  not_proven: listOf(isText),
  evidence: orNull(isExcerpt),
  signature: isText,
});

export type Report = Of<typeof isReport>;
export type StatedRequest = Report["requests"][number];
export type Period = Report["asserted"]["period"];
export type Totals = Of<typeof isTotals>;

export const DISCLOSURE_FORMAT = "memseal-disclosure/1";
export const CERTIFICATE_FORMAT = "memseal-certificate/1";

export const isDisclosure = objectOf({
  format: oneOf(DISCLOSURE_FORMAT),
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
export type Disclosure = Of<typeof isDisclosure>;

export const isCertificate = objectOf({
  format: oneOf(CERTIFICATE_FORMAT),
  verifier_key: isText,
  proven: objectOf({ request_id: isText, records: listOf(isId) }),
  /** One request id may have been carried out in several steps. */
  requests: listOf(objectOf({ proven: isProvenRequest, sealed: orNull(isSealedRequest), asserted: isRequestClaims })),
  asserted: objectOf({ generated_at: isTime, method: isText, purge_pending: isFlag, anchors: listOf(isAnchor) }),
  evidence: isExcerpt,
  signature: isText,
});
export type Certificate = Of<typeof isCertificate>;

export const NOT_PROVEN_OF = {
  record: [
    "That the text is true, or who holds an attesting key: compare that key with one that the source gave you.",
    "That the record still stands. A later entry may have corrected or erased it.",
  ],
  erasure: [
    "That nobody kept a key or a text: in a backup, a snapshot, an export, a disclosure or a model's context.",
    "That the records erased were all that was held about a person, or that the stated dates are true.",
  ],
};

export type Document = Report | Disclosure | Certificate;

export const DOCUMENT_FORMATS = [REPORT_FORMAT, DISCLOSURE_FORMAT, CERTIFICATE_FORMAT];

/** Undefined if the JSON does not claim to be one of them. */
export function readDocument(json: string): Document | undefined {
  const value = parseDocument(json);
  const format = typeof value?.format === "string" ? value.format : "";
  if (!/^memseal-(report|disclosure|certificate)\//.test(format)) return undefined;
  if (!DOCUMENT_FORMATS.includes(format)) {
    throw unchecked("format_unsupported", "The file is of a later format. Use a newer verifier.");
  }
  if (isReport(value) || isDisclosure(value) || isCertificate(value)) return value;
  throw malformed("has a member that is missing, unknown or ill-formed");
}
