import type { Manifest, Parcel, Place, PlaceNote, Trip, TripProgress } from "../../../anchor/journal.js";
import type { Sql } from "../sqlite/sql.js";

interface TripRow extends Place, Pick<TripProgress, "state"> {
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

export type JournalReader = Pick<
  JournalTables,
  "trips" | "bodiesOf" | "parcelOf" | "publications" | "notes" | "wasRecovered"
>;

/** The journal inside one transaction. anchor/journal.ts says what each method does. */
export class JournalTables {
  constructor(private readonly sql: Sql) {}

  trips(destination?: string): Trip[] {
    const query =
      "SELECT * FROM trips WHERE destination = coalesce(?, destination) AND state NOT IN (?, ?) ORDER BY id";
    return this.sql.rows<TripRow>(query, destination ?? null, NOTED.place, NOTED.recovery).map(tripOf);
  }

  bodiesOf({ id }: Trip): number[] {
    return this.sql.values("SELECT seq FROM trip_bodies WHERE trip = ? ORDER BY seq", id);
  }

  /** Where the bodies of these entries have gone. It answers for forgotten ones too. */
  publications(seqs: number[]): Publication[] {
    const rows = this.sql.rows<TripRow & { seqs: string }>(
      `SELECT trips.*, json_group_array(seq) AS seqs FROM trip_bodies JOIN trips ON id = trip
       WHERE seq IN (SELECT value FROM json_each(?)) AND state != 'prepared' GROUP BY id ORDER BY id`,
      JSON.stringify(seqs),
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
    const row = this.sql.row<{ bundle: Buffer | null; data_item: Buffer | null; memo: string | null }>(
      "SELECT * FROM trip_parcels WHERE trip = ?",
      id,
    );
    const memo = row?.memo ? JSON.parse(row.memo) : undefined;
    return { bundle: row?.bundle ?? undefined, dataItem: row?.data_item ?? undefined, memo };
  }

  begin(trip: Place & Manifest, bodies: number[], bundle: Uint8Array): Trip | undefined {
    if (!bodies.every((seq) => this.sql.value("SELECT 1 FROM bodies WHERE seq = ?", seq))) return undefined;
    const begun = this.adopt({ ...trip, state: "prepared" }, bodies);
    return this.advance(begun, begun, { bundle });
  }

  adopt(trip: Place & Manifest & TripProgress, bodies: number[]): Trip {
    const { destination, network, state, location, transaction, blockTime, ...manifest } = trip;
    const { lastInsertRowid } = this.sql.run(
      "INSERT INTO trips VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...[destination, network, state, JSON.stringify(manifest), bodies.length],
      ...[location ?? null, transaction ?? null, blockTime ?? null],
    );
    const id = Number(lastInsertRowid);
    for (const seq of bodies) this.sql.run("INSERT OR IGNORE INTO trip_bodies VALUES (?, ?)", id, seq);
    return { ...trip, id, bodies: bodies.length };
  }

  advance(trip: Trip, { state, location, transaction, blockTime }: TripProgress, parcel?: Parcel): Trip | undefined {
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
  }

  withdraw({ id }: Pick<Trip, "id">): void {
    const { sql } = this;
    sql.run("DELETE FROM trip_parcels WHERE trip = ?", id);
    const neverLeft = sql.run("DELETE FROM trips WHERE id = ? AND state = 'prepared'", id).changes > 0;
    if (neverLeft) sql.run("DELETE FROM trip_bodies WHERE trip = ?", id);
    sql.run("UPDATE trips SET state = 'abandoned' WHERE id = ? AND state IN ('sending', 'uploaded', 'submitted')", id);
  }

  /** Call as a body is destroyed. A trip whose memo is signed holds no bundle any more, and cannot be called back. */
  withdrawHolding(seq: number): void {
    const holders = this.sql.rows<Pick<Trip, "id">>(
      `SELECT id FROM trip_bodies JOIN trips ON id = trip
       WHERE seq = ? AND state IN ('prepared', 'sending', 'uploaded')`,
      seq,
    );
    for (const trip of holders) this.withdraw(trip);
  }

  notes(): PlaceNote[] {
    return this.noted(NOTED.place).map((text) => JSON.parse(text));
  }

  note(note: PlaceNote): void {
    this.put(NOTED.place, `${note.kind} ${note.place}`, JSON.stringify(note));
  }

  wasRecovered(): boolean {
    return this.noted(NOTED.recovery).length > 0;
  }

  noteRecovery(): void {
    this.put(NOTED.recovery, "recovery", "{}");
  }

  private noted(state: string): string[] {
    return this.sql.values("SELECT manifest FROM trips WHERE state = ? ORDER BY id", state);
  }

  private put(state: string, key: string, text: string): void {
    const query =
      "INSERT OR REPLACE INTO trips (destination, network, state, manifest, bodies) VALUES (?, '', ?, ?, 0)";
    this.sql.run(query, key, state, text);
  }
}
