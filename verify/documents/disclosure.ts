// Checks a disclosure or an erasure certificate.
import { hex } from "@scure/base";
import { firstOfEachDay } from "../core/dates.js";
import { decode, isObject, utf8 } from "../core/encoding.js";
import type { VerifierKey } from "../core/note.js";
import { failed, unchecked } from "../core/problem.js";
import { isAdmissibleKey, verifySignature } from "../core/signature.js";
import { counted, UNANCHORED } from "../log/claims.js";
import type { AnchoredLog } from "../log/log.js";
import { statedStatus, statusByReceipts } from "./disclosure-status.js";
import { isTombstone, requestsOf, sum } from "./erasures.js";
import { checkMadeAfter, type Excerpt, type OpenedExcerpt, openExcerpt } from "./excerpt.js";
import { anchoredSize, checkRequestsWhole, checkStatedAnchors, checkTailFollows } from "./excerpt-anchors.js";
import { type Certificate, type Disclosure, NOT_PROVEN_OF } from "./formats.js";
import { canonical, type Findings, isSame, malformed } from "./json.js";
import { keyCopyWords, timingsOf } from "./owners-word.js";

const ATTESTED_FIELDS = ["text", "source", "subject", "scope", "key", "object"];

function attestingKey(body: Record<string, unknown>): string | null {
  const { attestation } = body;
  if (attestation === undefined) return null;
  const given = isObject(attestation) ? attestation : {};
  const [key, signature] = [decode(hex, given.key, 32), decode(hex, given.signature, 64)];
  if (key && !isAdmissibleKey(key))
    throw failed("attestation_weak_key", "Anyone could sign under the attestation's key.");
  const statement = Object.fromEntries(Object.entries(body).filter(([name]) => ATTESTED_FIELDS.includes(name)));
  const message = utf8(`memseal-attest/1\n${canonical(statement)}`);
  if (key && signature && "source" in body && verifySignature(signature, message, key)) return hex.encode(key);
  throw failed("attestation_invalid", "The record's attestation is not a signature over what it says.");
}

