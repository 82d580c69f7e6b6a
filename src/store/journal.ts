// The L3 journal. It is no part of the log: a destination's own anchors can rebuild all of it that matters.
import { realpathSync } from "node:fs";
import type { Journal, Manifest, Parcel, Place, PlaceNote, Progress, Trip } from "../../anchor/journal.js";
import { withFileLock } from "./sqlite/file-lock.js";
import type { Sql } from "./sqlite/sql.js";
import type { Store } from "./store.js";

interface TripRow extends Place, Pick<Progress, "state"> {
  id: number;
  manifest: string;
  location: string | null;
  signature: string | null;
  block_time: number | null;
  bodies: number;
}

/** A bundle that held a body, and that is or may be out of the owner's hands. */
export interface Publication extends Place {
  /** The bundle's file name or Arweave id. */
  location?: string;
  /** False if the bundle was on its way and its arrival was never confirmed. */
  certain: boolean;
  /** The seqs, among those asked about, whose bodies it held. */
  seqs: number[];
}

/** A note is a row of `trips` in a state of its own, under a `destination` that no trip has. */
const NOTED = { place: "place_note", recovery: "recovery_note" } as const;

const tripOf = ({ manifest, location, signature, block_time, ...row }: TripRow): Trip => ({
  ...(JSON.parse(manifest) as Manifest),
  ...row,
  location: location ?? undefined,
  transaction: signature ?? undefined,
  blockTime: block_time ?? undefined,
});

function endTrip(sql: Sql, id: number): void {
  sql.run("DELETE FROM trip_parcels WHERE trip = ?", id);
  if (sql.run("DELETE FROM trips WHERE id = ? AND state = 'prepared'", id).changes > 0) {
    sql.run("DELETE FROM trip_bodies WHERE trip = ?", id);
  }
  sql.run("UPDATE trips SET state = 'abandoned' WHERE id = ? AND state IN ('sending', 'uploaded', 'submitted')", id);
}

/** Call as a body is destroyed. A trip whose memo is signed holds no bundle any more, and cannot be called back. */
export function withdrawTripsHolding(sql: Sql, seq: number): void {
  const holders = sql.values<number>(
    `SELECT id FROM trip_bodies JOIN trips ON id = trip
     WHERE seq = ? AND state IN ('prepared', 'sending', 'uploaded')`,
    seq,
  );
  for (const id of holders) endTrip(sql, id);
}

export class StoreJournal implements Journal {
  private readonly sql: Sql;

