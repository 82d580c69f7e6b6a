// Checks the proof of a decision: that each record which it names came before it. docs/formats.md, "Decisions".

import { isCount, isId, isObject } from "../core/encoding.js";
import type { Entry } from "../core/entry.js";
import type { VerifierKey } from "../core/note.js";
import { type Claims, failed } from "../core/problem.js";
import { counted, countedEntries, sentences } from "../log/claims.js";
import type { AnchoredLog } from "../log/log.js";
import { isProvenDecision, NOT_PROVEN_OF_DECISION, type ProvenDecision, type UsedRecord } from "./decision-format.js";
import {
  checkMadeAfter,
  claimChanged,
  type ExcerptFindings,
  erasedRecord,
  type OpenedContents,
  type OpenedExcerpt,
  openExcerpt,
  type ProvenExcerpt,
} from "./excerpt.js";
import { checkWhollyAnchored } from "./excerpt-anchors.js";
import type { DecisionProof, Excerpt, Stated } from "./formats.js";
import { canonical, isSame, listOf, malformed } from "./json.js";

export function openDecision({ evidence, ...proof }: DecisionProof, key: VerifierKey): OpenedContents {
  const { opened, proven } = readDecision(evidence, key);
  const { excerpt } = opened;
  if (!isSame(proof.proven, proven) || proof.asserted.statuses_then.length !== proven.used.length) throw claimChanged();
  return { opened, check: (log) => checkDecision({ ...proof, proven }, excerpt, log) };
}

/** Its receipt says what it is, so no body, however it is worded, makes an ordinary record a decision or a reply. */
const isMarked = (kind: "decision" | "reply") => (entry: Entry) => entry.type === "record" && entry.policy === kind;
const [isDecision, isReply] = [isMarked("decision"), isMarked("reply")];

/** The marks of the records that are evidence, and no memory. */
const NEVER_SERVED = ["decision", "reply", "request"];

const notADecision = (why: string) => failed("decision_malformed", `The file ${why}.`);
const isIds = listOf(isId);

/** The evidence is one decision, the records that it names, their tombstones and its reply, and nothing else. */
export function readDecision(evidence: Excerpt, key: VerifierKey): { opened: OpenedExcerpt; proven: ProvenDecision } {
  const opened = openExcerpt(evidence, key);
  const { bodies } = opened;
  const entries = [...opened.wholeEntries()];
  const [entry, second] = entries.filter(isDecision);
  const body = entry && bodies.get(entry.seq);
  if (!entry || !body || second) throw notADecision("does not show just one decision, with its body");
  const { label, cites, meta, at, scope, subject = null, agent = null } = body;
  const size = isObject(meta) ? meta.size : undefined;
  if (!isIds(cites) || new Set(cites).size < cites.length || !isCount(size))
    throw notADecision("shows a decision that does not name its records once each, and a size");
  if (size > entry.seq) throw later(`It says that it read ${countedEntries(size)}, and it is entry ${entry.seq}.`);

  const used = usedAmong(entries, bodies, cites);
  for (const record of used) checkCameBefore(record, size, entry.seq);
  const reply = replyAmong(entries, bodies, entry);
  const tombstones = used.filter(({ tombstone }) => tombstone).length;
  if (entries.length !== 1 + used.length + tombstones + (reply ? 1 : 0))
    throw malformed("shows an entry that has nothing to do with its decision");

  const proven = { id: label, record: entry.id, seq: entry.seq, at, scope, subject, agent, size, used, reply };
  if (!isProvenDecision(proven)) throw notADecision("shows a decision or a reply with an ill-formed member");
  return { opened, proven };
}

function usedAmong(entries: Entry[], bodies: OpenedExcerpt["bodies"], ids: string[]): UsedRecord[] {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const tombstones = new Map(entries.map((entry) => [erasedRecord(entry), entry]));
  return ids.map((id) => {
    const [entry, tombstone] = [byId.get(id), tombstones.get(id)];
    if (entry?.type !== "record" || NEVER_SERVED.includes(entry.policy ?? ""))
      throw failed("decision_record_unknown", `The decision names ${id}, which the file does not show to be a record.`);
    const body = bodies.get(entry.seq) ?? null;
    if (body && tombstone) throw malformed("shows a record with both its body and its tombstone");
    const erased = tombstone ? { seq: tombstone.seq, day: tombstone.day } : null;
    return { id, seq: entry.seq, day: entry.day, body, tombstone: erased };
  });
}

const later = (why: string) => failed("decision_record_later", `The decision names what came after it. ${why}`);

const erasedBefore = (id: string, tombstone: number) =>
  failed("used_after_erasure", `The decision names record ${id}, which entry ${tombstone} had erased before it.`);

