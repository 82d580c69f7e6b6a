// Checks a governance report: docs/formats.md, "Reports".
import { hex } from "@scure/base";
import type { VerifierKey } from "../core/note.js";
import { type Claims, failed } from "../core/problem.js";
import { counted, countedEntries, sentences } from "../log/claims.js";
import type { AnchoredLog } from "../log/log.js";
import { requestsOf, sum } from "./erasures.js";
import {
  checkMadeAfter,
  type ExcerptFindings,
  type OpenedContents,
  openExcerpt,
  type ProvenExcerpt,
  type ShownEntry,
} from "./excerpt.js";
import {
  anchoredSize,
  checkRequestsWhole,
  checkStatedAnchors,
  checkTailFollows,
  knownToSigner,
} from "./excerpt-anchors.js";
import {
  type AnyReport,
  type Excerpt,
  isVersion1,
  type ReportPeriod,
  type ShownRequest,
  type Stated,
  type Totals,
} from "./formats.js";
import { isSame } from "./json.js";
import { ownersWord, periodWords } from "./owners-word.js";
import { NOT_PROVEN_1 } from "./version-1.js";
import { NOT_PROVEN } from "./version-2.js";

export function openReport({ evidence, ...report }: AnyReport, key: VerifierKey): OpenedContents {
  const { opened, totals, requests } = readEvidence(
    evidenceIfPassed(report, evidence),
    key,
    report.asserted.period,
    !isVersion1(report),
    report.requests,
  );
  checkSaysWhatItShows(report, totals, requests);
  const { excerpt } = opened;
  return { opened, check: (log) => checkReport(report, excerpt, totals, log) };
}

function checkReport(
  report: Stated<AnyReport>,
  excerpt: ProvenExcerpt,
  totals: Totals,
  log?: AnchoredLog,
): ExcerptFindings {
  const { asserted } = report;
  checkNoneWithheld(report.requests, excerpt, log);
  checkMadeAfter(asserted.generated_at, excerpt.entries);
  const anchored = log && checkAgainstAnchors(report, excerpt, totals, log);
  return {
    excerpt,
    ...claimsOfReport(report, totals, anchored),
    facts: {
      ...totals,
      complete: anchored?.isWhollyReplayed ? "replayed" : "by_signers_count",
      ...anchored?.facts,
      shows: [`Made at ${asserted.generated_at}, from a store that agreed with its log.`, ...ownersWord(report)],
    },
  };
}

/** A report whose own verdict failed does not verify, whatever else it shows. */
function evidenceIfPassed({ verdict }: Stated<AnyReport>, evidence: Excerpt | null): Excerpt {
  if (verdict.ok && verdict.problems.length === 0 && evidence) return evidence;
  const codes = [...new Set(verdict.problems.map(({ code }) => code.slice(0, 40)))].slice(0, 10).join(", ");
  throw failed("verdict_failed", `The report's own verdict is that the store failed its check (${codes}).`);
}

/** All that a report's evidence shows. The writer calls this too, so it signs nothing that would not verify. */
export function readEvidence(
  evidence: Excerpt,
  key: VerifierKey,
  period: ReportPeriod,
  hasRegister = true,
  stated: ShownRequest[] = [],
) {
  const opened = openExcerpt(evidence, key, (entries, size) => checkComplete(entries, size, period));
  const { excerpt, bodies } = opened;
  const { entries, checkpoint } = excerpt;
  const mayOpen = ({ type, isRequestEvent }: ShownEntry) => type === "erasure" || (hasRegister && isRequestEvent);
  if (entries.some((entry) => bodies.has(entry.seq) && !mayOpen(entry))) {
    throw failed("body_unexpected", "A report opens erasures and the steps of requests, and no other body.");
  }
  const requests = [...requestsOf(opened, (tombstone) => isWithin(period, tombstone), stated)];
  const totals: Totals = {
    size: checkpoint.size,
    root: hex.encode(checkpoint.root),
    tombstones: entries.at(-1)?.erased ?? 0,
    requests: requests.length,
    records: sum(requests, ({ proven }) => proven.records),
    parties: sum(requests, ({ proven }) => proven.parties),
  };
  return { opened, totals, requests };
}

const isBefore = ({ from }: ReportPeriod, { day }: { day: string }) => from !== null && day < from;
const isAfter = ({ to }: ReportPeriod, { day }: { day: string }) => to !== null && day > to;
export const isWithin = (period: ReportPeriod, entry: { day: string }) =>
  !isBefore(period, entry) && !isAfter(period, entry);
