// A disclosure shows one record, or that it was erased. A certificate shows one person the erasure that they asked for.
import { isCount, isDay, isId, isObject } from "./encoding.js";
import { isProvenRequest, isSealedRequest } from "./erasures.js";
import { isExcerpt } from "./excerpt.js";
import { isAnchor, isRequestClaims } from "./report-format.js";
import { isFlag, isText, isTime, listOf, type Of, objectOf, oneOf, orNull } from "./shape.js";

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