  constructor(private readonly store: Store) {
    this.sql = store.sql;
  }

  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return withFileLock(`${realpathSync(this.store.options.path)}.l3lock`, work);
  }

  trips(destination?: string): Trip[] {
    const query =
      "SELECT * FROM trips WHERE destination = coalesce(?, destination) AND state NOT IN (?, ?) ORDER BY id";
    return this.store
      .read(() => this.sql.rows<TripRow>(query, destination ?? null, NOTED.place, NOTED.recovery))
      .map(tripOf);
  }

  bodiesOf({ id }: Trip): number[] {
    return this.store.read(() => this.sql.values("SELECT seq FROM trip_bodies WHERE trip = ? ORDER BY seq", id));
  }

  /** The entries whose bodies may leave: all that are left, but those of held and rejected records. */
  publishableBodies(): number[] {
    return this.store.read(() =>
      this.sql.values(`
        WITH withheld AS (SELECT seq FROM records WHERE status IN ('held', 'rejected')),
        withheld_owners AS (
          SELECT seq FROM withheld
          UNION
          -- A party's name stays at home while only withheld records mention it.
          SELECT party FROM record_parties AS link WHERE record IN withheld
            AND NOT EXISTS (SELECT 1 FROM record_parties WHERE party = link.party AND record NOT IN withheld)
        )
        SELECT seq FROM bodies
        WHERE seq NOT IN withheld_owners AND seq NOT IN (SELECT seq FROM changes WHERE owner IN withheld_owners)
        ORDER BY seq`),
    );
  }

  /** Where the bodies of these entries have gone. It answers for forgotten ones too. */
  publications(seqs: number[]): Publication[] {
    const rows = this.store.read(() =>
      this.sql.rows<TripRow & { seqs: string }>(
        `SELECT trips.*, json_group_array(seq) AS seqs FROM trip_bodies JOIN trips ON id = trip
         WHERE seq IN (SELECT value FROM json_each(?)) AND state != 'prepared' GROUP BY id ORDER BY id`,
        JSON.stringify(seqs),
      ),
    );
    return rows.map(({ destination, network, location, state, seqs: held }) => ({
      destination,
      network,
      location: location ?? undefined,
      certain: state !== "sending" && state !== "abandoned",
      seqs: JSON.parse(held),
    }));
  }

  parcelOf({ id }: Trip): Parcel {
    const row = this.store.read(() =>
      this.sql.row<{ bundle: Buffer | null; data_item: Buffer | null; memo: string | null }>(
        "SELECT * FROM trip_parcels WHERE trip = ?",
        id,
      ),
    );
    const memo = row?.memo ? JSON.parse(row.memo) : undefined;
    return { bundle: row?.bundle ?? undefined, dataItem: row?.data_item ?? undefined, memo };
  }

  async begin(trip: Place & Manifest, bodies: number[], bundle: Uint8Array): Promise<Trip | undefined> {
    return this.store.write(() => {
      if (!bodies.every((seq) => this.sql.value("SELECT 1 FROM bodies WHERE seq = ?", seq))) return undefined;
      const begun = this.insert({ ...trip, state: "prepared" }, bodies);
      return this.update(begun, begun, { bundle });
    });
  }

  async adopt(trip: Place & Manifest & Progress, bodies: number[]): Promise<void> {
    this.insert(trip, bodies);
  }

  async advance(trip: Trip, progress: Progress, parcel?: Parcel): Promise<Trip | undefined> {
    return this.update(trip, progress, parcel);
  }

  private insert(trip: Place & Manifest & Progress, bodies: number[]): Trip {
    const { destination, network, state, location, transaction, blockTime, ...manifest } = trip;
    return this.store.write(() => {
      const { lastInsertRowid } = this.sql.run(
        "INSERT INTO trips VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        ...[destination, network, state, JSON.stringify(manifest), bodies.length],
        ...[location ?? null, transaction ?? null, blockTime ?? null],
      );
      const id = Number(lastInsertRowid);
      for (const seq of bodies) this.sql.run("INSERT OR IGNORE INTO trip_bodies VALUES (?, ?)", id, seq);
      return { ...trip, id, bodies: bodies.length };
    });
  }

  private update(trip: Trip, { state, location, transaction, blockTime }: Progress, parcel?: Parcel): Trip | undefined {
    return this.store.write(() => {
      const { changes } = this.sql.run(
        "UPDATE trips SET state = ?, location = ?, signature = ?, block_time = ? WHERE id = ? AND state = ?",
        ...[state, location ?? null, transaction ?? null, blockTime ?? null, trip.id, trip.state],
      );
      if (changes === 0) return undefined;
      this.sql.run("DELETE FROM trip_parcels WHERE trip = ?", trip.id);
      if (parcel) {
        const { bundle = null, dataItem = null, memo } = parcel;
        const memoJson = memo ? JSON.stringify(memo) : null;
        this.sql.run("INSERT INTO trip_parcels VALUES (?, ?, ?, ?)", trip.id, bundle, dataItem, memoJson);
      }
      return { ...trip, state, location, transaction, blockTime };
    });
  }

  async withdraw({ id }: Trip): Promise<void> {
    this.store.write(() => endTrip(this.sql, id));
  }

  notes(): PlaceNote[] {
    return this.noted(NOTED.place).map((text) => JSON.parse(text));
  }

  async note(note: PlaceNote): Promise<void> {
    this.put(NOTED.place, `${note.kind} ${note.place}`, JSON.stringify(note));
  }

  wasRecovered(): boolean {
    return this.noted(NOTED.recovery).length > 0;
  }

  async noteRecovery(): Promise<void> {
    this.put(NOTED.recovery, "recovery", "{}");
  }

  private noted(state: string): string[] {
    return this.store.read(() => this.sql.values("SELECT manifest FROM trips WHERE state = ? ORDER BY id", state));
  }

  private put(state: string, key: string, text: string): void {
    if (this.noted(state).includes(text)) return;
    const query =
      "INSERT OR REPLACE INTO trips (destination, network, state, manifest, bodies) VALUES (?, '', ?, ?, 0)";
    this.store.write(() => this.sql.run(query, key, state, text));
  }
}
