// Checks a governance report: its evidence, then that it says just what the evidence shows, then the anchors.
import { hex } from "@scure/base";
import { firstOfEachDay, knownToSigner } from "../core/dates.js";
import { type Entry, isRecovery } from "../core/entry.js";
import type { VerifierKey } from "../core/note.js";
import { failed } from "../core/problem.js";
import { counted } from "../log/claims.js";
import type { AnchoredLog } from "../log/log.js";
import { isTombstone, type Request, requestsOf, sum } from "./erasures.js";
import { checkMadeAfter, type Excerpt, type OpenedExcerpt, openExcerpt } from "./excerpt.js";
import { anchoredSize, checkRequestsWhole, checkStatedAnchors, checkTailFollows } from "./excerpt-anchors.js";
import { NOT_PROVEN, type Period, type Report, type Totals } from "./formats.js";
import { type Findings, isSame } from "./json.js";
import { ownersWord, periodWords } from "./owners-word.js";

const isBefore = ({ from }: Period, { day }: { day: string }) => from !== null && day < from;
const isAfter = ({ to }: Period, { day }: { day: string }) => to !== null && day > to;
const isWithin = (period: Period, entry: { day: string }) => !isBefore(period, entry) && !isAfter(period, entry);
const omitted = (what: string) => failed("erasure_omitted", `The report leaves out ${what}.`);

/** Every entry counts the tombstones so far, and days never decrease. So entries outside a period fence it in. */
function checkComplete(entries: Entry[], size: number, period: Period): void {
  const newest = entries.at(-1);
  if (newest?.seq !== size - 1) throw omitted("the log's newest entry, which counts its tombstones");
  const after = entries.find((entry) => isAfter(period, entry));
  const last = after ? after.erased - Number(isTombstone(after)) : newest.erased;
  let expected = (entries.findLast((entry) => isBefore(period, entry))?.erased ?? 0) + 1;
  for (const entry of entries) {
    if (!isTombstone(entry) || !isWithin(period, entry)) continue;
    if (entry.erased > expected) break;
    if (entry.erased < expected || entry.erased > last) {
      throw failed("erased_miscounted", `Entry ${entry.seq} is out of step with the log's count of tombstones.`);
    }
    expected++;
  }
  if (expected <= last) throw omitted(`tombstone ${expected} of ${newest.erased}`);
}

/** All that a report's evidence shows. The writer calls this too, so it signs nothing that would not verify. */
export function readEvidence(evidence: Excerpt, key: VerifierKey, period: Period) {
  const excerpt = openExcerpt(evidence, key, (entries, size) => checkComplete(entries, size, period));
  const { entries, checkpoint } = excerpt;
  if (entries.some(({ seq, type }) => type !== "erasure" && excerpt.bodies.has(seq))) {
    throw failed("body_unexpected", "A report opens erasure requests, and no other body.");
  }
  const tombstones = entries.filter(isTombstone).filter((entry) => isWithin(period, entry));
  const requests = requestsOf(excerpt, tombstones);
  const totals: Totals = {
    size: checkpoint.size,
    root: hex.encode(checkpoint.root),
    tombstones: entries.at(-1)?.erased ?? 0,
    requests: requests.length,
    records: sum(requests, ({ proven }) => proven.records),
    parties: sum(requests, ({ proven }) => proven.parties),
  };
  return { excerpt, totals, requests };
}

function compare(report: Report, totals: Totals, requests: Request[]): void {
  const listed = new Set(report.requests.map(({ proven }) => proven.id));
  const missing = requests.find(({ proven }) => !listed.has(proven.id));
  if (missing) throw omitted(`the request ${missing.proven.id}`);
  const part = (list: Request[], name: keyof Request) => list.map((request) => request[name]);
  if (!isSame(report.proven, totals) || !isSame(part(report.requests, "proven"), part(requests, "proven"))) {
    throw failed("count_changed", "A figure in the report is not the one that its own evidence gives.");
  }
  if (!isSame(part(report.requests, "sealed"), part(requests, "sealed"))) {
    throw failed("request_changed", "A request's id, ground or dates are not those that were sealed in the log.");
  }
  if (!isSame(report.not_proven, NOT_PROVEN)) {
    throw failed("limits_changed", "The report's list of what it does not prove has been changed.");
  }
}

/** The last position that holds a recovery or, being neither shown nor replayed, may hold one. */
function lastPossibleRecovery({ entries, leaves, checkpoint }: OpenedExcerpt, log: AnchoredLog | undefined): number {
  let unshown = checkpoint.size - 1;
  while (leaves.has(unshown)) unshown--;
  const replayed = log?.recoveries.findLast((seq) => seq <= unshown) ?? 0;
  const shown = entries.findLast(isRecovery)?.seq ?? 0;
  return Math.max(shown, unshown >= (log?.checked.entries ?? 0) ? unshown : replayed);
}

/** A request's key is never erased, so only a later recovery can have lost it. */
function checkNoneWithheld(requests: Request[], excerpt: OpenedExcerpt, log: AnchoredLog | undefined): void {
  const recovery = lastPossibleRecovery(excerpt, log);
  const withheld = requests.find(({ proven, sealed }) => !sealed && proven.seq > recovery);
  if (!withheld) return;
  const what = `the dates of the request at entry ${withheld.proven.seq}`;
  throw failed("request_withheld", `The report withholds ${what}, and no recovery since can have lost them.`);
}

