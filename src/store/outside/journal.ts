// The L3 journal. It is no part of the log: a destination's own anchors can rebuild all of it that matters. Each row has
// a MAC, and the head one over all rows and the checkpoint. Their key follows from the store's secret.
// The head also signs the rows' digest, for those who have no master key.

import { createHash, createHmac } from "node:crypto";
import type {
  Announcement,
  Manifest,
  Parcel,
  Place,
  PlaceNote,
  Retirement,
  Timestamp,
  Trip,
  TripProgress,
} from "../../../anchor/journal.js";
import { isOpen } from "../../../anchor/journal.js";
import { attempt } from "../../../base/attempt.js";
import { countBelow } from "../../../base/columns.js";
import { keyFor } from "../../../keys/keyring.js";
import { randomId } from "../../../keys/random.js";
import type { Signer } from "../../../keys/signer.js";
import type { Custody } from "../keys/custody.js";
import type { Log } from "../log.js";
import { isIn, type Ranges, rangesOf, seqsIn } from "../lost.js";
import { type Head, readHead, tablesDamaged } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import {
  anchorsForOwner,
  FIRST_JOB_TRIP,
  JOB_ROW,
  JobRow,
  notesForOwner,
  type StampedNote,
  timestampsForOwner,
} from "./job-row.js";
import { JournalRows } from "./journal-rows.js";
import { digestOfParcel, storedParcel, storeParcel } from "./parcels.js";

/** A bundle that held a body, and that is or may be out of the owner's hands. */
export interface Publication extends Place {
  /** The bundle's file name or Arweave id. */
  location?: string;
  /** False if the bundle was on its way and its arrival was never confirmed. */
  certain: boolean;
  /** The seqs, among those asked about, whose bodies it held. */
  seqs: number[];
}

/** The keyring file of a store that this one succeeded, whose log then had `size` entries. */
export interface FormerKeyring {
  file: string;
  store: string;
  size: number;
}

export interface KeptTrip {
  trip: Trip;
  /** The entries whose bodies it has. */
  seqs: Ranges;
  /** The digest of what it has yet to send. */
  parcel: string;
}

export const [TRIP, PLACE, RECOVERY, UPGRADED] = ["trip ", "place ", "recovery", "upgraded"];
const [ANNOUNCED, RETIRED, FORMER, TIMESTAMP] = ["announced ", "retired", "former keyrings", "timestamp "];
const timestampKey = ({ size, token }: Timestamp) =>
  `${TIMESTAMP}${String(size).padStart(12, "0")} ${createHash("sha256").update(token).digest("hex")}`;
export const tripKey = (id: number) => TRIP + String(id).padStart(12, "0");

/** With no value, the row goes. */
type Change = [key: string, value: string | undefined];

const journalDamaged = () => tablesDamaged("The journal of anchors is not the one that was sealed.");

function parsed(rows: JournalRows) {
  return { rows, trips: new Map(rows.startingWith(TRIP).map(([key, text]) => [key, JSON.parse(text) as KeptTrip])) };
}

const valuesIn = <Value>(rows: JournalRows, prefix: string): Value[] =>
  rows.startingWith(prefix).map(([, text]) => JSON.parse(text));

export function advanced<Kept extends Trip>(trip: Kept, progress: TripProgress): Kept {
  const { state, location, transaction, blockTime, lamports = trip.lamports, winc = trip.winc } = progress;
  return { ...trip, state, location, transaction, blockTime, lamports, winc };
}

const toSign = (digest: string, revision: number) => Buffer.from(`memseal-journal/2\n${digest}\n${revision}`);

/** The owner's journal, as the log key vouches for it. */
export interface SignedJournal {
  digest: string;
  revision: number;
  trips: KeptTrip[];
  notes: StampedNote[];
  timestamps: Timestamp[];
  wasRecovered: boolean;
  announcements: Announcement[];
  retirement: Retirement | undefined;
}