const erasedBefore = (entry: ShownEntry) => (entry.type === "tombstone" ? entry.erased - 1 : entry.erased);
const omitted = (what: string) => failed("erasure_omitted", `The report leaves out ${what}.`);

/** Every entry counts the tombstones so far, and days never decrease. So entries outside a period fence it in. */
function checkComplete(entries: ShownEntry[], size: number, period: ReportPeriod): void {
  const newest = entries.at(-1);
  if (newest?.seq !== size - 1) throw omitted("the log's newest entry, which counts its tombstones");
  // The period's tombstones must bear each number from `expected` to `last`, in order.
  const before = entries.findLast((entry) => isBefore(period, entry));
  const after = entries.find((entry) => isAfter(period, entry));
  const last = after ? erasedBefore(after) : newest.erased;
  let expected = (before?.erased ?? 0) + 1;
  for (const entry of entries) {
    if (entry.type !== "tombstone" || !isWithin(period, entry)) continue;
    if (entry.erased > expected) break;
    if (entry.erased < expected || entry.erased > last) {
      throw failed("erased_miscounted", `Entry ${entry.seq} is out of step with the log's count of tombstones.`);
    }
    expected++;
  }
  if (expected <= last) throw omitted(`tombstone ${expected} of ${newest.erased}`);
}

function checkSaysWhatItShows(report: Stated<AnyReport>, totals: Totals, requests: ShownRequest[]): void {
  const listed = new Set(report.requests.map(({ proven }) => proven.id));
  const missing = requests.find(({ proven }) => !listed.has(proven.id));
  if (missing) throw omitted(`the request ${missing.proven.id}`);
  const part = (list: ShownRequest[], name: keyof ShownRequest) => list.map((request) => request[name]);
  if (!isSame(report.proven, totals) || !isSame(part(report.requests, "proven"), part(requests, "proven"))) {
    throw failed("count_changed", "A figure in the report is not the one that its own evidence gives.");
  }
  if (!isSame(part(report.requests, "sealed"), part(requests, "sealed"))) {
    throw failed("request_changed", "A request's id, ground or dates are not those that were sealed in the log.");
  }
  if (!isSame(report.not_proven, isVersion1(report) ? NOT_PROVEN_1 : NOT_PROVEN)) {
    throw failed("limits_changed", "The report's list of what it does not prove has been changed.");
  }
}

/** The last position that holds a recovery or, being neither shown nor replayed, may hold one. */
export function lastPossibleRecovery(
  { entries, seqs, checkpoint }: ProvenExcerpt,
  log: AnchoredLog | undefined,
): number {
  let lastUnshown = checkpoint.size - 1;
  while (seqs.has(lastUnshown)) lastUnshown--;
  const lastShown = entries.findLast(({ isRecovery }) => isRecovery)?.seq ?? 0;
  const isUnshownReplayed = log && lastUnshown < log.replayed;
  if (!isUnshownReplayed) return Math.max(lastShown, lastUnshown);
  return Math.max(lastShown, log.recoveries.findLast((seq) => seq <= lastUnshown) ?? 0);
}

/** A request's key is never erased, so only a later recovery can have lost it. */
function checkNoneWithheld(requests: ShownRequest[], excerpt: ProvenExcerpt, log: AnchoredLog | undefined): void {
  const recovery = lastPossibleRecovery(excerpt, log);
  const withheld = requests.find(({ proven, sealed }) => !sealed && proven.seq > recovery);
  if (!withheld) return;
  const what = `the dates of the request at entry ${withheld.proven.seq}`;
  throw failed("request_withheld", `The report withholds ${what}, and no recovery since can have lost them.`);
}

/** `checkComplete` believes the counts and days of the entries shown, and an unanchored one can say anything. */
function checkAgainstReplay(
  { seqs }: ProvenExcerpt,
  totals: Totals,
  { asserted }: Stated<AnyReport>,
  log: AnchoredLog,
): void {
  const replayed = log.tombstones.filter(({ seq }) => seq < totals.size);
  const due = log.tombstones.filter(knownToSigner(totals.size, asserted.generated_at));
  const missing = due.find((tombstone) => isWithin(asserted.period, tombstone) && !seqs.has(tombstone.seq));
  if (missing) throw omitted(`the anchored tombstone at entry ${missing.seq}`);
  if (totals.tombstones < replayed.length) {
    const counts = `${totals.tombstones} tombstones, and the anchors hold ${replayed.length}`;
    throw failed("erased_miscounted", `The report's newest entry counts ${counts}.`);
  }
}

