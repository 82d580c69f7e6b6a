// Decisions and their proofs in a TestLog. Like writer.ts it is made from docs/formats.md, and signs anything.
import { createHmac } from "node:crypto";
import canonicalize from "canonicalize";
import { bodyOf, excerptOf } from "./documents.js";
import { sha } from "./writer.js";

const hidden = (log, policy, body) =>
  log.sealed({ type: "record", status: "active", policy }, log.nextId(), { scope: "global", ...body });

export const decide = (log, cites, size = log.size) =>
  hidden(log, "decision", { label: "loan-17", cites, meta: { size } });

export function reply(log, decision, input = "Why?") {
  const salt = sha("salt");
  const digest = createHmac("sha256", salt).update(input).digest("hex");
  return hidden(log, "reply", { cites: [decision], meta: {}, input: { salt: salt.toString("hex"), digest } });
}

export function signVersion2(log, { signature: _, ...document }) {
  const message = `memseal-document/2\n${sha(canonicalize(document)).toString("hex")}`;
  return { ...document, signature: log.logPair.sign(message).toString("base64") };
}

/** Of the decision at `seq`, with the log's last reply, and every record as a receipt and as active. */
export function decisionProofOf(log, seq, { withTombstones = true, also = [] } = {}) {
  const entries = log.texts.map((text) => JSON.parse(text));
  const { id: record } = entries[seq];
  const { label: id, cites, meta, at, scope } = bodyOf(log, seq, record);
  const used = entries
    .filter((entry) => cites.includes(entry.id))
    .sort((a, b) => cites.indexOf(a.id) - cites.indexOf(b.id));
  const tombstones = entries.filter(
    (entry) => withTombstones && entry.type === "tombstone" && cites.includes(entry.record),
  );
  const receiptOf = ({ id, seq, day }) => {
    const tombstone = tombstones.find(({ record }) => record === id);
    return { id, seq, day, body: null, tombstone: tombstone ? { seq: tombstone.seq, day: tombstone.day } : null };
  };
  const answer = entries.findLast(({ policy }) => policy === "reply");
  const replyOf = ({ id, seq }) => {
    const { at, input } = bodyOf(log, seq, id);
    return { record: id, seq, at, model: null, input, output: null };
  };
  const opened = answer ? [seq, answer.seq] : [seq];
  return signVersion2(log, {
    format: "memseal-decision/2",
    verifier_key: log.key,
    proven: {
      ...{ id, record, seq, at, scope, subject: null, agent: null, size: meta.size },
      used: used.map(receiptOf),
      reply: answer ? replyOf(answer) : null,
    },
    asserted: { generated_at: `${log.day}T12:00:00.000Z`, statuses_then: used.map(() => "active"), anchors: [] },
    timestamps: [],
    evidence: excerptOf(log, [...opened, ...also, ...[...used, ...tombstones].map((entry) => entry.seq)], opened),
  });
}
