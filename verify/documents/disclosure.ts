// Checks a disclosure, which shows one record or that it was erased, and a certificate, which shows one person the
// erasure that they asked for. docs/formats.md, "Disclosures and certificates" and "Attestations".

import { hex } from "@scure/base";
import { decode, isObject, utf8 } from "../core/encoding.js";
import { STATUSES } from "../core/entry.js";
import type { VerifierKey } from "../core/note.js";
import { failed, unchecked } from "../core/problem.js";
import { isAdmissibleKey, verifySignature } from "../core/signature.js";
import { counted, sentences } from "../log/claims.js";
import type { AnchoredLog } from "../log/log.js";
import type { StatusReceipt } from "../log/rules.js";
import { requestsOf, sum } from "./erasures.js";
import {
  checkMadeAfter,
  claimChanged,
  type ExcerptCheck,
  type ExcerptFindings,
  erasedRecord,
  openExcerpt,
  type ProvenExcerpt,
} from "./excerpt.js";
import { checkRequestsWhole, checkWhollyAnchored, knownToSigner } from "./excerpt-anchors.js";
import {
  type Certificate,
  type Disclosure,
  type Excerpt,
  NOT_PROVEN_OF,
  type ShownRequest,
  type Stated,
} from "./formats.js";
import { canonical, isSame, isTime, malformed } from "./json.js";
import { keyCopyWords, stepWords } from "./owners-word.js";

const ATTESTED_FIELDS = ["text", "source", "subject", "scope", "key", "object"];

export function openDisclosure({ evidence, ...disclosure }: Disclosure, key: VerifierKey): ExcerptCheck {
  const { excerpt, proven } = readDisclosure(evidence, key);
  if (!isSame(disclosure.proven, proven)) throw claimChanged();
  return (log) => checkDisclosure({ ...disclosure, proven }, excerpt, log);
}

function checkDisclosure(disclosure: Stated<Disclosure>, excerpt: ProvenExcerpt, log?: AnchoredLog): ExcerptFindings {
  const { asserted, proven } = disclosure;
  const stated = statedStatus(disclosure);
  checkMadeAfter(asserted.generated_at, excerpt.entries);
  const anchored = checkWhollyAnchored(excerpt, asserted, log);
  const now = log && proven.body ? checkStatus(disclosure, stated, excerpt.checkpoint.size, log) : undefined;

  const { id, seq, day, body, attested_by, tombstone, derived_from } = proven;
  return {
    excerpt,
    proven: sentences([
      `Record ${id} is entry ${seq}, dated ${day}, of a log of ${excerpt.checkpoint.size} that this key signed.`,
      now?.claim,
      ...ATTESTED_FIELDS.map((name) => body && name in body && `Its ${name}: ${canonical(body[name])}`),
      attested_by && `The holder of the key ${attested_by} signed those fields, and no date or other part.`,
      derived_from.length > 0 && `It derives from ${derived_from.join(", ")}.`,
      tombstone && `Its erasure is recorded by the tombstone at entry ${tombstone.seq}, dated ${tombstone.day}.`,
      ...anchored.proven,
    ]),
    notProven: sentences([
      body && !attested_by && "That its source said this: it has no attestation.",
      ...NOT_PROVEN_OF[tombstone ? "erasure" : "record"],
      ...anchored.notProven,
    ]),
    facts: {
      record: proven,
      replayed_status: now?.status,
      shows: [`At ${asserted.generated_at} the record's status was ${canonical(asserted.status)}.`],
    },
  };
}

/** The evidence is a record's entry, with either its body or its tombstone. */
export function readDisclosure(evidence: Excerpt, key: VerifierKey) {
  const { excerpt, wholeEntries, bodies } = openExcerpt(evidence, key);
  const [entry, tombstone, third] = wholeEntries();
  const body = entry && bodies.get(entry.seq);
  const showsBodyAlone = body && !tombstone;
  const showsTombstoneAlone = !body && tombstone && !third && erasedRecord(tombstone) === entry?.id;
  if (entry?.type !== "record" || !(showsBodyAlone || showsTombstoneAlone)) {
    throw malformed("does not show one record, with either its body or its tombstone");
  }
  const proven: Disclosure["proven"] = {
    id: entry.id,
    seq: entry.seq,
    day: entry.day,
    derived_from: entry.derived_from ?? [],
    body: body ?? null,
    attested_by: body ? attestingKey(body) : null,
    tombstone: tombstone ? { seq: tombstone.seq, day: tombstone.day } : null,
  };
  return { excerpt, proven };
}

