// A dishonest owner, who changes the evidence or the log itself, and then makes the rest of a document fit.

import { registerMembers } from "../../../src/audit/register-evidence.js";
import { parseVerifierKey } from "../../../verify/core/note.js";
import { Problem } from "../../../verify/core/problem.js";
import { readDecision } from "../../../verify/documents/decision.js";
import { readCertificate, readDisclosure } from "../../../verify/documents/disclosure.js";
import { readEvidence } from "../../../verify/documents/report.js";
import { root } from "../../verify/writer.js";
import { entriesOf, rewritten } from "./world.js";

const inBase64 = (bytes) => Buffer.from(bytes).toString("base64");
const daysAfter = (day, days) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);

function proofOf(leaves, seqs, from = 0) {
  if (!seqs.some((seq) => seq >= from && seq < from + leaves.length)) return [root(leaves)];
  if (leaves.length === 1) return [];
  const half = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  return [...proofOf(leaves.slice(0, half), seqs, from), ...proofOf(leaves.slice(half), seqs, from + half)];
}

function excerptOf(log, { size, shown, opened }) {
  const seqs = [...log.texts.keys()].filter((seq) => seq < size && shown.includes(log.entry(seq).id));
  const bodies = seqs.filter((seq) => log.bodies.has(seq) && opened.includes(log.entry(seq).id));
  return {
    checkpoint: log.checkpoint(size),
    entries: seqs.map((seq) => log.texts[seq]),
    bodies: bodies.map((seq) => ({
      seq,
      data: inBase64(log.bodies.get(seq).data),
      key: inBase64(log.bodies.get(seq).key),
    })),
    proof: proofOf(log.leaves.slice(0, size), seqs).map(inBase64),
    prefixes: [],
  };
}

/** The verifier's own readers say what a document must claim for its evidence. */
function claimsOf(document, evidence, key) {
  const ownersWordOn = ({ proven }) =>
    (document.requests.find((known) => known.proven.id === proven.id) ?? document.requests[0]).asserted;
  const stated = (requests) => requests.map((request) => ({ ...request, asserted: ownersWordOn(request) }));
  const registerOf = (opened) => registerMembers(opened, document.asserted.generated_at);
  if (document.format.startsWith("memseal-disclosure/")) return { proven: readDisclosure(evidence, key).proven };
  if (document.format.startsWith("memseal-decision/")) return { proven: readDecision(evidence, key).proven };
  if (document.format.startsWith("memseal-certificate/")) {
    const { opened, proven, requests } = readCertificate(evidence, key);
    const register = document.register && { register: registerOf(opened).register };
    return { proven, requests: stated(requests), ...register };
  }
  const { opened, totals, requests } = readEvidence(evidence, key, document.asserted.period);
  return { proven: totals, requests: stated(requests), ...(document.register && registerOf(opened)) };
}

/** Undefined if those readers refuse the evidence, as the verifier then would. */
export function fitted(document, log, choice) {
  const evidence = excerptOf(log, choice);
  try {
    return { ...document, ...claimsOf(document, evidence, parseVerifierKey(log.key)), evidence };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
}

const idsOf = (entries) => entries.map(({ id }) => id);
const without = (ids, id) => ids.filter((other) => other !== id);

function choiceOf({ evidence }) {
  const entries = evidence.entries.map((text) => JSON.parse(text));
  const opened = entries.filter(({ seq }) => evidence.bodies.some((body) => body.seq === seq));
  return { size: Number(evidence.checkpoint.split("\n")[1]), shown: idsOf(entries), opened: idsOf(opened) };
}

function assertions({ asserted }, log) {
  const [first, last] = [log.entry(0).day, log.entry(log.size - 1).day];
  const changes = {
    generated_at: [first, last, daysAfter(last, 1)].map((day) => `${day}T12:00:00.000Z`),
    status: ["active", "superseded", "held", "forgotten", "still true"],
    statuses_then: ["superseded", "held"].map((status) => asserted.statuses_then?.map(() => status)),
    period: [
      { from: null, to: "2026-01-31" },
      { from: "2026-02-01", to: null },
    ],
    anchors: [asserted.anchors.map((anchor) => ({ ...anchor, size: anchor.size - 1 }))],
  };
  return Object.entries(changes)
    .filter(([name]) => name in asserted)
    .flatMap(([name, values]) => values.map((value) => [`assert ${name} ${JSON.stringify(value)}`, { [name]: value }]));
}

/** Each log that differs from the true one at one tombstone: from there on it is later, or that one is moved or repeated. */
export function otherLogs(log) {
  const entries = entriesOf(log);
  const laterFrom = (from, days) =>
    entries.map((entry) => (entry.seq < from ? entry : { ...entry, day: daysAfter(entry.day, days) }));
  return entries
    .filter(({ type }) => type === "tombstone")
    .flatMap(({ seq }) => [
      [`log entry ${seq} months later`, laterFrom(seq, 200)],
      [`log entry ${seq} twice`, entries.toSpliced(seq, 0, { ...entries[seq], id: "f".repeat(32) })],
      [`log entry ${seq} sooner`, entries.toSpliced(seq - 1, 2, entries[seq], entries[seq - 1])],
    ])
    .concat([["log the last entry years ahead", laterFrom(log.size - 1, 800)]])
    .map(([what, changed]) => [what, rewritten(log, changed)]);
}

/** Each as [what was done, the document, the log that the owner anchors]. */
export function dishonestDocuments(document, log) {
  const choice = choiceOf(document);
  const { shown, opened } = choice;
  const asserting = (changes) => ({ ...document, asserted: { ...document.asserted, ...changes } });
  const reaching = (its, size) => {
    const newest = "period" in document.asserted ? [its.entry(size - 1).id] : [];
    return { size, shown: [...shown, ...newest, "f".repeat(32)], opened };
  };
  const cuts = entriesOf(log).filter(({ seq, day }) => seq > 0 && day !== log.entry(seq - 1).day);

  const ofEvidence = [
    ...shown.map((id, i) => [`leave out entry ${i}`, { ...choice, shown: without(shown, id) }]),
    ...opened.map((id, i) => [`withhold body ${i}`, { ...choice, opened: without(opened, id) }]),
    ["show the whole log's checkpoint", reaching(log, log.size)],
    ...cuts.map(({ seq }) => [`stop at ${seq}`, reaching(log, seq)]),
  ].map(([what, its]) => [what, fitted(document, log, its), log]);
  const ofAssertions = assertions(document, log).map(([what, changes]) => [
    what,
    fitted(asserting(changes), log, choice),
    log,
  ]);
  const ofLogs = otherLogs(log).flatMap(([what, other]) => {
    const redated = asserting({ generated_at: `${other.entry(other.size - 1).day}T12:00:00.000Z`, anchors: [] });
    const whole = reaching(other, other.size);
    const early = idsOf(entriesOf(other).filter(({ id, day }) => whole.shown.includes(id) && day < "2026-06-01"));
    const period = { from: null, to: "2026-05-31" };
    const ofPeriod = "period" in redated.asserted && { ...redated, asserted: { ...redated.asserted, period } };
    return [
      [what, fitted(redated, other, whole), other],
      [`${what}, and end the period before what is late`, ofPeriod && fitted(ofPeriod, other, whole), other],
      [`${what}, and leave out what is late`, fitted(redated, other, { ...whole, shown: early }), other],
    ];
  });
  return [...ofEvidence, ...ofAssertions, ...ofLogs].filter(([, changed]) => changed);
}
