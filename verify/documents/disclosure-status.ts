// The status that a disclosure states, held against the receipts that were replayed.
import { knownToSigner } from "../core/dates.js";
import { STATUSES } from "../core/entry.js";
import { failed, unchecked } from "../core/problem.js";
import type { AnchoredLog } from "../log/log.js";
import type { StatusReceipt } from "../log/rules.js";
import type { Disclosure } from "./formats.js";
import { isTime } from "./shape.js";

const misstated = (why: string) => failed("status_misstated", `The file misstates the record's status: ${why}.`);
const inWords = ({ status, seq, day }: StatusReceipt) =>
  `${status === "forgotten" ? "erased" : status} at entry ${seq}, dated ${day}`;
/** Receipts do not show when an end takes effect, so the record may be active still. */
const isEnd = (status: string) => status === "superseded" || status === "invalidated";

/** A status, and for an end that is logged before it takes effect, " from " and that time. */
export function statedStatus({ asserted, proven }: Disclosure): string {
  const [status = "", ...from] = asserted.status.split(" from ");
  const possible: readonly string[] = proven.tombstone ? ["forgotten"] : STATUSES;
  if (possible.includes(status) && from.length <= Number(isEnd(status)) && from.every(isTime)) return status;
  throw misstated("it is not one that this record can have");
}

/** `isWhole` says that the file's log was replayed to its end, so that no later entry of it can have changed the status. */
function checkAgainstReceipt(stated: string, known: StatusReceipt, isWhole: boolean): void {
  if (known.status === stated) return;
  const shown = `the anchored receipts show it ${inWords(known)}`;
  if (stated === "active" && isEnd(known.status)) {
    throw unchecked("status_unproven", `The file calls the record active, and ${shown}. Ask for a new one.`);
  }
  if (isWhole || known.status === "forgotten") throw misstated(shown);
}

/** Only an erasure is final. */
function claimOf(last: StatusReceipt, lastReplayed: number): string {
  const shown = `the replayed receipts show it ${inWords(last)}`;
  const asOf = `as of entry ${lastReplayed}, the last that was replayed`;
  if (last.status === "forgotten") return `The record does not stand: ${shown}.`;
  if (last.status === "active") return `The record was active ${asOf}.`;
  const unless = isEnd(last.status) ? ", unless that takes effect later, which receipts do not show" : "";
  return `The record does not stand ${asOf}: ${shown}${unless}.`;
}

/** What the replayed receipts say of the record by their end, which may be long after the file was made. */
export function statusByReceipts(disclosure: Disclosure, stated: string, size: number, log: AnchoredLog | undefined) {
  const history = log?.historyOf(disclosure.proven.seq) ?? [];
  const last = history.at(-1);
  if (!log || !last) return undefined;
  const known = history.findLast(knownToSigner(size, disclosure.asserted.generated_at));
  if (known) checkAgainstReceipt(stated, known, log.checked.entries >= size);
  return { status: last.status, claim: claimOf(last, log.checked.entries - 1) };
}
