// What version 2 of the signed documents adds to version 1's members: docs/formats.md, "Documents".
// Each addition that can be checked has its step in additions.ts.
import { isCount, isDay, isHash } from "../core/encoding.js";
import { isAuthorityName } from "../log/timestamps.js";
import { DECISION_FORMAT, isProvenDecision, isStatusesThen } from "./decision-format.js";
import { isFlag, isText, isTime, listOf, type Of, objectOf, oneOf, orNull } from "./json.js";
import { isRegistered, isRegisterTotals } from "./register/formats.js";
import { isAnchor, isCertificate1, isDisclosure1, isReport1, isRequest1, NOT_PROVEN_1 } from "./version-1.js";

export const REPORT_FORMAT = "memseal-report/2";
export const DISCLOSURE_FORMAT = "memseal-disclosure/2";
export const CERTIFICATE_FORMAT = "memseal-certificate/2";

/** Part of the format: a report that leaves one out, or rewords it, fails. */
export const NOT_PROVEN = NOT_PROVEN_1.with(
  2,
  "That dates and grounds are true. The log fixes them, and only a timestamp, a witness or a block time bounds a date.",
);

export const isRequest = objectOf({
  ...isRequest1.members,
  asserted: objectOf({
    ...isRequest1.members.asserted.members,
    /** Since when no key in use opens an earlier copy of the database. Null unless `rotated_since`. */
    shut_on: orNull(isDay),
    /** When a key provider was seen to have destroyed its last key to those copies. */
    shredded_on: orNull(isDay),
    /** A keyring file was in use before the erasure. A copy of that opens the databases of its time, and later ones. */
    older_keyring: isFlag,
    /** Records of other scopes derive from the erased ones, and stayed. It is sealed with the request. */
    left_elsewhere: isFlag,
  }),
});
export type StatedRequest = Of<typeof isRequest>;

/** What the requests that are not shut wait for. `not_before` is the first day on which a shred can shut them all. */
const isUnshut = objectOf({ waits_for: oneOf("keyring", "shred", "rotation", "removal"), not_before: orNull(isDay) });
export type Unshut = Of<typeof isUnshut>;

/** An RFC 3161 token over an earlier head of the document's log. Until a root is given, its time is the owner's word. */
export const isCarriedTimestamp = objectOf({
  size: isCount,
  root: isHash,
  consistency: listOf(isText),
  /** With the token's accuracy added. */
  time: isTime,
  authority: isAuthorityName,
  /** The whole reply, in base64. */
  token: isText,
});
export type CarriedTimestamp = Of<typeof isCarriedTimestamp>;

export const isReport = objectOf({
  ...isReport1.members,
  format: oneOf(REPORT_FORMAT),
  register: listOf(isRegistered),
  register_totals: isRegisterTotals,
  timestamps: listOf(isCarriedTimestamp),
  requests: listOf(isRequest),
  asserted: objectOf({ ...isReport1.members.asserted.members, unshut: orNull(isUnshut) }),
});
export type Report = Of<typeof isReport>;

export const isDisclosure = objectOf({
  ...isDisclosure1.members,
  format: oneOf(DISCLOSURE_FORMAT),
  timestamps: listOf(isCarriedTimestamp),
  asserted: objectOf({
    ...isDisclosure1.members.asserted.members,
    /** The attesting key was in other hands when the log received the record. */
    key_compromised: isFlag,
  }),
});
export type Disclosure = Of<typeof isDisclosure>;

export const isCertificate = objectOf({
  ...isCertificate1.members,
  format: oneOf(CERTIFICATE_FORMAT),
  /** One request, unless its id was also used by an agent. None if only retention bore the id. */
  register: listOf(isRegistered),
  timestamps: listOf(isCarriedTimestamp),
  requests: listOf(isRequest),
  asserted: objectOf({ ...isCertificate1.members.asserted.members, unshut: orNull(isUnshut) }),
});
export type Certificate = Of<typeof isCertificate>;

export const isDecisionProof = objectOf({
  ...isDisclosure.members,
  format: oneOf(DECISION_FORMAT),
  proven: isProvenDecision,
  asserted: objectOf({ generated_at: isTime, statuses_then: isStatusesThen, anchors: listOf(isAnchor) }),
});
export type DecisionProof = Of<typeof isDecisionProof>;

export type Document2 = Report | Disclosure | Certificate | DecisionProof;
