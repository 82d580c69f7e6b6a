// The L3 journal. It is no part of the log: a destination's own anchors can rebuild all of it that matters. Each row has
// a MAC, and the head one over all rows and the checkpoint. Their key follows from the log's, and so needs no master key.

import { createHash, createHmac, hkdfSync } from "node:crypto";
import type { Manifest, Parcel, Place, PlaceNote, Trip, TripProgress } from "../../../anchor/journal.js";
import { isOpen } from "../../../anchor/journal.js";
import { attempt } from "../../../base/attempt.js";
import { countBelow } from "../../../base/columns.js";
import { isIn, type Ranges, rangesOf, seqsIn } from "../lost.js";
import { type Head, tablesDamaged } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import { JournalRows } from "./journal-rows.js";

/** A bundle that held a body, and that is or may be out of the owner's hands. */
export interface Publication extends Place {
  /** The bundle's file name or Arweave id. */
  location?: string;
  /** False if the bundle was on its way and its arrival was never confirmed. */
  certain: boolean;
  /** The seqs, among those asked about, whose bodies it held. */
  seqs: number[];
}

export interface KeptTrip {
  trip: Trip;
  /** The entries whose bodies it has. */
  seqs: Ranges;
  /** The digest of what it has yet to send. */
  parcel: string;
}

export const [TRIP, PLACE, RECOVERY] = ["trip ", "place ", "recovery"];
export const tripKey = (id: number) => TRIP + String(id).padStart(12, "0");

export function digestOfParcel({ bundle, dataItem, memo }: Parcel): string {
  const digest = createHash("sha256").update(JSON.stringify([bundle?.length, dataItem?.length, memo]));
  return digest
    .update(bundle ?? "")
    .update(dataItem ?? "")
    .digest("hex");
}

const journalDamaged = () => tablesDamaged("The journal of anchors is not the one that was sealed.");

function parsed(rows: JournalRows) {
  return { rows, trips: new Map(rows.startingWith(TRIP).map(([key, text]) => [key, JSON.parse(text) as KeptTrip])) };
}

export type JournalReader = Pick<
  JournalTables,
  "trips" | "sent" | "bodiesOf" | "parcelOf" | "publications" | "notes" | "wasRecovered"
>;

/** The journal inside one transaction. anchor/journal.ts says what each method does. */
export class JournalTables {
  /** Of all rows. Undefined if the head vouches for none. */
  digest: string | undefined = new JournalRows(new Map()).digest();
  /** How often it has changed. It moves while the log stands still, so the pin needs it to know an older copy. */
  revision: number | undefined = 0;
  /** The rows that `digest` is of, once they have been read, and the trips among them by their keys. */
  private held: { rows: JournalRows; trips: Map<string, KeptTrip>; withBundle?: KeptTrip[] | undefined } | undefined;
  private readonly key: Buffer;

  constructor(
    private readonly sql: Sql,
    logSeed: Uint8Array,
  ) {
    this.key = Buffer.from(hkdfSync("sha256", logSeed, "", "memseal-journal/2", 32));
  }

  /** Takes the head's word for the rows, which are read and checked when first needed. */
  follow({ journal, checkpoint }: Head): void {
    const [digest = "", revision] = String(journal).split(" ");
    const isSealed = journal === this.sealFor(checkpoint, digest, Number(revision));
    if (!isSealed || digest !== this.digest) this.held = undefined;
    [this.digest, this.revision] = isSealed ? [digest, Number(revision)] : [];
  }

  /** For a store whose tables are of another format. */
  standIn(values: Map<string, string> | undefined): void {
    this.held = values && parsed(new JournalRows(values));
    this.digest = this.held?.rows.digest();
  }

  /** What the head is to hold. A journal that is damaged stays so. */
  sealFor(checkpoint: string | null, digest = this.digest, revision = this.revision ?? 0): string | null {
    return digest === undefined ? null : `${digest} ${revision} ${this.mac("head", checkpoint, digest, revision)}`;
  }

  /** Returns the way back to this point, for a rollback. */
  mark(): () => void {
    const { digest, revision } = this;
    return () => {
      if (this.digest !== digest) this.held = undefined;
      [this.digest, this.revision] = [digest, revision];
    };
  }

  /** Throws unless every row and parcel is as it was sealed. */
  check(isStandIn: boolean): void {
    if (!isStandIn) this.storedRows();
    for (const { trip } of this.kept()) this.parcelOf(trip);
  }

  /** Stores it afresh. Of a damaged one it keeps the rows that are ours, and notes that others may be missing. */
  mend(): void {
    const whole = attempt(() => new Map(this.read().rows.startingWith("")));
    const values = whole ?? new Map([...this.authenticRows(), [RECOVERY, "{}"]]);
    this.sql.run("DELETE FROM journal");
    for (const [key, value] of values) this.insert(key, value);
    this.standIn(values);
    const open = this.trips().filter(isOpen);
    for (const trip of open) if (!attempt(() => this.parcelOf(trip))) this.withdraw(trip);
    const query = "DELETE FROM trip_parcels WHERE trip NOT IN (SELECT value FROM json_each(?))";
    this.sql.run(query, JSON.stringify(open.map(({ id }) => id)));
  }

  trips(destination?: string): Trip[] {
    return this.kept().flatMap(({ trip }) =>
      (destination ?? trip.destination) === trip.destination ? { ...trip } : [],
    );
  }

  /** The trips that have left the machine, or may have. */
  sent(): readonly Readonly<KeptTrip>[] {
    return this.kept().filter(({ trip }) => trip.state !== "prepared");
  }

  bodiesOf({ id }: Trip): number[] {
    return seqsIn(this.keptAs(id)?.seqs ?? []);
  }

