// The register by the owner's own dates, in plain words.
import { counted, sentences } from "../../log/claims.js";
import { canonical } from "../json.js";
import type { Registered, RegisterTotals } from "./formats.js";

export function totalsWords({ requests, open, in_time: inTime, late, housekeeping }: RegisterTotals): string {
  const apart = housekeeping > 0 ? ` Besides, ${counted(housekeeping, "erasure")} of no request.` : "";
  const timings = `By the owner's dates, answered in time: ${inTime}. Late: ${late}.`;
  return `The register holds ${counted(requests, "request")}${requests > 0 ? `, ${open} of them open. ${timings}` : "."}${apart}`;
}

export function misdatedWords(register: Iterable<Registered>): string | false {
  let misdated = 0;
  for (const request of register) if (request.misdated) misdated++;
  return (
    misdated > 0 && `The stated receipt of ${counted(misdated, "request")} is after its first step, so it is never met.`
  );
}

function endingOf({ status, outcome, closing }: Registered): string {
  if (!closing) return outcome === "held" ? "is open: a legal hold refused the erasure" : "is open";
  if (status === "refused") return `was refused on ${closing.day}`;
  if (outcome === "nothing_matched") return `matched nothing, and was closed on ${closing.day}`;
  return `was ${outcome === "erased" ? "carried out" : "closed"} on ${closing.day}`;
}

export function requestWords(request: Registered): string[] {
  const { type, request_id: id, received_at: received, due_by: due, extension, timing } = request;
  const extended = extension ? `, after an extension on ${extension.day}` : "";
  return sentences([
    `The request ${canonical(id)}, for ${type}, ${endingOf(request)}.`,
    received
      ? `It was received on ${received.slice(0, 10)} and due by ${due} (UTC)${extended}${timing === "late" ? ", so it is late" : ""}.`
      : "It has no date of receipt.",
    misdatedWords([request]),
  ]);
}