/** Version 1 has no register, and release 1 logged no `request` event. So only one who hides a request signs both. */
function checkPredatesRegister(
  { asserted }: Stated<AnyReport>,
  size: number,
  { firstRequestEvent: event }: AnchoredLog,
): void {
  if (!event || !knownToSigner(size, asserted.generated_at)(event)) return;
  throw omitted(`the anchored step of a request at entry ${event.seq}, which version 1 cannot show`);
}

type Anchored = ReturnType<typeof checkAgainstAnchors>;

function checkAgainstAnchors(report: Stated<AnyReport>, excerpt: ProvenExcerpt, totals: Totals, log: AnchoredLog) {
  const anchored = anchoredSize(excerpt, log);
  checkAgainstReplay(excerpt, totals, report, log);
  if (isVersion1(report)) checkPredatesRegister(report, totals.size, log);
  checkTailFollows(excerpt, log);
  checkRequestsWhole(report.requests, excerpt, log);
  const unlisted = checkStatedAnchors(report.asserted.anchors, log);

  const { size } = totals;
  const newest = log.newest?.size ?? 0;
  const isReplayed = log.replayed >= anchored;
  const laterTombstones = counted(log.tombstones.length - totals.tombstones, "tombstone");
  const inTail = report.requests.filter(({ proven }) => proven.last_seq >= anchored).length;
  // In version 2 the register judges the deadlines.
  const timely = isVersion1(report) ? report.requests.filter((one) => isTimelyByBlock(one, anchored, log)).length : 0;
  return {
    proven: sentences([
      `The report and the anchors are of one log, and the anchors fix its first ${countedEntries(anchored)}.`,
      isReplayed && `The report is complete as of size ${anchored}: those entries were replayed.`,
      timely > 0 &&
        `By block time, the tombstones of ${counted(timely, "request")} were logged within a month of the stated receipt.`,
    ]),
    notProven: sentences([
      newest > size &&
        `That the report is current: it is older than the newest anchor, by ${countedEntries(newest - size)}` +
          `${log.replayed === newest ? ` and ${laterTombstones}` : ""}. Ask for a new one.`,
      anchored < size &&
        `That entries ${anchored} to ${size - 1} will stand: they are signed, not anchored, and hold ${counted(inTail, "erasure")}.`,
      ...unlisted,
    ]),
    /** Whether the verifier replayed the report's whole log, and so counted its tombstones for itself. */
    isWhollyReplayed: isReplayed && anchored === size,
    facts: { anchored_size: anchored, older_than_newest_anchor: newest > size },
  };
}

/** Whether a block had fixed the request's last tombstone by the day on which it was due. */
function isTimelyByBlock({ proven, sealed }: ShownRequest, anchored: number, log: AnchoredLog): boolean {
  if (proven.last_seq >= anchored || !sealed?.due_by) return false;
  const fixedOn = log.anchorOf(proven.last_seq)?.block_time?.slice(0, 10);
  return fixedOn !== undefined && fixedOn <= sealed.due_by;
}

function claimsOfReport(
  { requests, not_proven: limits, asserted: { period } }: Stated<AnyReport>,
  totals: Totals,
  anchored?: Anchored,
): Claims {
  const isBySignersCount = !anchored?.isWhollyReplayed;
  const unopened = requests.filter(({ sealed }) => sealed === null).length;
  return {
    proven: sentences([
      `This key signed the report, and a log of ${countedEntries(totals.size)}.`,
      `That log records ${counted(totals.requests, "erasure")}${periodWords(period)}, with tombstones for ` +
        `${counted(totals.records, "record")} and ${counted(totals.parties, "name")} of subjects or sources.`,
      isBySignersCount && "The report is complete by the signer's count: no tombstone that the log counts is left out.",
      ...(anchored?.proven ?? []),
    ]),
    notProven: sentences([
      ...(anchored?.notProven ?? []),
      isBySignersCount &&
        "That the signer's count is true. Only anchors that hold every entry, as receipts, let the verifier count for itself.",
      unopened > 0 &&
        `That every request met its deadline. The sealed part of ${counted(unopened, "request")} is not shown, so any count of deadlines in the file leaves out what may be late.`,
      (period.from || period.to) &&
        "That no request has another step outside the period, which may make it late. Only a report of the whole log lists every step.",
      // The last of these asks for the anchors.
      ...(anchored ? limits.slice(0, -1) : limits),
    ]),
  };
}
