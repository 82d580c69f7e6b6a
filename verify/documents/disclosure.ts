// Checks a disclosure, which shows one record or that it was erased, and a certificate, which shows one person the
// erasure that they asked for. docs/formats.md, "Disclosures" and "Certificates".

import { STATUSES } from "../core/entry.js";
import type { VerifierKey } from "../core/note.js";
import { failed, unchecked } from "../core/problem.js";
import { counted, sentences } from "../log/claims.js";
import type { AnchoredLog } from "../log/log.js";
import type { StatusReceipt } from "../log/rules.js";
import { ATTESTED_FIELDS, attestedOf, attestingKey, claimsOfAttestation } from "./attestation.js";
import { requestsOf, sum } from "./erasures.js";
import {
  checkMadeAfter,
  claimChanged,
  type ExcerptFindings,
  erasedRecord,
  type OpenedContents,
  openExcerpt,
  type ProvenExcerpt,
} from "./excerpt.js";
import { checkRequestsWhole, checkWhollyAnchored, knownToSigner } from "./excerpt-anchors.js";
import {
  type AnyCertificate,
  type AnyDisclosure,
  type Excerpt,
  isVersion1,
  type ShownRequest,
  type Stated,
} from "./formats.js";
import { canonical, isSame, isText, isTime, malformed } from "./json.js";
import { keyCopyWords, stepWords } from "./owners-word.js";
import { NOT_PROVEN_OF } from "./version-1.js";

export function openDisclosure({ evidence, ...disclosure }: AnyDisclosure, key: VerifierKey): OpenedContents {
  const { opened, proven } = readDisclosure(evidence, key);
  const { excerpt } = opened;
  if (!isSame(disclosure.proven, proven)) throw claimChanged();
  return { opened, check: (log) => checkDisclosure({ ...disclosure, proven }, excerpt, key, log) };
}

function checkDisclosure(
  disclosure: Stated<AnyDisclosure>,
  excerpt: ProvenExcerpt,
  key: VerifierKey,
  log?: AnchoredLog,
): ExcerptFindings {
  const { asserted, proven } = disclosure;
  const { stated, isCompromised } = statedStatus(disclosure);
  checkMadeAfter(asserted.generated_at, excerpt.entries);
  const anchored = checkWhollyAnchored(excerpt, asserted, log);
  const now = log && proven.body ? checkStatus(disclosure, stated, excerpt.checkpoint.size, log) : undefined;

  const { id, seq, day, body, attested_by, tombstone, derived_from } = proven;
  const attestation = body && attested_by ? attestedOf(body, attested_by, key, isCompromised) : null;
  const attested = attestation && claimsOfAttestation(attestation);
  return {
    excerpt,
    proven: sentences([
      `Record ${id} is entry ${seq}, dated ${day}, of a log of ${excerpt.checkpoint.size} that this key signed.`,
      now?.claim,
      ...ATTESTED_FIELDS.map((name) => body && name in body && `Its ${name}: ${canonical(body[name])}`),
      ...(attested?.proven ?? []),
      derived_from.length > 0 && `It derives from ${derived_from.join(", ")}.`,
      tombstone && `Its erasure is recorded by the tombstone at entry ${tombstone.seq}, dated ${tombstone.day}.`,
      ...anchored.proven,
    ]),
    notProven: sentences([
      body && !attested_by && "That its source said this: it has no attestation.",
      ...(attested?.notProven ?? []),
      ...NOT_PROVEN_OF[tombstone ? "erasure" : "record"],
      ...anchored.notProven,
    ]),
    facts: {
      record: proven,
      attestation,
      replayed_status: now?.status,
      shows: [`At ${asserted.generated_at} the record's status was ${canonical(asserted.status)}.`],
    },
  };
}

/** The evidence is a record's entry, with either its body or its tombstone. */
export function readDisclosure(evidence: Excerpt, key: VerifierKey) {
  const opened = openExcerpt(evidence, key);
  const { wholeEntries, bodies } = opened;
  const [entry, tombstone, third] = wholeEntries();
  const body = entry && bodies.get(entry.seq);
  const showsBodyAlone = body && !tombstone;
  const showsTombstoneAlone = !body && tombstone && !third && erasedRecord(tombstone) === entry?.id;
  if (entry?.type !== "record" || !(showsBodyAlone || showsTombstoneAlone)) {
    throw malformed("does not show one record, with either its body or its tombstone");
  }
  const proven: AnyDisclosure["proven"] = {
    id: entry.id,
    seq: entry.seq,
    day: entry.day,
    derived_from: entry.derived_from ?? [],
    body: body ?? null,
    attested_by: body ? attestingKey(body) : null,
    tombstone: tombstone ? { seq: tombstone.seq, day: tombstone.day } : null,
  };
  return { opened, proven };
}

