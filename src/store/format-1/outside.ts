// What a store of format 1 keeps outside its log. Nothing vouches for it, so it is taken as found where the log allows.
import type { Trip } from "../../../anchor/journal.js";
import { attempt } from "../../../base/attempt.js";
import { decrypt } from "../../../keys/seal.js";
import { dayOf } from "../../ledger/entry.js";
import { STORE_OWNER } from "../catalog/catalog.js";
import { rangesOf } from "../lost.js";
import { type KeptTrip, PLACE, RECOVERY, tripKey, UPGRADED } from "../outside/journal.js";
import { digestOfParcel, storedParcel } from "../outside/parcels.js";
import type { Parts } from "../parts.js";
import type { SegmentInfo, SegmentRow, SegmentsReader } from "../segments.js";
import type { Sql } from "../sqlite/sql.js";

const DAY_MS = 86_400_000;

interface TripRow extends Pick<Trip, "id" | "destination" | "network" | "bodies"> {
  state: Trip["state"] | "place_note" | "recovery_note";
  manifest: string;
  location: string | null;
  signature: string | null;
  block_time: number | null;
}

/**
 * Call after a replay, which gives an entry with no body the earliest time that it can have. It gets the time that was
 * noted beside it, if its day and its neighbours allow that.
 */
export function takeNotedTimes({ sql, catalog, bodies, damage }: Parts): void {
  const ignore = () => {};
  const opens = (seq: number) => damage.hearing(ignore, () => bodies.open(seq)) !== undefined;
  const last = catalog.size - 1;
  const query = "SELECT seq, at FROM entries WHERE seq BETWEEN 0 AND ? ORDER BY seq DESC";
  for (const { seq, at } of sql.paged<{ seq: number; at: number }>(query, last)) {
    const earliest = catalog.timeOf(seq);
    if (at <= earliest || opens(seq)) continue;
    const isOnItsDay = at < Date.parse(dayOf(earliest)) + DAY_MS;
    if (isOnItsDay && (seq === last || at <= catalog.timeOf(seq + 1))) catalog.setTime(seq, at);
  }
}

const sizeOf = (sql: Sql) => (sql.value<number>("SELECT max(seq) FROM entries") ?? -1) + 1;

/** `isSound` is false for a mark that is outside the log, which is left out. */
export function keyPartMarkIn(sql: Sql): { mark?: number | undefined; isSound: boolean } {
  const mark = sql.value<number>("SELECT key_part FROM head");
  return mark === undefined || (mark >= 0 && mark < sizeOf(sql)) ? { mark, isSound: true } : { isSound: false };
}

/** Undefined if the trip contradicts the log, or its own list of bodies. */
function keptTrip({ sql, log }: Parts, tripRow: TripRow): KeptTrip | undefined {
  const { manifest, location, signature, block_time, ...row } = tripRow;
  const trip: Trip = {
    ...JSON.parse(manifest),
    ...row,
    location: location ?? undefined,
    transaction: signature ?? undefined,
    blockTime: block_time ?? undefined,
  };
  const seqs = sql.values<number>("SELECT seq FROM trip_bodies WHERE trip = ? ORDER BY seq", trip.id);
  const isWithinLog = trip.size >= 1 && trip.size <= sizeOf(sql);
  // Where the tree's hashes are damaged, it is they that are at fault.
  const isOfThisLog = isWithinLog && (attempt(() => log.root(trip.size)) ?? trip.logRoot) === trip.logRoot;
  const hasItsBodies = seqs.length === trip.bodies && seqs.every((seq) => seq > 0 && seq < trip.size);
  if (!isOfThisLog || !hasItsBodies) return undefined;
  return { trip, seqs: rangesOf(seqs), parcel: digestOfParcel(storedParcel(sql, trip.id)) };
}

/** The journal's values by their keys in format 2. `isWhole` is false if a trip had to be left out, or is gone. */
export function journalIn(parts: Parts): { values: Map<string, string>; isWhole: boolean } {
  const { sql } = parts;
  const values = new Map([[UPGRADED, String(sql.value("SELECT coalesce(max(seq) + 1, 0) FROM entries"))]]);
  let isWhole = sql.value("SELECT 1 FROM trip_bodies WHERE trip NOT IN (SELECT id FROM trips) LIMIT 1") === undefined;
  for (const row of sql.rows<TripRow>("SELECT * FROM trips ORDER BY id")) {
    // A note is a row of `trips` whose destination is its key.
    if (row.state === "place_note") values.set(PLACE + row.destination, row.manifest);
    else if (row.state === "recovery_note") values.set(RECOVERY, row.manifest);
    else {
      const kept = attempt(() => keptTrip(parts, row));
      if (kept) values.set(tripKey(row.id), JSON.stringify(kept));
      else isWhole = false;
    }
  }
  return { values, isWhole };
}

/** A body's key may have been disclosed, so a segment that claims a body's owner is a forgery. */
export function segmentKeyIn({ slot, owner }: SegmentRow, { slots, catalog, custody }: Parts): Buffer | undefined {
  const ownsBodies = owner === STORE_OWNER || (catalog.seqOf(owner) ?? catalog.partySeq(owner)) !== undefined;
  const wrapped = ownsBodies ? undefined : slots.wrapped(slot);
  return wrapped && decrypt(custody.keyring.master, wrapped, owner);
}

export const segmentsIn = (kind: "terms" | "vectors", parts: Parts): SegmentsReader => ({
  list: () =>
    parts.sql.rows<SegmentInfo>(
      "SELECT id, first, last, owner AS stamp FROM segments WHERE kind = ? ORDER BY first, id",
      kind,
    ),
  open({ id }) {
    const row = parts.sql.row<SegmentRow>("SELECT * FROM segments WHERE id = ?", id);
    const key = row && segmentKeyIn(row, parts);
    return key && decrypt(key, row.data, [row.owner, row.kind, row.first, row.last].join("\n"));
  },
});

export const NO_SEGMENTS: SegmentsReader = { list: () => [], open: () => undefined };