/** An erasure is held against the decision's own place, since its signer could state any earlier size. */
function checkCameBefore({ id, seq, tombstone }: UsedRecord, size: number, decision: number): void {
  if (seq >= size) throw later(`It read ${countedEntries(size)}, and record ${id} is entry ${seq}.`);
  if (tombstone && tombstone.seq < decision) throw erasedBefore(id, tombstone.seq);
}

function replyAmong(entries: Entry[], bodies: OpenedExcerpt["bodies"], decision: Entry) {
  const entry = entries.find(isReply);
  if (!entry) return null;
  const { cites = null, meta, at, input = null, output = null } = bodies.get(entry.seq) ?? {};
  const answersIt = entry.seq > decision.seq && isSame(cites, [decision.id]);
  if (!answersIt) throw failed("reply_mismatch", "The file shows a reply that is not to its decision.");
  return { record: entry.id, seq: entry.seq, at, model: (isObject(meta) ? meta.model : null) ?? null, input, output };
}

/** Holds the stated statuses against the receipts, and says what changed between the reading and the logging. */
function checkStatuses({ proven, asserted }: Stated<DecisionProof>, log: AnchoredLog | undefined): Claims {
  const { used, size, seq: decision } = proven;
  const seqs = used.map(({ seq }) => seq);
  const [whenRead, whenLogged] = [log?.statusesWithin(seqs, size), log?.statusesWithin(seqs, decision)];
  for (const { id, seq } of used) {
    const last = whenLogged?.get(seq);
    if (last?.status === "forgotten") throw erasedBefore(id, last.seq);
  }
  if (!log || log.replayed < decision) {
    const unproven =
      "Each record's status then, and that none had been erased by then. Only replayed receipts show that.";
    return { proven: [], notProven: used.length > 0 ? [unproven] : [] };
  }
  const claims = used.map(({ id, seq }, i) => {
    const [read, logged] = [whenRead?.get(seq), whenLogged?.get(seq)];
    if (!read || read.status !== asserted.statuses_then[i])
      throw failed(
        "status_misstated",
        `The file misstates record ${id}: the anchored receipts show it ${read?.status} then.`,
      );
    const since =
      logged &&
      logged.seq !== read.seq &&
      `, and ${logged.status} at entry ${logged.seq}, before the decision was logged`;
    return `The replayed receipts show record ${id} ${read.status} then${since || ""}.`;
  });
  const hasEnded = asserted.statuses_then.some((status) => status === "superseded" || status === "invalidated");
  return {
    proven: claims,
    notProven: hasEnded ? ["When a record's end took effect. Receipts show only when it was logged."] : [],
  };
}

function usedWords({ id, seq, day, body, tombstone }: UsedRecord, place: number): string {
  const receipt = `Its record ${place + 1} is ${id}: entry ${seq}, dated ${day}`;
  if (tombstone) return `${receipt}, and erased at entry ${tombstone.seq}, dated ${tombstone.day}.`;
  return body ? `${receipt}, with the text ${canonical(body.text ?? null)}` : `${receipt}, shown by its receipt alone.`;
}

function checkDecision(proof: Stated<DecisionProof>, excerpt: ProvenExcerpt, log?: AnchoredLog): ExcerptFindings {
  const { proven, asserted } = proof;
  const { id, seq, at, subject, size, used, reply } = proven;
  checkMadeAfter(asserted.generated_at, excerpt.entries);
  const anchored = checkWhollyAnchored(excerpt, asserted, log);
  const statuses = checkStatuses(proof, log);
  const about = subject === null ? "" : `, about ${canonical(subject)},`;
  return {
    excerpt,
    proven: sentences([
      `The decision ${canonical(id)}${about} is entry ${seq}, dated ${at.slice(0, 10)}, of a log of ${excerpt.checkpoint.size} that this key signed.`,
      `It names ${counted(used.length, "record")}${used.length > 0 ? `, logged before it and within the first ${countedEntries(size)}` : ""}.`,
      ...used.map(usedWords),
      ...statuses.proven,
      reply && `Its reply is entry ${reply.seq}, dated ${reply.at.slice(0, 10)}.`,
      ...anchored.proven,
    ]),
    notProven: sentences([
      ...NOT_PROVEN_OF_DECISION,
      reply && "That a model was given that prompt, or gave that answer. The owner logged their digests.",
      ...statuses.notProven,
      ...anchored.notProven,
    ]),
    facts: {
      decision: proven,
      shows: sentences([
        ...(statuses.proven.length > 0
          ? []
          : used.map((record, i) => `Record ${record.id} was ${asserted.statuses_then[i]} then.`)),
        reply?.model && `The model was ${canonical(reply.model)}.`,
      ]),
    },
  };
}