/** The rows are read only if they are not those of `held`. */
export function signedJournal(sql: Sql, logKey: Pick<Signer, "signed">, held?: SignedJournal): SignedJournal {
  const [digest = "", count, signature = ""] = String(readHead(sql).journal).split(" ");
  const revision = Number(count);
  if (!logKey.signed(toSign(digest, revision), Buffer.from(signature, "base64"))) throw journalDamaged();
  if (held?.digest === digest) return { ...held, revision };
  const stored = sql.rows<{ key: string; value: string }>("SELECT key, value FROM journal WHERE key != ?", JOB_ROW);
  const rows = new JournalRows(new Map(stored.map(({ key, value }) => [key, value])));
  if (rows.digest() !== digest) throw journalDamaged();
  return {
    digest,
    revision,
    trips: valuesIn(rows, TRIP),
    notes: valuesIn(rows, PLACE),
    timestamps: valuesIn(rows, TIMESTAMP),
    wasRecovered: valuesIn(rows, RECOVERY).length > 0,
    announcements: valuesIn(rows, ANNOUNCED),
    retirement: valuesIn<Retirement>(rows, RETIRED)[0],
  };
}

export type JournalReader = Pick<
  JournalTables,
  | "trips"
  | "sent"
  | "bodiesOf"
  | "parcelOf"
  | "publications"
  | "notes"
  | "timestamps"
  | "wasRecovered"
  | "isJobAhead"
  | "announcements"
  | "retirement"
  | "formerKeyrings"
  | "upgradedAt"
>;

/** The journal inside one transaction. anchor/journal.ts says what each method does. */
export class JournalTables {
  /** Of all rows. Undefined if the head vouches for none. */
  digest: string | undefined = new JournalRows(new Map()).digest();
  /** How often it has changed. It moves while the log stands still, so the pin needs it to know an older copy. */
  revision: number | undefined = 0;
  /** The rows that `digest` is of, once they have been read, and the trips among them by their keys. */
  private held: { rows: JournalRows; trips: Map<string, KeptTrip>; withBundle?: KeptTrip[] | undefined } | undefined;
  /** Most commits leave the rows alone, and need no new signature. */
  private signed: { rows: string; signature: string } | undefined;
  private readonly job: JobRow;

  constructor(
    private readonly sql: Sql,
    private readonly custody: Custody,
    private readonly log: Log,
  ) {
    this.job = new JobRow(sql, custody.logKey);
  }

  /** Takes the head's word for the rows, which are read and checked when first needed. */
  follow(head: Head): void {
    const [digest = "", revision] = String(head.journal).split(" ");
    const isSealed = this.seals(head);
    if (!isSealed || digest !== this.digest) this.held = undefined;
    [this.digest, this.revision] = isSealed ? [digest, Number(revision)] : [];
  }

  /** Whether the head's word for the rows is ours, and was given beside that checkpoint. */
  seals({ journal, checkpoint }: Head): boolean {
    const [digest = "", revision] = String(journal).split(" ");
    return journal === this.sealFor(checkpoint, digest, Number(revision));
  }

  /** For a store whose tables are of another format. */
  standIn(values: Map<string, string> | undefined): void {
    this.held = values && parsed(new JournalRows(values));
    this.digest = this.held?.rows.digest();
  }

  /** What the head is to hold. A journal that is damaged stays so. */
  sealFor(checkpoint: string | null, digest = this.digest, revision = this.revision ?? 0): string | null {
    if (digest === undefined) return null;
    const rows = `${digest} ${revision}`;
    if (this.signed?.rows !== rows) {
      this.signed = { rows, signature: this.custody.logKey.sign(toSign(digest, revision)).toString("base64") };
    }
    return `${rows} ${this.signed.signature} ${this.mac("head", checkpoint, digest, revision)}`;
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
    if (!isStandIn) {
      this.storedRows();
      // A row that is not ours misleads nobody, and yet stops a credential's runs.
      signedJournal(this.sql, this.custody.logKey);
    }
    for (const { trip } of this.kept()) this.parcelOf(trip);
  }

