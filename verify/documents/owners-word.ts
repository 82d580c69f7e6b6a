// What a report or certificate asserts, in plain words. Nothing here is checked, and no verdict rests on it.
import { counted, sentences } from "../log/claims.js";
import { sum } from "./erasures.js";
import type { Certificate, Report, ReportPeriod, ShownRequest, Stated, StatedRequest } from "./formats.js";

export const periodWords = ({ from, to }: ReportPeriod) => `${from ? ` from ${from}` : ""}${to ? ` up to ${to}` : ""}`;

const hasKeyCopy = ({ asserted }: StatedRequest) =>
  !asserted.rotated_since || asserted.in_key_backup || asserted.disclosed_records > 0;

export function keyCopyWords({ requests, asserted }: Stated<Report> | Stated<Certificate>): string[] {
  const copied = requests.filter(hasKeyCopy).length;
  return sentences([
    copied > 0 &&
      `For ${counted(copied, "request")}, an earlier copy of the store or of a key would still open what was erased.`,
    asserted.purge_pending && "A purge is pending: destroyed keys may still be on disk.",
  ]);
}

type Timing = "timely" | "late" | "undated" | "withheld";

/** A further step under a request id need not repeat its date of receipt, and has the deadline of the step before. */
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

/** When each step of a certificate's request was carried out. */
export function stepWords(requests: ShownRequest[]): string[] {
  const timings = timingsOf(requests);
  return requests.flatMap(({ sealed }, i) => {
    if (!sealed) return [];
    const carriedOut = `Carried out at ${sealed.erased_at}`;
    if (timings[i] === "undated") return `${carriedOut}.`;
    const receipt = sealed.received_at ? `its receipt at ${sealed.received_at}` : "its receipt";
    return `${carriedOut}, ${timings[i] === "timely" ? "within" : "more than"} a month after ${receipt}.`;
  });
}

export function ownersWord(report: Stated<Report>): string[] {
  const { requests, asserted } = report;
  const overridden = sum(requests, ({ sealed }) => sealed?.holds_overridden ?? 0);
  return sentences([
    requests.length > 0 && deadlineWords(requests),
    ...keyCopyWords(report),
    asserted.legal_holds.length > 0 && `${counted(asserted.legal_holds.length, "legal hold")} in force.`,
    asserted.lost_records > 0 && `A recovery lost ${counted(asserted.lost_records, "record")}, which is no erasure.`,
    overridden > 0 && `A legal hold was overridden for ${counted(overridden, "record")}.`,
  ]);
}
