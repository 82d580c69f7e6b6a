// The members of the three signed documents: docs/formats.md, "Documents".
// All under `verdict` or a member named `asserted` is the owner's word. The rest is computed again from the evidence.
import { isCount, isDay, isHash, isId, isObject } from "../core/encoding.js";
import { unchecked } from "../core/problem.js";
import {
  arrayOf,
  isFlag,
  isText,
  isTime,
  type ListReader,
  listOf,
  longListOf,
  malformed,
  type Of,
  objectOf,
  oneOf,
  orNull,
  parseDocument,
} from "./json.js";

export const REPORT_FORMAT = "memseal-report/1";
export const DISCLOSURE_FORMAT = "memseal-disclosure/1";
export const CERTIFICATE_FORMAT = "memseal-certificate/1";
export const DOCUMENT_FORMATS = [REPORT_FORMAT, DISCLOSURE_FORMAT, CERTIFICATE_FORMAT];

const NOBODY_KEPT =
  "That nobody kept a key or a text: in a backup, a snapshot, an export, a disclosure or a model's context.";

/** Part of the format: a report that leaves one out, or rewords it, fails. */
export const NOT_PROVEN = [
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

const isExcerpt = objectOf({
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
const isAnchor = objectOf({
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
const isRequest = objectOf({ proven: isProvenRequest, sealed: orNull(isSealedRequest), asserted: isRequestClaims });
export type StatedRequest = Of<typeof isRequest>;
/** The part of it that follows from the evidence. */
export type ShownRequest = Omit<StatedRequest, "asserted">;

const isHold = objectOf({ on: oneOf("subject", "record"), since: isDay, records: isCount });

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

const isReport = objectOf({
  format: oneOf(REPORT_FORMAT),
  verifier_key: isText,
  verdict: objectOf({ ok: isFlag, problems: listOf(objectOf({ code: isText, message: isText })) }),
  /** With `evidence`, null if the log is too damaged to prove anything. */
  proven: orNull(isTotals),
  requests: listOf(isRequest),
  asserted: isReportClaims,
  not_proven: listOf(isText),
  evidence: orNull(isExcerpt),
  signature: isText,
});

export type Report = Of<typeof isReport>;
export type ReportPeriod = Report["asserted"]["period"];
export type Totals = Of<typeof isTotals>;

const isDisclosure = objectOf({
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

const isCertificate = objectOf({
  format: oneOf(CERTIFICATE_FORMAT),
  verifier_key: isText,
  proven: objectOf({ request_id: isText, records: listOf(isId) }),
  /** One request id may have been carried out in several steps. */
  requests: listOf(isRequest),
  asserted: objectOf({ generated_at: isTime, method: isText, purge_pending: isFlag, anchors: listOf(isAnchor) }),
  evidence: isExcerpt,
  signature: isText,
});
export type Certificate = Of<typeof isCertificate>;

export type SignedDocument = Report | Disclosure | Certificate;

/** All that is kept of a document once its evidence has been read. */
export type Stated<Document extends SignedDocument> = Omit<Document, "evidence">;

const leftInFile: ListReader = (list) => list;

/** The lists that grow with a log. */
const LONG_LISTS = {
  entries: leftInFile,
  bodies: leftInFile,
  proof: leftInFile,
  requests: arrayOf(isRequest),
  records: arrayOf(isId),
  anchors: arrayOf(isAnchor),
  legal_holds: arrayOf(isHold),
};

/** Undefined if the JSON does not claim to be one of them. */
export function readDocument(json: Uint8Array): SignedDocument | undefined {
  const value = parseDocument(json, LONG_LISTS);
  const format = typeof value?.format === "string" ? value.format : "";
  if (!/^memseal-(report|disclosure|certificate)\//.test(format)) return undefined;
  if (!DOCUMENT_FORMATS.includes(format)) {
    throw unchecked("format_unsupported", "The file is of a later format. Use a newer verifier.");
  }
  if (isReport(value) || isDisclosure(value) || isCertificate(value)) return value;
  throw malformed("has a member that is missing, unknown or ill-formed");
}