  /** Stores it afresh. Of a damaged one it keeps the rows that are ours, and notes that others may be missing. */
  mend(): void {
    const whole = attempt(() => new Map(this.read().rows.startingWith("")));
    const values = whole ?? new Map([...this.authenticRows(), [RECOVERY, "{}"]]);
    this.sql.run("DELETE FROM journal WHERE key != ?", JOB_ROW);
    for (const [key, value] of values) this.insert(key, value);
    this.standIn(values);
    const open = this.ownTrips().filter(isOpen);
    for (const trip of open) if (!attempt(() => this.parcelOf(trip))) this.withdraw(trip);
    const query = "DELETE FROM trip_parcels WHERE trip < ? AND trip NOT IN (SELECT value FROM json_each(?))";
    this.sql.run(query, FIRST_JOB_TRIP, JSON.stringify(open.map(({ id }) => id)));
  }

  trips(destination?: string): Trip[] {
    return [...this.ownTrips(), ...this.jobAnchors()].flatMap((trip) =>
      (destination ?? trip.destination) === trip.destination ? { ...trip } : [],
    );
  }

  /** Whether the job has finished a trip since `takeOverJob`. */
  isJobAhead(): boolean {
    return !this.job.read().trips.every(isOpen);
  }

  /** Call before a run of the owner's, whose trips must come after the job's. What is not taken over, the run finds. */
  takeOverJob(): void {
    for (const anchor of this.jobAnchors()) this.adopt(anchor, []);
    const { trips, notes } = this.job.read();
    this.job.write({ trips: trips.filter(isOpen), notes });
  }

  /** The trips that have left the machine, or may have. */
  sent(): readonly Readonly<KeptTrip>[] {
    return [...this.sentByOwner(), ...this.jobAnchors().map((trip) => ({ trip, seqs: [], parcel: "" }))];
  }

  bodiesOf({ id }: Trip): number[] {
    return seqsIn(this.keptAs(id)?.seqs ?? []);
  }

  /** Where the bodies of these entries have gone. It answers for forgotten ones too. */
  publications(asked: number[]): Publication[] {
    const sorted = asked.toSorted((a, b) => a - b);
    const askedIn = ([first, last]: Ranges[number]) =>
      sorted.slice(countBelow(sorted, first), countBelow(sorted, last + 1));
    return this.sentByOwner().flatMap((kept) => {
      const { destination, network, location, state } = kept.trip;
      const seqs = kept.seqs.flatMap(askedIn);
      const certain = state !== "sending" && state !== "abandoned";
      return seqs.length === 0 ? [] : { destination, network, location, certain, seqs };
    });
  }

  parcelOf({ id }: Trip): Parcel {
    const kept = this.keptAs(id);
    const parcel = kept && isOpen(kept.trip) ? attempt(() => storedParcel(this.sql, id)) : {};
    if (!parcel || (kept && digestOfParcel(parcel) !== kept.parcel)) throw journalDamaged();
    return parcel;
  }

  adopt(given: Place & Manifest & TripProgress, bodies: number[], parcel?: Parcel): Trip {
    const trip = { ...given, id: (this.kept().at(-1)?.trip.id ?? 0) + 1, bodies: bodies.length };
    return this.keep(trip, rangesOf([...new Set(bodies)].sort((a, b) => a - b)), parcel);
  }

  advance(trip: Trip, progress: TripProgress, parcel?: Parcel): Trip | undefined {
    const kept = this.keptAs(trip.id);
    if (kept?.trip.state !== trip.state) return undefined;
    return this.keep(advanced(kept.trip, progress), kept.seqs, parcel);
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
    return notesForOwner(this.job.read(), valuesIn(this.read().rows, PLACE), () => this.log.storedSize());
  }

  note(note: PlaceNote): void {
    this.put(`${PLACE}${note.kind} ${note.place}`, JSON.stringify({ ...note, stamp: randomId() }));
  }

  timestamps(): Timestamp[] {
    return [...valuesIn<Timestamp>(this.read().rows, TIMESTAMP), ...timestampsForOwner(this.job.read(), this.log)];
  }

