// What a file that passed tells its reader, held against the truth. Nothing here uses the verifier.
import { isDeepStrictEqual } from "node:util";
import { root } from "../../verify/writer.js";
import { DEADLINES, entriesOf, WITNESS_DAY } from "./world.js";

/** The names of the statements that do not hold. */
const untrue = (statements) => Object.keys(statements).filter((name) => !statements[name]);

const wordsOf = (text) => [...new Set(text.split(/(?:[ \t\r\n]|[{}[\],:])+/))].filter(Boolean).sort();
const STRANGER = /— stranger\.example [\w+/]{5}A{5}[\w+/=]{94}(\n|\\n)/g;

/** Without the key, nobody may put a word in or take one out. A cosignature by a stranger must be called unproven. */
export function liesOfText(original, text, verdict) {
  const isToldOf = verdict.not_proven.some((line) => line.includes("--witness"));
  const [before, after] = [original, isToldOf ? text.replace(STRANGER, "") : text].map(wordsOf);
  return untrue({ "the same words": isDeepStrictEqual(before, after) });
}

function requestsIn(log, entries) {
  return entries
    .filter(({ type }) => type === "erasure")
    .map(({ id, seq }) => {
      const tombstones = entries.filter(({ erasure }) => erasure === id);
      const { request_id } = log.bodies.get(seq).plain;
      const records = [...new Set(tombstones.flatMap(({ record }) => record ?? []))];
      const doneOn = tombstones.at(-1)?.day;
      return { id, request_id, tombstones, records, doneOn, isLate: doneOn > DEADLINES[request_id] };
    });
}

function liesOfRequests(document, said, requests, isReplayed) {
  return document.requests.flatMap(({ proven, sealed }) => {
    const request = requests.find(({ id }) => id === proven.id);
    return untrue({
      "the records erased": isReplayed
        ? proven.records === request.records.length
        : proven.records <= request.records.length,
      "the request's id": !sealed || sealed.request_id === request.request_id,
      "the day of the erasure": !sealed || sealed.erased_at.startsWith(request.doneOn),
      "the deadline": !sealed || sealed.on_time === !request.isLate,
      "dates that are not shown": sealed || (!isReplayed && said.includes("may be late")),
    });
  });
}

function liesOfReport({ asserted, proven, requests: stated, register = [] }, said, requests, isReplayed) {
  const { from, to } = asserted.period;
  const isOwed = ({ seq, day }) =>
    day >= (from ?? day) &&
    day <= (to ?? day) &&
    (seq < proven.size || (isReplayed && day < asserted.generated_at.slice(0, 10)));
  const owed = requests.filter(({ tombstones }) => tombstones.some(isOwed));
  // Version 2 also counts a request outside its period, if it opens that request's steps.
  const isRegistered = ({ request_id }) => register.some((listed) => listed.request_id === request_id);
  const counted = requests.filter((request) => owed.includes(request) || isRegistered(request));
  // Version 2 counts only the steps that it shows, and says so.
  const [, late] = (!said.includes("may be late") && /Late: (\d+)/.exec(said)) || [];
  return untrue({
    "every request": isDeepStrictEqual(
      stated.map((request) => request.proven.id),
      owed.map(({ id }) => id),
    ),
    "how many were late": late === undefined || Number(late) === counted.filter(({ isLate }) => isLate).length,
  });
}

function liesOfDisclosure({ proven, asserted, evidence }, said, log, isReplayed) {
  const size = Number(evidence.checkpoint.split("\n")[1]);
  const history = entriesOf(log)
    .filter(({ id, record }) => (record ?? id) === proven.id)
    .map(({ seq, day, type, status }) => ({ seq, day, status: type === "tombstone" ? "forgotten" : status }))
    .filter(({ status }) => status);
  const then = history.findLast(({ seq, day }) => seq < size || day < asserted.generated_at.slice(0, 10));
  const now = history.at(-1).status;
  if (!proven.body) return untrue({ "the erasure": now === "forgotten" && asserted.status === now });
  return untrue({
    "the body": isDeepStrictEqual(proven.body, log.bodies.get(proven.seq).plain),
    "its status then": !isReplayed || asserted.status === then.status,
    "its status now": !isReplayed || now === "active" || /does not stand/.test(said),
  });
}

