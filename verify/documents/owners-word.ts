// What a report or certificate asserts, in plain words. Nothing here is checked, and no verdict rests on it.
import { counted, sentences } from "../log/claims.js";
import { sum } from "./erasures.js";
import {
  type AnyCertificate,
  type AnyReport,
  isVersion1,
  type ReportPeriod,
  type ShownRequest,
  type Stated,
} from "./formats.js";
import { misdatedWords, requestWords, totalsWords } from "./register/words.js";
import { remainsWords } from "./remains.js";
import type { StatedRequest1 } from "./version-1.js";

export const periodWords = ({ from, to }: ReportPeriod) => `${from ? ` from ${from}` : ""}${to ? ` up to ${to}` : ""}`;

const hasKeyCopy = ({ asserted }: StatedRequest1) =>
  !asserted.rotated_since || asserted.in_key_backup || asserted.disclosed_records > 0;

function copiesInVersion1(requests: StatedRequest1[]): string[] {
  const copied = requests.filter(hasKeyCopy).length;
  return sentences([
    copied > 0 &&
      `For ${counted(copied, "request")}, an earlier copy of the store or of a key would still open what was erased.`,
  ]);
}

export const keyCopyWords = (document: Stated<AnyReport | AnyCertificate>): string[] =>
  sentences([
    ...(isVersion1(document) ? copiesInVersion1(document.requests) : remainsWords(document)),
    document.asserted.purge_pending && "A purge is pending: destroyed keys may still be on disk.",
  ]);

type Timing = "timely" | "late" | "undated" | "withheld";

/** For version 1. A further step under a request id need not repeat its date of receipt, and has the deadline of the step before. */
function timingsOf(requests: ShownRequest[]): Timing[] {
  const deadlines = new Map<string | null, string>();
  return requests.map(({ sealed }) => {
    if (!sealed) return "withheld";
    const due = sealed.due_by ?? deadlines.get(sealed.request_id);
    if (!due) return "undated";
    if (sealed.request_id !== null) deadlines.set(sealed.request_id, due);
    return sealed.erased_at.slice(0, 10) <= due ? "timely" : "late";
  });
}

function deadlineWords(requests: ShownRequest[]): string {
  const timings = timingsOf(requests);
  const count = (timing: Timing) => timings.filter((its) => its === timing).length;
  const [late, withheld] = [count("late"), count("withheld")];
  const lateOrUnknown = withheld > 0 ? `up to ${late + withheld}, of which ${withheld} with dates not shown` : late;
  return `Requests within one month: ${count("timely")}. Late: ${lateOrUnknown}. With no date of receipt: ${count("undated")}.`;
}

/** What came of a certificate's request, and when. */
export function stepWords(certificate: Stated<AnyCertificate>): string[] {
  if (!isVersion1(certificate)) return certificate.register.flatMap(requestWords);
  const { requests } = certificate;
  const timings = timingsOf(requests);
  return requests.flatMap(({ sealed }, i) => {
    if (!sealed) return [];
    const carriedOut = `Carried out at ${sealed.erased_at}`;
    if (timings[i] === "undated") return `${carriedOut}.`;
    const receipt = sealed.received_at ? `its receipt at ${sealed.received_at}` : "its receipt";
    return `${carriedOut}, ${timings[i] === "timely" ? "within" : "more than"} a month after ${receipt}.`;
  });
}

/** With no id it is no request in the register, and its own dates must not go unsaid for that. */
function lateWithoutIdWords(erasures: ShownRequest[]): string | false {
  const late = erasures.filter(({ sealed }) => sealed?.request_id === null && sealed.on_time === false).length;
  return late > 0 && `${counted(late, "erasure")} with no request id came more than a month after the stated receipt.`;
}

export function ownersWord(report: Stated<AnyReport>): string[] {
  const { requests, asserted } = report;
  const overridden = sum(requests, ({ sealed }) => sealed?.holds_overridden ?? 0);
  return sentences([
    ...(isVersion1(report)
      ? [requests.length > 0 && deadlineWords(requests)]
      : [totalsWords(report.register_totals), misdatedWords(report.register), lateWithoutIdWords(requests)]),
    ...keyCopyWords(report),
    asserted.legal_holds.length > 0 && `${counted(asserted.legal_holds.length, "legal hold")} in force.`,
    asserted.lost_records > 0 && `A recovery lost ${counted(asserted.lost_records, "record")}, which is no erasure.`,
    overridden > 0 && `A legal hold was overridden for ${counted(overridden, "record")}.`,
  ]);
}