/** `checkComplete` believes the counts and days of the entries shown, and an unanchored one can say anything. */
function checkAgainstReplay({ leaves }: OpenedExcerpt, totals: Totals, { asserted }: Report, log: AnchoredLog): void {
  const replayed = log.tombstones.filter(({ seq }) => seq < totals.size);
  const due = log.tombstones.filter(knownToSigner(totals.size, asserted.generated_at));
  const missing = due.find((tombstone) => isWithin(asserted.period, tombstone) && !leaves.has(tombstone.seq));
  if (missing) throw omitted(`the anchored tombstone at entry ${missing.seq}`);
  if (totals.tombstones < replayed.length) {
    const counts = `${totals.tombstones} tombstones, and the anchors hold ${replayed.length}`;
    throw failed("erased_miscounted", `The report's newest entry counts ${counts}.`);
  }
}

function againstAnchors(report: Report, excerpt: OpenedExcerpt, totals: Totals, log: AnchoredLog) {
  const { size } = totals;
  const anchored = anchoredSize(excerpt, log);
  checkAgainstReplay(excerpt, totals, report, log);
  checkTailFollows(excerpt, log);
  checkRequestsWhole(report.requests, excerpt, log);
  const unlisted = checkStatedAnchors(report.asserted.anchors, log);
  const newest = log.newest?.size ?? 0;
  const replayed = log.checked.entries >= anchored;
  const later = log.checked.entries === newest ? log.checked.tombstones - totals.tombstones : undefined;
  const inTail = sum(report.requests, ({ proven }) => proven.last_seq >= anchored);
  const timely = sum(report.requests, ({ proven, sealed }) => {
    const time = proven.last_seq < anchored && log.anchorOf(proven.last_seq)?.block_time;
    return Boolean(time && sealed?.due_by && time.slice(0, 10) <= sealed.due_by);
  });
  const proven = [
    `The report and the anchors are of one log, and the anchors fix its first ${counted(anchored, "entry", "entries")}.`,
    replayed && `The report is complete as of size ${anchored}: those entries were replayed.`,
    timely > 0 &&
      `By block time, the tombstones of ${counted(timely, "request")} were logged within a month of the stated receipt.`,
  ];
  const notProven = [
    newest > size &&
      `That the report is current: it is older than the newest anchor, by ${counted(newest - size, "entry", "entries")}` +
        `${later === undefined ? "" : ` and ${counted(later, "tombstone")}`}. Ask for a new one.`,
    anchored < size &&
      `That entries ${anchored} to ${size - 1} will stand: they are signed, not anchored, and hold ${counted(inTail, "request")}.`,
    ...unlisted,
  ];
  const facts = { anchored_size: anchored, older_than_newest_anchor: newest > size };
  return { proven, notProven, facts, isReplayed: replayed && anchored === size };
}

export function checkReport(report: Report, key: VerifierKey, log?: AnchoredLog): Findings {
  const { verdict, evidence, asserted } = report;
  if (!verdict.ok || verdict.problems.length > 0 || !evidence) {
    const codes = [...new Set(verdict.problems.map(({ code }) => code.slice(0, 40)))].slice(0, 10).join(", ");
    throw failed("verdict_failed", `The report's own verdict is that the store failed its check (${codes}).`);
  }
  const { excerpt, totals, requests } = readEvidence(evidence, key, asserted.period);
  compare(report, totals, requests);
  checkNoneWithheld(requests, excerpt, log);
  checkMadeAfter(asserted.generated_at, excerpt.entries);
  const anchors = log && againstAnchors(report, excerpt, totals, log);
  const unopened = sum(requests, ({ sealed }) => sealed === null);
  const proven = [
    `This key signed the report, and a log of ${counted(totals.size, "entry", "entries")}.`,
    `That log records ${counted(totals.requests, "erasure request")}${periodWords(asserted.period)}, with tombstones for ` +
      `${counted(totals.records, "record")} and ${counted(totals.parties, "name")} of subjects or sources.`,
    !anchors?.isReplayed &&
      "The report is complete by the signer's count: no tombstone that the log counts is left out.",
    ...(anchors?.proven ?? []),
  ];
  const notProven = [
    ...(anchors?.notProven ?? []),
    !anchors?.isReplayed &&
      "That the signer's count is true. Only anchors that hold every entry, as receipts, let the verifier count for itself.",
    unopened > 0 &&
      `That every request met its deadline. The sealed part of ${counted(unopened, "request")} is not shown, so any count of deadlines in the file leaves out what may be late.`,
    (asserted.period.from ?? asserted.period.to) !== null &&
      "That no request has another step outside the period, which may make it late. Only a report of the whole log lists every step.",
    ...(log ? NOT_PROVEN.slice(0, -1) : NOT_PROVEN),
  ];
  return {
    proven: proven.filter((line) => line !== false),
    notProven: notProven.filter((line) => line !== false),
    facts: {
      checkpoint: excerpt.checkpoint.note,
      days: firstOfEachDay(excerpt.entries),
      ...totals,
      complete: anchors?.isReplayed ? "replayed" : "by_signers_count",
      ...anchors?.facts,
      shows: [`Made at ${asserted.generated_at}, from a store that agreed with its log.`, ...ownersWord(report)],
    },
  };
}
