// Reports, disclosures and certificates of a TestLog. Like writer.ts it is made from docs/formats.md, and signs anything.
import { createDecipheriv } from "node:crypto";
import canonicalize from "canonicalize";
import { consistency, root } from "./writer.js";

const base64 = (bytes) => bytes.toString("base64");
const ascending = (seqs) => [...new Set(seqs)].sort((a, b) => a - b);
const entriesOf = (log) => log.texts.map((text) => JSON.parse(text));
const noon = (log) => `${log.day}T12:00:00.000Z`;

export const NOT_PROVEN = [
  "That nobody kept a key or a text: in a backup, a snapshot, an export, a disclosure or a model's context.",
  "That the records erased were all that was held about a person, or that every request received was logged.",
  "That dates and grounds are true. The log fixes them, and only an anchor's block time bounds a date.",
  "That the key signed no other history and has logged nothing since. Only the anchors can show that.",
];

export function signDocument(log, { signature: _, ...document }) {
  return { ...document, signature: base64(log.logPair.sign(`memseal-report/1\n${canonicalize(document)}`)) };
}

/** Null if it does not open. */
export function bodyOf(log, seq, owner) {
  const { data, key } = log.bodies.get(seq);
  const cipher = createDecipheriv("aes-256-gcm", key, data.subarray(0, 12));
  try {
    cipher.setAAD(Buffer.from(owner)).setAuthTag(data.subarray(-16));
    return JSON.parse(Buffer.concat([cipher.update(data.subarray(12, -16)), cipher.final()]).toString());
  } catch {
    return null;
  }
}

function proofOf(leaves, seqs, from = 0, to = leaves.length) {
  if (!seqs.some((seq) => seq >= from && seq < to)) return [base64(root(leaves.slice(from, to)))];
  if (to - from === 1) return [];
  const middle = from + 2 ** Math.ceil(Math.log2(to - from) - 1);
  return [...proofOf(leaves, seqs, from, middle), ...proofOf(leaves, seqs, middle, to)];
}

export function excerptOf(log, shown, opened, prefixes = []) {
  const seqs = ascending(shown);
  return {
    checkpoint: log.checkpoint(),
    entries: seqs.map((seq) => log.texts[seq]),
    bodies: opened.map((seq) => ({
      seq,
      data: base64(log.bodies.get(seq).data),
      key: base64(log.bodies.get(seq).key),
    })),
    proof: proofOf(log.leaves, seqs),
    prefixes: prefixes.map((size) => ({
      size,
      root: root(log.leaves.slice(0, size)).toString("hex"),
      consistency: consistency(size, log.leaves).map(base64),
    })),
  };
}

/** Of the record at `seq`: its tombstone if it has one, unless `erased` says otherwise, or else its body. */
export function disclosureOf(log, seq, { erased = true, prefixes = [] } = {}) {
  const { id, day, derived_from = [] } = log.entry(seq);
  const tombstone = erased && entriesOf(log).find(({ type, record }) => type === "tombstone" && record === id);
  const body = tombstone ? null : bodyOf(log, seq, id);
  return signDocument(log, {
    format: "memseal-disclosure/1",
    verifier_key: log.key,
    proven: {
      ...{ id, seq, day, derived_from, body },
      attested_by: body?.attestation?.key ?? null,
      tombstone: tombstone ? { seq: tombstone.seq, day: tombstone.day } : null,
    },
    asserted: { generated_at: noon(log), status: tombstone ? "forgotten" : "active", anchors: [] },
    evidence: tombstone ? excerptOf(log, [seq, tombstone.seq], [], prefixes) : excerptOf(log, [seq], [seq], prefixes),
  });
}

function dueBy(receivedAt) {
  const [year, month, date] = receivedAt.slice(0, 10).split("-").map(Number);
  const [sameDate, lastDate] = [Date.UTC(year, month, date), Date.UTC(year, month + 1, 0)];
  return new Date(Math.min(sameDate, lastDate)).toISOString().slice(0, 10);
}