/** The evidence is a record's entry, with either its body or its tombstone. */
export function readDisclosure(evidence: Excerpt, key: VerifierKey) {
  const excerpt = openExcerpt(evidence, key);
  const [entry, tombstone, ...more] = excerpt.entries;
  const body = entry && excerpt.bodies.get(entry.seq);
  const isErased = tombstone?.type === "tombstone" && "record" in tombstone && tombstone.record === entry?.id;
  if (entry?.type !== "record" || more.length > 0 || (body ? tombstone : !isErased)) {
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

/** The evidence is the opened requests of one request id and their tombstones, and nothing of anyone else's. */
export function readCertificate(evidence: Excerpt, key: VerifierKey) {
  const excerpt = openExcerpt(evidence, key);
  const tombstones = excerpt.entries.filter(isTombstone);
  const requests = requestsOf(excerpt, tombstones);
  const id = requests[0]?.sealed?.request_id;
  const isAlone = excerpt.entries.length === tombstones.length + requests.length;
  if (!id || !isAlone || requests.some(({ sealed }) => sealed?.request_id !== id)) {
    throw malformed("does not show the erasures of just one request id");
  }
  const records = tombstones.flatMap((tombstone) => ("record" in tombstone ? tombstone.record : []));
  return { excerpt, requests, proven: { request_id: id, records } };
}

/** With anchors named, all that is shown must lie within them. */
function anchorClaims(excerpt: OpenedExcerpt, { asserted }: Disclosure | Certificate, log: AnchoredLog | undefined) {
  checkMadeAfter(asserted.generated_at, excerpt.entries);
  if (!log) return { proven: [], notProven: [UNANCHORED] };
  const last = excerpt.entries.at(-1)?.seq ?? 0;
  if (last >= (log.newest?.size ?? Infinity) || last >= anchoredSize(excerpt, log)) {
    throw unchecked("not_anchored", `Entry ${last} is signed, and no anchor that was found covers it yet.`);
  }
  checkMadeAfter(
    asserted.generated_at,
    log.days.filter(({ seq }) => seq < excerpt.checkpoint.size),
  );
  checkTailFollows(excerpt, log);
  const time = log.anchorOf(last)?.block_time;
  return {
    proven: [`All this is in the anchored log${time ? `, and had been fixed by ${time}` : ""}.`],
    notProven: checkStatedAnchors(asserted.anchors, log),
  };
}

const changed = () => failed("claim_changed", "What the file says is not what its own evidence shows.");

export function checkDisclosure(disclosure: Disclosure, key: VerifierKey, log?: AnchoredLog): Findings {
  const { excerpt, proven } = readDisclosure(disclosure.evidence, key);
  if (!isSame(disclosure.proven, proven)) throw changed();
  const { id, seq, day, body, attested_by, tombstone, derived_from } = proven;
  const said = ATTESTED_FIELDS.flatMap((name) => (body && name in body ? `Its ${name}: ${canonical(body[name])}` : []));
  const { asserted } = disclosure;
  const stated = statedStatus(disclosure);
  const anchors = anchorClaims(excerpt, disclosure, log);
  const now = body ? statusByReceipts(disclosure, stated, excerpt.checkpoint.size, log) : undefined;
  return {
    proven: [
      `Record ${id} is entry ${seq}, dated ${day}, of a log of ${excerpt.checkpoint.size} that this key signed.`,
      ...(now ? [now.claim] : []),
      ...said,
      ...(attested_by ? [`The holder of the key ${attested_by} signed those fields, and no date or other part.`] : []),
      ...(derived_from.length > 0 ? [`It derives from ${derived_from.join(", ")}.`] : []),
      ...(tombstone
        ? [`Its erasure is recorded by the tombstone at entry ${tombstone.seq}, dated ${tombstone.day}.`]
        : []),
      ...anchors.proven,
    ],
    notProven: [
      ...(body && !attested_by ? ["That its source said this: it has no attestation."] : []),
      ...NOT_PROVEN_OF[tombstone ? "erasure" : "record"],
      ...anchors.notProven,
    ],
    facts: {
      checkpoint: excerpt.checkpoint.note,
      days: firstOfEachDay(excerpt.entries),
      record: proven,
      replayed_status: now?.status,
      shows: [`At ${asserted.generated_at} the record's status was ${canonical(asserted.status)}.`],
    },
  };
}

export function checkCertificate(certificate: Certificate, key: VerifierKey, log?: AnchoredLog): Findings {
  const { excerpt, requests, proven } = readCertificate(certificate.evidence, key);
  const stated = certificate.requests.map(({ proven, sealed }) => ({ proven, sealed }));
  if (!isSame(certificate.proven, proven) || !isSame(stated, requests)) throw changed();
  const names = sum(requests, (request) => request.proven.parties);
  const steps = requests.flatMap(({ sealed }) => sealed ?? []);
  const timings = timingsOf(requests);
  const anchors = anchorClaims(excerpt, certificate, log);
  if (log) checkRequestsWhole(requests, excerpt, log);
  return {
    proven: [
      `A log of ${excerpt.checkpoint.size} that this key signed records the request ${canonical(proven.request_id)}, with ` +
        `tombstones for ${counted(proven.records.length, "record")} and ${counted(names, "name")} of subjects or sources.`,
      ...anchors.proven,
    ],
    notProven: [
      ...NOT_PROVEN_OF.erasure,
      "That the request had no further step, which may have been late. A governance report lists every step.",
      ...anchors.notProven,
    ],
    facts: {
      checkpoint: excerpt.checkpoint.note,
      days: firstOfEachDay(excerpt.entries),
      ...proven,
      shows: [
        ...steps.map(({ erased_at, received_at }, i) => {
          const receipt = `a month after its receipt${received_at ? ` at ${received_at}` : ""}`;
          const timing = timings[i] === "timely" ? `, within ${receipt}` : `, more than ${receipt}`;
          return `Carried out at ${erased_at}${timings[i] === "undated" ? "" : timing}.`;
        }),
        ...keyCopyWords(certificate),
      ],
    },
  };
}