function liesOfDecision({ proven, asserted }, said, log, isReplayed) {
  const entries = entriesOf(log);
  const plainAt = (seq) => log.bodies.get(seq).plain;
  const { label, cites, meta, subject = null } = plainAt(proven.seq);
  const statusOf = (used) =>
    entries.slice(0, meta.size).findLast(({ id, record, status }) => (record ?? id) === used && status)?.status;
  const isErasedBefore = ({ type, record, seq }) => type === "tombstone" && cites.includes(record) && seq < proven.seq;
  const { reply } = proven;
  const answer = reply && plainAt(reply.seq);
  return untrue({
    "the decision": isDeepStrictEqual([proven.id, proven.size, proven.subject], [label, meta.size, subject]),
    "the records, in order": isDeepStrictEqual(
      proven.used.map(({ seq }) => entries[seq].id),
      cites,
    ),
    "that they came before": proven.used.every(({ seq }) => seq < meta.size && meta.size <= proven.seq),
    "their bodies": proven.used.every(({ seq, body }) => !body || isDeepStrictEqual(body, plainAt(seq))),
    "their statuses then": isReplayed
      ? isDeepStrictEqual(asserted.statuses_then, cites.map(statusOf)) && !entries.some(isErasedBefore)
      : said.includes("Each record's status then"),
    "the reply":
      !reply ||
      isDeepStrictEqual([[proven.record], reply.input, reply.output], [answer.cites, answer.input, answer.output]),
    "what is the owner's word": said.includes("that nothing else was"),
  });
}

/**
 * `log` is the one that the owner anchors. Where the reader has no anchors and the log itself is dishonest, the verdict
 * rests on the signer's count and says so. Only the entries shown are then held against it.
 */
export function liesOfDocument(document, verdict, { log, isReplayed, isHonestLog }) {
  const said = [...verdict.proven, ...verdict.not_proven, ...verdict.file.shows].join("\n");
  const shown = document.evidence.entries.map((text) => JSON.parse(text));
  const requests = requestsIn(log, isReplayed || isHonestLog ? entriesOf(log) : shown);
  const { generated_at, anchors, period } = document.asserted;
  const isOnLog = ({ size, root: stated }) => root(log.leaves.slice(0, size)).toString("hex") === stated;
  return [
    ...untrue({
      "the entries": document.evidence.entries.every((text) => log.texts.includes(text)),
      "when it was made": shown.every(({ day }) => day <= generated_at),
      "the anchors": !isReplayed || anchors.every(isOnLog),
      "days before the witness's": !isReplayed || log.entry(log.size - 1).day <= WITNESS_DAY,
    }),
    ...(document.requests
      ? liesOfRequests(document, said, requests, isReplayed)
      : (document.proven.used ? liesOfDecision : liesOfDisclosure)(document, said, log, isReplayed)),
    ...(period ? liesOfReport(document, said, requests, isReplayed) : []),
  ];
}

export function liesOfBundle({ log: { first, entries }, forgets }, verdict, log) {
  const tombstones = entries.map((text) => JSON.parse(text)).filter(({ type }) => type === "tombstone");
  const replayed = entriesOf(log).slice(0, verdict.checked.entries);
  return untrue({
    "the entries": isDeepStrictEqual(entries, log.texts.slice(first, first + entries.length)),
    "the forgets": isDeepStrictEqual(
      forgets.map(({ id }) => id),
      tombstones.map(({ record, party }) => record ?? party),
    ),
    "the count of tombstones":
      verdict.checked.tombstones === replayed.filter(({ type }) => type === "tombstone").length,
  });
}
