// The L3 journal. It is no part of the log: a destination's own anchors can rebuild all of it that matters. Each row has
// a MAC, and the head one over all rows and the checkpoint. Their key follows from the log's, and so needs no master key.

import { createHash, createHmac, hkdfSync } from "node:crypto";
import type { Manifest, Parcel, Place, PlaceNote, Trip, TripProgress } from "../../../anchor/journal.js";
import { isOpen } from "../../../anchor/journal.js";
import { attempt } from "../../../base/attempt.js";
import { firstPlace } from "../../../base/columns.js";
import { type Ranges, rangesOf, seqsIn } from "../lost.js";
import { type Head, tablesDamaged } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";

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

function digestOf(values: Map<string, string>): string {
  const digest = createHash("sha256");
  for (const key of [...values.keys()].sort()) digest.update(JSON.stringify([key, values.get(key)]));
  return digest.digest("hex");
}

function holds({ seqs }: KeptTrip, seq: number): boolean {
  const range = seqs[firstPlace(seqs.length, (place) => (seqs[place]?.[1] as number) >= seq)];
  return range !== undefined && range[0] <= seq;
}

const journalDamaged = () => tablesDamaged("The journal of anchors is not the one that was sealed.");

export type JournalReader = Pick<
  JournalTables,
  "trips" | "bodiesOf" | "parcelOf" | "publications" | "notes" | "wasRecovered"
>;

/** The journal inside one transaction. anchor/journal.ts says what each method does. */
export class JournalTables {
  /** Of all rows. Undefined if the head vouches for none. */
  digest: string | undefined = digestOf(new Map());
  /** How often it has changed. It moves while the log stands still, so the pin needs it to know an older copy. */
  revision: number | undefined = 0;
  private held: { values: Map<string, string>; trips?: KeptTrip[]; withBundle?: KeptTrip[] } | undefined;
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
    [this.digest, this.revision] = isSealed ? [digest, Number(revision)] : [];
    this.held = undefined;
  }

  /** For a store whose tables are of another format. */
  standIn(values: Map<string, string> | undefined): void {
    this.digest = values && digestOf(values);
    this.held = values && { values };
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
  check(): void {
    for (const { trip } of this.kept()) this.parcelOf(trip);
  }

  /** Stores it afresh. Of a damaged one it keeps the rows that are ours, and notes that others may be missing. */
  mend(): void {
    const whole = attempt(() => this.values());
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

  bodiesOf({ id }: Trip): number[] {
    return seqsIn(this.keptAs(id)?.seqs ?? []);
  }

  /** Where the bodies of these entries have gone. It answers for forgotten ones too. */
  publications(asked: number[]): Publication[] {
    return this.kept().flatMap((kept) => {
      const { destination, network, location, state } = kept.trip;
      const seqs = state === "prepared" || kept.seqs.length === 0 ? [] : asked.filter((seq) => holds(kept, seq));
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
    for (const kept of held.withBundle) if (holds(kept, seq)) this.withdraw(kept.trip);
  }

  notes(): PlaceNote[] {
    return this.valuesOf(PLACE).map((text) => JSON.parse(text));
  }

  note(note: PlaceNote): void {
    this.put(`${PLACE}${note.kind} ${note.place}`, JSON.stringify(note));
  }

  wasRecovered(): boolean {
    return this.values().has(RECOVERY);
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
    const values = this.digest === undefined ? undefined : new Map(this.authenticRows());
    if (!values || digestOf(values) !== this.digest) throw journalDamaged();
    this.held = { values };
    return this.held;
  }

  private values(): Map<string, string> {
    return this.read().values;
  }

  private valuesOf(kind: string): string[] {
    const values = this.values();
    return [...values.keys()]
      .filter((key) => key.startsWith(kind))
      .sort()
      .map((key) => values.get(key) as string);
  }

  private kept(): KeptTrip[] {
    const held = this.read();
    held.trips ??= this.valuesOf(TRIP).map((text) => JSON.parse(text));
    return held.trips;
  }

  private keptAs(id: number): KeptTrip | undefined {
    const text = this.values().get(tripKey(id));
    return text === undefined ? undefined : JSON.parse(text);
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
    const values = new Map(this.values());
    if (value === undefined) {
      this.sql.run("DELETE FROM journal WHERE key = ?", key);
      values.delete(key);
    } else {
      this.insert(key, value);
      values.set(key, value);
    }
    this.revision = (this.revision ?? 0) + 1;
    this.standIn(values);
  }
}