  keepTimestamps(timestamps: Timestamp[], inPlaceOf: Timestamp[] = []): void {
    const gone = inPlaceOf.map((stamp): Change => [timestampKey(stamp), undefined]);
    this.putAll([...gone, ...timestamps.map((stamp): Change => [timestampKey(stamp), JSON.stringify(stamp)])]);
    const taken = new Set(inPlaceOf.map(({ token }) => token));
    if (taken.size > 0)
      this.job.write({ timestamps: this.job.read().timestamps.filter(({ token }) => !taken.has(token)) });
  }

  wasRecovered(): boolean {
    return this.read().rows.startingWith(RECOVERY).length > 0;
  }

  noteRecovery(): void {
    this.put(RECOVERY, "{}");
  }

  /** How many entries were written in format 1. */
  upgradedAt(): number {
    return valuesIn<number>(this.read().rows, UPGRADED)[0] ?? 0;
  }

  announcements(): Announcement[] {
    return valuesIn(this.read().rows, ANNOUNCED);
  }

  announce(announcement: Announcement): void {
    const known = this.announcements();
    if (known.some(({ statement }) => statement === announcement.statement)) return;
    this.put(ANNOUNCED + String(known.length).padStart(6, "0"), JSON.stringify(announcement));
  }

  /** Every write asks, so it reads one row, and not the whole journal. */
  retirement(): Retirement | undefined {
    const row = this.sql.row<{ value: string; mac: string }>("SELECT value, mac FROM journal WHERE key = ?", RETIRED);
    return row && row.mac === this.mac("row", RETIRED, row.value) ? JSON.parse(row.value) : undefined;
  }

  retire(retirement: Retirement | undefined): void {
    this.put(RETIRED, retirement && JSON.stringify(retirement));
  }

  /** Oldest first. */
  formerKeyrings(): FormerKeyring[] {
    return valuesIn<FormerKeyring[]>(this.read().rows, FORMER).flat();
  }

  noteFormerKeyrings(keyrings: FormerKeyring[]): void {
    this.put(FORMER, JSON.stringify(keyrings));
  }

  private mac(...parts: (string | number | null)[]): string {
    const key = keyFor(this.custody.keyring, "memseal-journal/2");
    return createHmac("sha256", key).update(JSON.stringify(parts)).digest("hex");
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

  private ownTrips(): Trip[] {
    return this.kept().map(({ trip }) => trip);
  }

  private sentByOwner(): KeptTrip[] {
    return this.kept().filter(({ trip }) => trip.state !== "prepared");
  }

  private jobAnchors(): Trip[] {
    const job = this.job.read();
    if (job.trips.length === 0) return [];
    return anchorsForOwner(job, { trips: this.ownTrips(), notes: valuesIn(this.read().rows, PLACE) }, this.log);
  }

  private keptAs(id: number): KeptTrip | undefined {
    return this.read().trips.get(tripKey(id));
  }

  private keep(trip: Trip, seqs: Ranges, parcel?: Parcel): Trip {
    storeParcel(this.sql, trip.id, parcel);
    this.put(tripKey(trip.id), JSON.stringify({ trip, seqs, parcel: digestOfParcel(parcel ?? {}) } satisfies KeptTrip));
    return trip;
  }

  private insert(key: string, value: string): void {
    this.sql.run("INSERT OR REPLACE INTO journal VALUES (?, ?, ?)", key, value, this.mac("row", key, value));
  }

  private put(key: string, value: string | undefined): void {
    this.putAll([[key, value]]);
  }

  private putAll(changes: Change[]): void {
    const held = this.read();
    for (const [key, value] of changes) {
      if (value === undefined) this.sql.run("DELETE FROM journal WHERE key = ?", key);
      else this.insert(key, value);
      held.rows.put(key, value);
      if (value === undefined) held.trips.delete(key);
      else if (key.startsWith(TRIP)) held.trips.set(key, JSON.parse(value));
    }
    held.withBundle = undefined;
    this.revision = (this.revision ?? 0) + 1;
    this.digest = held.rows.digest();
  }
}