/** A body need have no attestation. One that it has must hold. */
function attestingKey(body: Record<string, unknown>): string | null {
  const { attestation } = body;
  if (attestation === undefined) return null;
  const given = isObject(attestation) ? attestation : {};
  const [key, signature] = [decode(hex, given.key, 32), decode(hex, given.signature, 64)];
  if (key && !isAdmissibleKey(key)) {
    throw failed("attestation_weak_key", "Anyone could sign under the attestation's key.");
  }
  const statement = Object.fromEntries(Object.entries(body).filter(([name]) => ATTESTED_FIELDS.includes(name)));
  const message = utf8(`memseal-attest/1\n${canonical(statement)}`);
  if (key && signature && "source" in body && verifySignature(signature, message, key)) return hex.encode(key);
  throw failed("attestation_invalid", "The record's attestation is not a signature over what it says.");
}

const misstated = (why: string) => failed("status_misstated", `The file misstates the record's status: ${why}.`);
const inWords = ({ status, seq, day }: StatusReceipt) =>
  `${status === "forgotten" ? "erased" : status} at entry ${seq}, dated ${day}`;
/** Receipts do not show when an end takes effect, so the record may be active still. */
const isEnd = (status: string) => status === "superseded" || status === "invalidated";

/** A status, and for an end that is logged before it takes effect, " from " and that time. */
function statedStatus({ asserted, proven }: Stated<Disclosure>): string {
  const [status = "", ...from] = asserted.status.split(" from ");
  const possible: readonly string[] = proven.tombstone ? ["forgotten"] : STATUSES;
  const isDatedEnd = isEnd(status) && from.length === 1 && isTime(from[0]);
  if (possible.includes(status) && (from.length === 0 || isDatedEnd)) return status;
  throw misstated("it is not one that this record can have");
}

/** Holds the stated status against the receipts, and gives what they say by their end, which may be long after. */
function checkStatus({ proven, asserted }: Stated<Disclosure>, stated: string, size: number, log: AnchoredLog) {
  const history = log.historyOf(proven.seq);
  const known = history.findLast(knownToSigner(size, asserted.generated_at));
  if (known && known.status !== stated) {
    const shown = `the anchored receipts show it ${inWords(known)}`;
    if (stated === "active" && isEnd(known.status)) {
      throw unchecked("status_unproven", `The file calls the record active, and ${shown}. Ask for a new one.`);
    }
    // An entry of the file's log that was not replayed may have changed any status but an erasure.
    const isWhollyReplayed = log.replayed >= size;
    if (isWhollyReplayed || known.status === "forgotten") throw misstated(shown);
  }
  const last = history.at(-1);
  return last && { status: last.status, claim: statusClaim(last, log.replayed - 1) };
}

/** Only an erasure is final. */
function statusClaim(last: StatusReceipt, lastReplayed: number): string {
  const shown = `the replayed receipts show it ${inWords(last)}`;
  const asOf = `as of entry ${lastReplayed}, the last that was replayed`;
  if (last.status === "forgotten") return `The record does not stand: ${shown}.`;
  if (last.status === "active") return `The record was active ${asOf}.`;
  const unless = isEnd(last.status) ? ", unless that takes effect later, which receipts do not show" : "";
  return `The record does not stand ${asOf}: ${shown}${unless}.`;
}

export function openCertificate({ evidence, ...certificate }: Certificate, key: VerifierKey): ExcerptCheck {
  const stated = certificate.requests;
  const { excerpt, requests, proven } = readCertificate(evidence, key, stated);
  const isEachStated = requests.length === stated.length && requests.every((request, i) => request === stated[i]);
  if (!isSame(certificate.proven, proven) || !isEachStated) throw claimChanged();
  return (log) => checkCertificate(certificate, excerpt, log);
}

function checkCertificate(
  certificate: Stated<Certificate>,
  excerpt: ProvenExcerpt,
  log?: AnchoredLog,
): ExcerptFindings {
  const { proven, requests } = certificate;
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
    facts: {
      request_id: proven.request_id,
      records: proven.records,
      shows: [...stepWords(requests), ...keyCopyWords(certificate)],
    },
  };
}

/**
 * The evidence is the opened requests of one request id and their tombstones, and nothing of anyone else's.
 * A request that is just as `stated` is given as that very object, so that very many are not held twice.
 */
export function readCertificate(evidence: Excerpt, key: VerifierKey, stated: ShownRequest[] = []) {
  const opened = openExcerpt(evidence, key);
  const { excerpt } = opened;
  const tombstones = excerpt.entries.filter(({ type }) => type === "tombstone");
  const requests = Array.from(
    requestsOf(opened, () => true),
    (shown, i) => {
      const said = stated[i];
      return said && isSame(said.proven, shown.proven) && isSame(said.sealed, shown.sealed) ? said : shown;
    },
  );
  const id = requests[0]?.sealed?.request_id;
  const isOfOneId = requests.every(({ sealed }) => sealed?.request_id === id);
  const showsNothingElse = excerpt.entries.length === tombstones.length + requests.length;
  if (!id || !isOfOneId || !showsNothingElse) throw malformed("does not show the erasures of just one request id");
  const records = Array.from(opened.wholeEntries(), erasedRecord).filter((record) => record !== undefined);
  return { excerpt, requests, proven: { request_id: id, records } };
}
