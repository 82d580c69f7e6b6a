import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { timeText } from "../../base/fields.js";
import { isDay } from "../../verify/core/encoding.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { Problem } from "../../verify/core/problem.js";
import type { Report, ReportPeriod } from "../../verify/documents/formats.js";
import { readEvidence } from "../../verify/documents/report.js";
import { NOT_PROVEN, REPORT_FORMAT } from "../../verify/documents/version-2.js";
import { isoTime } from "../ledger/entry.js";
import type { Reading } from "../records/context.js";
import { holdsInForce } from "../records/forget/legal-hold.js";
import { DAY_MS } from "../search/document.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import { allCopiesOf, copiesOf, METHOD } from "./copies.js";
import { signed } from "./documents.js";
import { anchorsOf, excerptOf, liesOnLog, statedAnchor } from "./excerpt.js";
import { registerMembers, stepsAround, tombstonesOf } from "./register-evidence.js";
import { deadlineEntries, lastTimestamped, timestampsFor } from "./timestamps.js";
import { verifyStore } from "./verify-store.js";

const day = timeText.refine(isDay, "must be a date such as 2026-03-01");

export const reportInput = z.strictObject({
  expectedKey: z.string().max(1024).optional().describe("Fail the verdict unless this is the store's verifier key"),
  from: day.optional().describe("Leave out erasures before this UTC day"),
  to: day.optional().describe("Leave out erasures after this UTC day"),
});

/** The period's tombstones and steps, its requests' other steps, the entries on either side of it, and the newest. */
function evidenceFor(store: Reader, { from, to }: ReportPeriod) {
  const start = from === null ? 0 : store.catalog.sizeAt(Date.parse(from) - 1);
  const end = to === null ? store.size : store.catalog.sizeAt(Date.parse(to) + DAY_MS - 1);
  const { catalog } = store;
  const tombstones = catalog.tombstones(catalog.erasedWithin(start), catalog.erasedWithin(end)).map(({ seq }) => seq);
  const fences = [start - 1, end, store.size - 1].filter((seq) => seq >= 0 && seq < store.size);
  const around = stepsAround(store, start, end);
  const erasures = new Set(tombstones.map((seq) => catalog.requestOf(seq)));
  const steps = [...erasures, ...catalog.events("request", start, end), ...around].sort((a, b) => a - b);
  const shown = [...fences, ...tombstones, ...around.flatMap((seq) => tombstonesOf(store, seq))];
  return { tombstones, evidence: excerptOf(store, shown, steps) };
}

function findingsOf(context: Reading, period: ReportPeriod, generatedAt: string) {
  const { store } = context;
  const { tombstones, evidence } = evidenceFor(store, period);
  const { opened, totals, requests } = readEvidence(evidence, parseVerifierKey(store.verifierKey), period);
  const anchors = anchorsOf(store);
  if (!anchors.every((anchor) => liesOnLog(store, anchor))) {
    throw new MemsealError("anchor_diverges", "The log does not extend one of its own anchors.");
  }
  const anchored = anchors.reduce((largest, { size }) => Math.max(largest, size), 0);
  const copies = copiesOf(store, tombstones, opened);
  const registered = registerMembers(opened, generatedAt);
  return {
    evidence,
    proven: totals,
    ...registered,
    timestamps: timestampsFor(store, [...deadlineEntries(registered.register), ...lastTimestamped(store)]),
    requests: requests.map((request) => copies.added(request, request.proven.last_seq < anchored)),
    claims: {
      unshut: copies.unshutAmong(requests),
      ...allCopiesOf(store),
      lost_records: store.catalog.lostRecords().length,
      legal_holds: holdsInForce(context).map(({ id, since, records }) => ({
        on: id === undefined ? ("subject" as const) : ("record" as const),
        since: since.slice(0, 10),
        records,
      })),
      anchors: anchors.map(statedAnchor),
      unanchored: {
        entries: totals.size - anchored,
        tombstones: totals.tombstones - store.catalog.erasedWithin(anchored),
      },
    },
  };
}

const NO_FINDINGS = {
  evidence: null,
  proven: null,
  timestamps: [],
  requests: [],
  register: [],
  register_totals: { requests: 0, open: 0, in_time: 0, late: 0, housekeeping: 0 },
  claims: {
    ...{ last_rotation: null, last_key_backup: null, disclosures: 0, published: [], legal_holds: [], anchors: [] },
    unshut: null,
    lost_records: 0,
    unanchored: { entries: 0, tombstones: 0 },
  },
};

/** A store that fails its check still gets a report, whose verdict says so. */
export function governanceReport(context: Reading, { expectedKey, from, to }: z.output<typeof reportInput>): Report {
  const { store } = context;
  if (from && to && from > to) throw badInput("from: is after the end of the period.");
  const period = { from: from ?? null, to: to ?? null };
  // Before the long check, since the report answers for every erasure of the days before this time.
  const generatedAt = isoTime(store.now());
  const verification = verifyStore(context);
  const problems = verification.problems.map(({ code, message }) => ({ code, message }));
  if (expectedKey !== undefined && expectedKey.trim() !== store.verifierKey) {
    problems.unshift({ code: "wrong_key", message: "The store's verifier key is not the one that was expected." });
  }
  let findings: ReturnType<typeof findingsOf> | typeof NO_FINDINGS = NO_FINDINGS;
  try {
    findings = findingsOf(context, period, generatedAt);
  } catch (error) {
    // Reading a store that is known to be damaged can fail in any way, and the verdict already names the cause.
    if (error instanceof MemsealError || error instanceof Problem)
      problems.push({ code: error.code, message: error.message });
    else if (verification.ok) throw error;
  }
  const { proven, requests, register, register_totals, claims, timestamps, evidence } = findings;
  return signed(store, {
    format: REPORT_FORMAT,
    verifier_key: store.verifierKey,
    verdict: { ok: problems.length === 0, problems },
    proven,
    requests,
    register,
    register_totals,
    asserted: {
      generated_at: generatedAt,
      period,
      method: METHOD,
      purge_pending: verification.purgePending,
      keyring_protected: custodyOf(store).isProtected,
      ...claims,
    },
    not_proven: [...NOT_PROVEN],
    timestamps,
    evidence,
  } satisfies Omit<Report, "signature">);
}
