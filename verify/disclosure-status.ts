// The status that a disclosure states, held against the receipts that were replayed.
import type { Disclosure } from "./disclosure-format.js";
import { STATUSES } from "./entry.js";
import type { AnchoredLog } from "./log.js";
import { failed, unchecked } from "./problem.js";
import type { StatusReceipt } from "./rules.js";
import { isTime } from "./shape.js";

const misstated = (why: string) => failed("status_misstated", `The file misstates the record's status: ${why}.`);
const inWords = ({ status, seq, day }: StatusReceipt) =>
  `${status === "forgotten" ? "erased" : status} at entry ${seq}, dated ${day}`;

/** A status, and for one that is logged before it takes effect, " from " and that time. */
export function statedStatus({ asserted, proven }: Disclosure): string {
  const [status = "", ...from] = asserted.status.split(" from ");
  const possible: readonly string[] = proven.tombstone ? ["forgotten"] : STATUSES;
  if (possible.includes(status) && from.length <= 1 && from.every(isTime)) return status;
  throw misstated("it is not one that this record can have");
}

/** `isWhole` says that the file's log was replayed to its end, so that no later entry of it can have changed the status. */
function checkAgainstReceipt(stated: string, known: StatusReceipt, isWhole: boolean): void {
  if (known.status === stated) return;
  const shown = `the anchored receipts show it ${inWords(known)}`;
  if (stated === "active" && (known.status === "superseded" || known.status === "invalidated")) {
    // Receipts do not show when an end takes effect, so this may be honest.
    throw unchecked("status_unproven", `The file calls the record active, and ${shown}. Ask for a new one.`);
  }
  if (isWhole || known.status === "forgotten") throw misstated(shown);
}

/** What the replayed receipts say of the record by their end, which may be long after the file was made. */
export function statusByReceipts(disclosure: Disclosure, stated: string, size: number, log: AnchoredLog | undefined) {
  const history = log?.historyOf(disclosure.proven.seq) ?? [];
  const last = history.at(-1);
  if (!log || !last) return undefined;
  // The signer chooses the size, and also knew of all that was logged before the day that the file was made.
  const madeOn = disclosure.asserted.generated_at.slice(0, 10);
  const known = history.findLast(({ seq, day }) => seq < size || day < madeOn);
  if (known) checkAgainstReceipt(stated, known, log.checked.entries >= size);
  const claim =
    last.status === "active"
      ? `The record was active as of entry ${log.checked.entries - 1}, the last that was replayed.`
      : `The record does not stand: the replayed receipts show it ${inWords(last)}.`;
  return { status: last.status, claim };
}