  /** Where the bodies of these entries have gone. It answers for forgotten ones too. */
  publications(asked: number[]): Publication[] {
    const sorted = asked.toSorted((a, b) => a - b);
    const askedIn = ([first, last]: Ranges[number]) =>
      sorted.slice(countBelow(sorted, first), countBelow(sorted, last + 1));
    return this.sent().flatMap((kept) => {
      const { destination, network, location, state } = kept.trip;
      const seqs = kept.seqs.flatMap(askedIn);
      const certain = state !== "sending" && state !== "abandoned";
      return seqs.length === 0 ? [] : { destination, network, location, certain, seqs };
    });
  }

  parcelOf({ id }: Trip): Parcel {
    const kept = this.keptAs(id);
    const parcel = kept && isOpen(kept.trip) ? attempt(() => this.storedParcel(id)) : {};
    if (!parcel || (kept && digestOfParcel(parcel) !== kept.parcel)) throw journalDamaged();
    return parcel;
  }

  storedParcel(trip: number): Parcel {
    const query = "SELECT * FROM trip_parcels WHERE trip = ?";
    const row = this.sql.row<{ bundle: Buffer | null; data_item: Buffer | null; memo: string | null }>(query, trip);
    const memo = row?.memo ? JSON.parse(row.memo) : undefined;
    return { bundle: row?.bundle ?? undefined, dataItem: row?.data_item ?? undefined, memo };
  }

  adopt(given: Place & Manifest & TripProgress, bodies: number[], parcel?: Parcel): Trip {
    const trip = { ...given, id: (this.kept().at(-1)?.trip.id ?? 0) + 1, bodies: bodies.length };
    this.keep(trip, rangesOf([...new Set(bodies)].sort((a, b) => a - b)), parcel);
    return trip;
  }

  advance(trip: Trip, { state, location, transaction, blockTime }: TripProgress, parcel?: Parcel): Trip | undefined {
    const kept = this.keptAs(trip.id);
    if (kept?.trip.state !== trip.state) return undefined;
    const advanced = { ...kept.trip, state, location, transaction, blockTime };
    this.keep(advanced, kept.seqs, parcel);
    return advanced;
  }

  withdraw({ id }: Trip): void {
    const kept = this.keptAs(id);
    if (!kept || !isOpen(kept.trip)) return;
    this.keep({ ...kept.trip, state: "abandoned" }, kept.seqs);
    if (kept.trip.state === "prepared") this.put(tripKey(id), undefined);
  }

  /** Call as a body is destroyed. A trip whose memo is signed holds no bundle any more, and cannot be called back. */
  withdrawHolding(seq: number): void {
    const held = this.read();
    held.withBundle ??= this.kept().filter(({ trip }) => isOpen(trip) && trip.state !== "submitted");
    for (const kept of held.withBundle) if (isIn(kept.seqs, seq)) this.withdraw(kept.trip);
  }

  notes(): PlaceNote[] {
    return this.read()
      .rows.startingWith(PLACE)
      .map(([, text]) => JSON.parse(text));
  }

  note(note: PlaceNote): void {
    this.put(`${PLACE}${note.kind} ${note.place}`, JSON.stringify(note));
  }

  wasRecovered(): boolean {
    return this.read().rows.startingWith(RECOVERY).length > 0;
  }

  noteRecovery(): void {
    this.put(RECOVERY, "{}");
  }

  private mac(...parts: (string | number | null)[]): string {
    return createHmac("sha256", this.key).update(JSON.stringify(parts)).digest("hex");
  }

  private authenticRows(): [string, string][] {
    const rows = this.sql.rows<{ key: string; value: string; mac: string }>("SELECT * FROM journal ORDER BY key");
    return rows
      .filter(({ key, value, mac }) => mac === this.mac("row", key, value))
      .map(({ key, value }) => [key, value]);
  }

  private read(): NonNullable<JournalTables["held"]> {
    if (this.held) return this.held;
    this.held = parsed(this.storedRows());
    return this.held;
  }

  private storedRows(): JournalRows {
    const rows = this.digest === undefined ? undefined : new JournalRows(new Map(this.authenticRows()));
    if (!rows || rows.digest() !== this.digest) throw journalDamaged();
    return rows;
  }

  /** Oldest first. */
  private kept(): KeptTrip[] {
    return [...this.read().trips.values()];
  }

  private keptAs(id: number): KeptTrip | undefined {
    return this.read().trips.get(tripKey(id));
  }

  private keep(trip: Trip, seqs: Ranges, parcel?: Parcel): void {
    this.sql.run("DELETE FROM trip_parcels WHERE trip = ?", trip.id);
    if (parcel) {
      const { bundle = null, dataItem = null, memo } = parcel;
      this.sql.run(
        "INSERT INTO trip_parcels VALUES (?, ?, ?, ?)",
        trip.id,
        bundle,
        dataItem,
        memo ? JSON.stringify(memo) : null,
      );
    }
    this.put(tripKey(trip.id), JSON.stringify({ trip, seqs, parcel: digestOfParcel(parcel ?? {}) } satisfies KeptTrip));
  }

  private insert(key: string, value: string): void {
    this.sql.run("INSERT OR REPLACE INTO journal VALUES (?, ?, ?)", key, value, this.mac("row", key, value));
  }

  private put(key: string, value: string | undefined): void {
    const held = this.read();
    if (value === undefined) this.sql.run("DELETE FROM journal WHERE key = ?", key);
    else this.insert(key, value);
    held.rows.put(key, value);
    if (value === undefined) held.trips.delete(key);
    else if (key.startsWith(TRIP)) held.trips.set(key, JSON.parse(value));
    held.withBundle = undefined;
    this.revision = (this.revision ?? 0) + 1;
    this.digest = held.rows.digest();
  }
}