function sealedOf(log, { seq, day }) {
  const {
    at,
    request_id = null,
    ground = null,
    selector = null,
    received_at = null,
    ...body
  } = bodyOf(log, seq, "store");
  const due_by = received_at && dueBy(received_at);
  return {
    ...{ request_id, ground, selector, holds_overridden: body.holds_overridden ?? 0, received_at },
    ...{ erased_at: at, due_by, on_time: due_by && day <= due_by },
  };
}

/** The requests that these tombstones name, with the positions of all that must be shown and opened for them. */
function requestsOf(log, tombstones, unopened = []) {
  const requests = [...new Set(tombstones.map(({ erasure }) => erasure))].map((id) => {
    const entry = entriesOf(log).find((entry) => entry.id === id);
    const own = tombstones.filter(({ erasure }) => erasure === id);
    const [records, parties] = ["record", "party"].map((name) => new Set(own.flatMap((one) => one[name] ?? [])).size);
    return {
      proven: { id, seq: entry.seq, last_seq: own.at(-1).seq, records, parties },
      sealed: unopened.includes(entry.seq) ? null : sealedOf(log, entry),
      asserted: {
        anchored: false,
        rotated_since: true,
        in_key_backup: false,
        disclosed_records: 0,
        published_bodies: 0,
      },
    };
  });
  const seqs = requests.map(({ proven }) => proven.seq);
  const shown = [...seqs, ...tombstones.map(({ seq }) => seq)];
  return { requests, shown, opened: seqs.filter((seq) => !unopened.includes(seq)) };
}

const tombstonesOf = (log, without) =>
  entriesOf(log).filter(({ type, seq }) => type === "tombstone" && !without.includes(seq));

/** `without`, `unopened` and `also` are positions: of tombstones to leave out, requests to keep shut, and more to show. */
export function reportOf(log, { from = null, to = null, without = [], unopened = [], also = [], prefixes = [] } = {}) {
  const [isBefore, isAfter] = [({ day }) => from && day < from, ({ day }) => to && day > to];
  const tombstones = tombstonesOf(log, without).filter((entry) => !isBefore(entry) && !isAfter(entry));
  const { requests, shown, opened } = requestsOf(log, tombstones, unopened);
  const fences = [entriesOf(log).findLast(isBefore), entriesOf(log).find(isAfter)].flatMap((entry) => entry?.seq ?? []);
  const sum = (name) => requests.reduce((total, { proven }) => total + proven[name], 0);
  const { erased } = log.entry(log.size - 1);
  return signDocument(log, {
    format: "memseal-report/1",
    verifier_key: log.key,
    verdict: { ok: true, problems: [] },
    proven: {
      ...{ size: log.size, root: root(log.leaves).toString("hex"), tombstones: erased },
      ...{ requests: requests.length, records: sum("records"), parties: sum("parties") },
    },
    requests,
    asserted: {
      ...{ generated_at: noon(log), period: { from, to }, method: "Keys destroyed", purge_pending: false },
      ...{ keyring_protected: true, last_rotation: null, last_key_backup: null, disclosures: 0, lost_records: 0 },
      ...{ legal_holds: [], published: [], anchors: [], unanchored: { entries: log.size, tombstones: erased } },
    },
    not_proven: NOT_PROVEN,
    evidence: excerptOf(log, [...shown, ...fences, ...also, log.size - 1], opened, prefixes),
  });
}

/** Of the erasure entries at `seqs`. */
export function certificateOf(log, seqs, { without = [], also = [] } = {}) {
  const ids = seqs.map((seq) => log.entry(seq).id);
  const tombstones = tombstonesOf(log, without).filter(({ erasure }) => ids.includes(erasure));
  const { requests, shown, opened } = requestsOf(log, tombstones);
  return signDocument(log, {
    format: "memseal-certificate/1",
    verifier_key: log.key,
    proven: { request_id: requests[0].sealed.request_id, records: tombstones.flatMap(({ record }) => record ?? []) },
    requests,
    asserted: { generated_at: noon(log), method: "Keys destroyed", purge_pending: false, anchors: [] },
    evidence: excerptOf(log, [...shown, ...also], opened),
  });
}