const misstated = (why: string) => failed("status_misstated", `The file misstates the record's status: ${why}.`);
const inWords = ({ status, seq, day }: StatusReceipt) =>
  `${status === "forgotten" ? "erased" : status} at entry ${seq}, dated ${day}`;
/** Receipts do not show when an end takes effect, so the record may be active still. */
const isEnd = (status: string) => status === "superseded" || status === "invalidated";

/** Version 1 has no member for it, and says so at the end of the status. */
const KEY_COMPROMISED = "; its attesting key was compromised";

function statusAndKey(disclosure: Stated<AnyDisclosure>): { status: string; isCompromised: boolean } {
  const { status } = disclosure.asserted;
  if (!isVersion1(disclosure)) return { status, isCompromised: disclosure.asserted.key_compromised };
  const isCompromised = status.endsWith(KEY_COMPROMISED);
  return { status: isCompromised ? status.slice(0, -KEY_COMPROMISED.length) : status, isCompromised };
}

/** A status, and for an end that is logged before it takes effect, " from " and that time. */
function statedStatus(disclosure: Stated<AnyDisclosure>): { stated: string; isCompromised: boolean } {
  const { proven } = disclosure;
  const { status: stated, isCompromised } = statusAndKey(disclosure);
  if (isCompromised && proven.attested_by === null) throw misstated("it has no attesting key to be compromised");
  const [status = "", ...from] = stated.split(" from ");
  const possible: readonly string[] = proven.tombstone ? ["forgotten"] : STATUSES;
  const isDatedEnd = isEnd(status) && from.length === 1 && isTime(from[0]);
  if (possible.includes(status) && (from.length === 0 || isDatedEnd)) return { stated: status, isCompromised };
  throw misstated("it is not one that this record can have");
}

/** Holds the stated status against the receipts, and gives what they say by their end, which may be long after. */
function checkStatus({ proven, asserted }: Stated<AnyDisclosure>, stated: string, size: number, log: AnchoredLog) {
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

export function openCertificate({ evidence, ...certificate }: AnyCertificate, key: VerifierKey): OpenedContents {
  const stated = certificate.requests;
  const { opened, requests, proven } = readCertificate(evidence, key, stated, !isVersion1(certificate));
  const isEachStated = requests.length === stated.length && requests.every((request, i) => request === stated[i]);
  if (!isSame(certificate.proven, proven) || !isEachStated) throw claimChanged();
  const { excerpt } = opened;
  return { opened, check: (log) => checkCertificate(certificate, excerpt, log) };
}

function checkCertificate(
  certificate: Stated<AnyCertificate>,
  excerpt: ProvenExcerpt,
  log?: AnchoredLog,
): ExcerptFindings {
  const { proven, requests } = certificate;
  checkMadeAfter(certificate.asserted.generated_at, excerpt.entries);
  const anchored = checkWhollyAnchored(excerpt, certificate.asserted, log);
  if (log) checkRequestsWhole(requests, excerpt, log);

  const names = sum(requests, (request) => request.proven.parties);
  const erased = `tombstones for ${counted(proven.records.length, "record")} and ${counted(names, "name")} of subjects or sources`;
  return {
    excerpt,
    proven: [
      `A log of ${excerpt.checkpoint.size} that this key signed records the request ${canonical(proven.request_id)}, with ` +
        `${requests.length > 0 ? erased : "no erasure among the steps shown"}.`,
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
      shows: [...stepWords(certificate), ...keyCopyWords(certificate)],
    },
  };
}

/** The evidence is the opened steps of one request id and their tombstones, and nothing of anyone else's. */
export function readCertificate(evidence: Excerpt, key: VerifierKey, stated: ShownRequest[] = [], hasRegister = true) {
  const opened = openExcerpt(evidence, key);
  const { excerpt } = opened;
  const tombstones = excerpt.entries.filter(({ type }) => type === "tombstone");
  const requests = [...requestsOf(opened, () => true, stated)];
  const events = excerpt.entries.filter(({ isRequestEvent }) => hasRegister && isRequestEvent);
  const steps = [...requests.map(({ proven }) => proven), ...events];
  const [id, anotherId] = new Set(steps.map(({ seq }) => opened.bodies.get(seq)?.request_id ?? null));
  const showsNothingElse = excerpt.entries.length === tombstones.length + steps.length;
  if (!id || !isText(id) || anotherId !== undefined || !showsNothingElse)
    throw malformed("does not show the steps of just one request id");
  const records = Array.from(opened.wholeEntries(), erasedRecord).filter((record) => record !== undefined);
  return { opened, requests, proven: { request_id: id, records } };
}
