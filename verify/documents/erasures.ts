// Erasure requests as an excerpt shows them: what the log proves of each, and what its owner sealed with it.
import { type Dated, isAfterTime } from "../core/dates.js";
import { isCount } from "../core/encoding.js";
import { isTombstone, type Tombstone } from "../core/entry.js";
import { failed } from "../core/problem.js";
import type { OpenedExcerpt } from "./excerpt.js";
import type { ShownRequest } from "./formats.js";
import { isSame, isText, isTime } from "./json.js";
import { monthsAfter } from "./register/steps.js";

function sealedOf(entry: Dated, body: Record<string, unknown>): ShownRequest["sealed"] {
  const word = (name: string) => (isText(body[name]) ? body[name] : null);
  const received = isTime(body.received_at) ? body.received_at : null;
  const loggedAt = Date.parse(String(body.at)) / 1000;
  if (received && isAfterTime(received.slice(0, 10), loggedAt)) {
    throw failed("request_misdated", `The request at entry ${entry.seq} was logged days before its stated receipt.`);
  }
  const due = received && monthsAfter(received, 1);
  return {
    request_id: word("request_id"),
    ground: word("ground"),
    selector: word("selector"),
    holds_overridden: isCount(body.holds_overridden) ? body.holds_overridden : 0,
    received_at: received,
    erased_at: String(body.at),
    due_by: due,
    on_time: due === null ? null : entry.day <= due,
  };
}

/** What the entries so far show of one request. */
interface Tally {
  entry?: Dated;
  /** Its first tombstone that does not follow it on the same day. */
  apart?: Dated;
  lastSeq: number;
  records: number;
  /** A party with very many entries takes several tombstones. */
  parties?: Set<string>;
}

function count(tally: Tally, tombstone: Tombstone): void {
  const { seq, day } = tombstone;
  if (day !== tally.entry?.day) tally.apart ??= { seq, day };
  tally.lastSeq = seq;
  if ("record" in tombstone) tally.records++;
  else tally.parties = (tally.parties ?? new Set()).add(tombstone.party);
}

/** A request's own date stands for when it was carried out. That is true only if its tombstones bear it too. */
function notCarriedOutAtOnce(request: Dated, apart: Dated) {
  const dates = `is dated ${apart.day}, and does not follow its request, of ${request.day}, on the same day`;
  return failed("tombstone_late", `The tombstone at entry ${apart.seq} ${dates}.`);
}

/**
 * The requests that the `asked` tombstones name, in log order, each with every tombstone that the excerpt shows of it.
 * One that is just as `stated` is given as that very object, so that very many are not held twice.
 */
export function* requestsOf(
  { wholeEntries, bodies }: OpenedExcerpt,
  isAsked: (tombstone: Dated) => boolean,
  stated: ShownRequest[],
): Generator<ShownRequest> {
  const tallies = new Map<string, Tally>();
  const asked = new Set<string>();
  for (const entry of wholeEntries()) {
    if (entry.type !== "erasure" && !isTombstone(entry)) continue;
    const id = isTombstone(entry) ? entry.erasure : entry.id;
    const tally = tallies.get(id) ?? { lastSeq: 0, records: 0 };
    tallies.set(id, tally);
    if (isTombstone(entry)) {
      count(tally, entry);
      if (isAsked(entry)) asked.add(id);
    } else tally.entry = { seq: entry.seq, day: entry.day };
  }
  const statements = stated.values();
  for (const id of asked) {
    const tally = tallies.get(id);
    if (!tally?.entry) throw failed("erasure_omitted", `The request ${id}, which a tombstone names, is left out.`);
    const { entry, apart, lastSeq, records, parties } = tally;
    if (apart) throw notCarriedOutAtOnce(entry, apart);
    const body = bodies.get(entry.seq);
    const proven = { id, seq: entry.seq, last_seq: lastSeq, records, parties: parties?.size ?? 0 };
    const [sealed, said] = [body ? sealedOf(entry, body) : null, statements.next().value];
    yield said && isSame(said.proven, proven) && isSame(said.sealed, sealed) ? said : { proven, sealed };
  }
}

export const sum = <Item>(items: Item[], amount: (item: Item) => number) =>
  items.reduce((total, item) => total + amount(item), 0);
