// Erasure requests as an excerpt shows them: what the log proves of each, and what its owner sealed with it.
import { isAfterTime } from "../core/dates.js";
import { isCount, isDay } from "../core/encoding.js";
import { type Entry, isTombstone, type Tombstone } from "../core/entry.js";
import { failed } from "../core/problem.js";
import { erasedRecords, type OpenedExcerpt } from "./excerpt.js";
import type { ShownRequest } from "./formats.js";
import { isText, isTime } from "./json.js";

/** The same date in the next month, or that month's last day if it has no such date. In UTC. */
export function oneMonthAfter(time: string): string | null {
  const due = new Date(time);
  const date = due.getUTCDate();
  // Day 0 of a month is the last day of the month before.
  due.setUTCMonth(due.getUTCMonth() + 2, 0);
  due.setUTCDate(Math.min(date, due.getUTCDate()));
  const day = due.toJSON()?.slice(0, 10);
  return isDay(day) ? day : null;
}

function sealedOf(entry: Entry, body: Record<string, unknown>): ShownRequest["sealed"] {
  const word = (name: string) => (isText(body[name]) ? body[name] : null);
  const received = isTime(body.received_at) ? body.received_at : null;
  const loggedAt = Date.parse(String(body.at)) / 1000;
  if (received && isAfterTime(received.slice(0, 10), loggedAt)) {
    throw failed("request_misdated", `The request at entry ${entry.seq} was logged days before its stated receipt.`);
  }
  const due = received && oneMonthAfter(received);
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

/** A request's own date stands for when it was carried out. That is true only if its tombstones bear it too. */
function checkCarriedOutAtOnce(request: Entry, tombstones: Tombstone[]): void {
  const apart = tombstones.find(({ seq, day }) => seq < request.seq || day !== request.day);
  if (!apart) return;
  const dates = `is dated ${apart.day}, and does not follow its request, of ${request.day}, on the same day`;
  throw failed("tombstone_late", `The tombstone at entry ${apart.seq} ${dates}.`);
}

/** The requests that `tombstones` name, in log order, each with every tombstone that the excerpt shows of it. */
export function requestsOf({ entries, bodies }: OpenedExcerpt, tombstones: Tombstone[]): ShownRequest[] {
  const groups = new Map<string, Tombstone[]>(tombstones.map(({ erasure }) => [erasure, []]));
  for (const tombstone of entries.filter(isTombstone)) groups.get(tombstone.erasure)?.push(tombstone);
  const erasures = new Map(entries.filter(({ type }) => type === "erasure").map((entry) => [entry.id, entry]));
  return [...groups].map(([id, group]) => {
    const [entry, last] = [erasures.get(id), group.at(-1)];
    if (!entry || !last) throw failed("erasure_omitted", `The request ${id}, which a tombstone names, is left out.`);
    checkCarriedOutAtOnce(entry, group);
    // A party with very many entries takes several tombstones.
    const parties = new Set(group.flatMap((tombstone) => ("party" in tombstone ? tombstone.party : []))).size;
    const records = erasedRecords(group).length;
    const body = bodies.get(entry.seq);
    const proven = { id, seq: entry.seq, last_seq: last.seq, records, parties };
    return { proven, sealed: body ? sealedOf(entry, body) : null };
  });
}

export const sum = <Item>(items: Item[], amount: (item: Item) => number) =>
  items.reduce((total, item) => total + amount(item), 0);
