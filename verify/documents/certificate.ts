// Checks an erasure certificate, which shows one person the erasure that they asked for.
// docs/formats.md, "Disclosures and certificates".
import { isTombstone } from "../core/entry.js";
import type { VerifierKey } from "../core/note.js";
import { counted } from "../log/claims.js";
import type { AnchoredLog } from "../log/log.js";
import { requestsOf, sum } from "./erasures.js";
import { checkMadeAfter, claimChanged, type ExcerptFindings, erasedRecords, openExcerpt } from "./excerpt.js";
import { checkRequestsWhole, checkWhollyAnchored } from "./excerpt-anchors.js";
import { type Certificate, type Excerpt, NOT_PROVEN_OF } from "./formats.js";
import { canonical, isSame, malformed } from "./json.js";
import { keyCopyWords, stepWords } from "./owners-word.js";

export function checkCertificate(certificate: Certificate, key: VerifierKey, log?: AnchoredLog): ExcerptFindings {
  const { excerpt, requests, proven } = readCertificate(certificate.evidence, key);
  const stated = certificate.requests.map(({ proven, sealed }) => ({ proven, sealed }));
  if (!isSame(certificate.proven, proven) || !isSame(stated, requests)) throw claimChanged();
  checkMadeAfter(certificate.asserted.generated_at, excerpt.entries);
  const anchored = checkWhollyAnchored(excerpt, certificate.asserted, log);
  if (log) checkRequestsWhole(requests, excerpt, log);

  const names = sum(requests, (request) => request.proven.parties);
  return {
    excerpt,
    proven: [
      `A log of ${excerpt.checkpoint.size} that this key signed records the request ${canonical(proven.request_id)}, with ` +
        `tombstones for ${counted(proven.records.length, "record")} and ${counted(names, "name")} of subjects or sources.`,
      ...anchored.proven,
    ],
    notProven: [
      ...NOT_PROVEN_OF.erasure,
      "That the request had no further step, which may have been late. A governance report lists every step.",
      ...anchored.notProven,
    ],
    facts: { ...proven, shows: [...stepWords(requests), ...keyCopyWords(certificate)] },
  };
}

/** The evidence is the opened requests of one request id and their tombstones, and nothing of anyone else's. */
export function readCertificate(evidence: Excerpt, key: VerifierKey) {
  const excerpt = openExcerpt(evidence, key);
  const tombstones = excerpt.entries.filter(isTombstone);
  const requests = requestsOf(excerpt, tombstones);
  const id = requests[0]?.sealed?.request_id;
  const isOfOneId = requests.every(({ sealed }) => sealed?.request_id === id);
  const showsNothingElse = excerpt.entries.length === tombstones.length + requests.length;
  if (!id || !isOfOneId || !showsNothingElse) throw malformed("does not show the erasures of just one request id");
  return { excerpt, requests, proven: { request_id: id, records: erasedRecords(tombstones) } };
}
