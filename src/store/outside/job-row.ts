// The runs of an anchoring credential, "the job", cannot write the owner's journal. They keep one row beside it, signed
// with the log key. Its writer may be a thief, so the owner takes from it only what the `ForOwner` functions let through.
import * as z from "zod";
import { isOpen, NETWORK_NAMES, type PlaceNote, type Timestamp, type Trip } from "../../../anchor/journal.js";
import { addressOf, fileNameOf, isAt } from "../../../anchor/places.js";
import { attempt } from "../../../base/attempt.js";
import { MAX_SHORT_LENGTH } from "../../../base/fields.js";
import type { Signer } from "../../../keys/signer.js";
import { LIMITS } from "../../../verify/core/limits.js";
import { isAuthorityName } from "../../../verify/log/timestamps.js";
import { isLoopback } from "../../../verify/solana/networks.js";
import type { Log } from "../log.js";
import type { Sql } from "../sqlite/sql.js";

export const JOB_ROW = "job";
/** The job's trips are numbered apart from the owner's. A lower id is that of an owner's trip which the job found lost. */
export const FIRST_JOB_TRIP = 1_000_000_000;
const MAX_ROW_BYTES = 128 * 2 ** 20;
const YEAR_10000_SECONDS = Date.UTC(10_000, 0, 1) / 1000;

export interface JobTrip extends Trip {
  /** While it is open: the digest of what it has yet to send, and of the anchor that it follows. */
  parcel?: string | undefined;
  follows?: string | undefined;
}

/** Each note of the owner's has a new stamp. One of the job's has that of the owner's note which it came after. */
export interface StampedNote extends PlaceNote {
  stamp?: string | undefined;
}

export const unstamped = ({ stamp: _, ...note }: StampedNote): PlaceNote => note;

/** The job's notes that are later than the owner's. Anyone can put an earlier row back, so being there is not enough. */
export const laterNotes = (jobs: StampedNote[], owners: StampedNote[]) =>
  jobs.filter((note) => note.stamp === owners.find(isAt(note))?.stamp);

/** The trips and notes of the job, or of the owner. */
export interface Journalled<Kept extends Trip = Trip> {
  trips: Kept[];
  notes: StampedNote[];
}

interface Job extends Journalled<JobTrip> {
  timestamps: Timestamp[];
}

const messageOf = (value: string) => Buffer.from(`memseal-job/1\n${value}`);
const objects = z.array(z.looseObject({}));
const rowSchema = z.object({ trips: objects, notes: objects, timestamps: objects.default([]) });

export class JobRow {
  private held: { signature: string; job: Job } | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly logKey: Pick<Signer, "sign" | "signed">,
  ) {}

  /** A row that is damaged counts as none: the destinations have all that it says. */
  read(): Job {
    return attempt(() => this.stored()) ?? { trips: [], notes: [], timestamps: [] };
  }

  /** What is not given stays as it is. */
  write(job: Partial<Job>): void {
    const value = JSON.stringify({ ...this.read(), ...job });
    const signature = this.logKey.sign(messageOf(value)).toString("base64");
    this.sql.run("REPLACE INTO journal VALUES (?, ?, ?)", JOB_ROW, value, signature);
  }

  private stored(): Job | undefined {
    const signature = this.sql.value<string>("SELECT mac FROM journal WHERE key = ?", JOB_ROW);
    if (signature === undefined) return undefined;
    if (signature === this.held?.signature) return this.held.job;
    const query = "SELECT value FROM journal WHERE key = ? AND octet_length(value) <= ?";
    const value = this.sql.value<string>(query, JOB_ROW, MAX_ROW_BYTES) ?? "";
    if (!this.logKey.signed(messageOf(value), Buffer.from(signature, "base64"))) return undefined;
    this.held = { signature, job: rowSchema.parse(JSON.parse(value)) as unknown as Job };
    return this.held.job;
  }
}

const count = z.int().min(0);
const text = z.string().max(MAX_SHORT_LENGTH);
const digest = z.string().regex(/^[0-9a-f]{64}$/);
const name = z.string().regex(/^\w[\w.-]{0,127}$|^-[\w-]{42}$/);

/** A finished anchor with no ciphertext. */
const anchorSchema = z.object({
  id: z.int().min(FIRST_JOB_TRIP),
  destination: text,
  network: z.enum(["folder", ...NETWORK_NAMES]),
  state: z.enum(["anchored", "lost"]),
  publish: z.enum(["checkpoint", "receipts"]),
  createdAt: z.iso.date(),
  size: z.int().min(1),
  logRoot: digest,
  previousSize: count,
  first: count,
  entries: count,
  bundleRoot: digest,
  leaves: count,
  bodies: z.literal(0),
  bytes: count,
  digest,
  witnesses: z.array(text),
  location: name,
  transaction: name.optional(),
  blockTime: count.lt(YEAR_10000_SECONDS).optional(),
  lamports: count.nullish(),
  winc: z
    .string()
    .regex(/^\d{1,40}$/)
    .optional(),
});

const origins = z.array(text.refine((url) => URL.canParse(url) && isLoopback(url)));

/** No settings: the owner's runs take no wallet or host from the job. */
const noteSchema = z.object({
  kind: z.enum(["folder", "tiles", "witness", "tsa", ...NETWORK_NAMES]),
  place: text,
  size: count,
  urls: z
    .union([z.literal("default"), z.object({ rpc: origins, gateway: origins })])
    .optional()
    .catch(undefined),
  isForked: z.literal(true).optional(),
});

/** The same anchor has the same name in both journals. */
export const nameOfTrip = ({ destination, digest, transaction, state }: Trip) =>
  JSON.stringify([destination, digest, transaction, state]);

const checked = new WeakMap<JobTrip, Trip>();

function anchorOnLog(given: JobTrip, log: Log): Trip | undefined {
  const known = checked.get(given);
  if (known) return known;
  const { data } = anchorSchema.safeParse(given);
  const isWithin = data && data.previousSize <= data.size && data.first + data.entries <= data.size;
  if (!isWithin || attempt(() => log.root(data.size)) !== data.logRoot) return undefined;
  // Or any file would pass for a bundle, and its folder for the store's.
  if (data.network === "folder" && data.location !== fileNameOf(data)) return undefined;
  checked.set(given, { ...data, byCredential: true });
  return checked.get(given);
}

/**
 * The job's anchors that the owner's journal lacks. A run takes them as known, and then reads no further back. So none
 * counts at a destination where the owner has something to learn: that run reads it, and adopts what it finds.
 */
export function anchorsForOwner(job: Journalled<JobTrip>, own: Journalled, log: Log): Trip[] {
  const inDoubt = new Set(own.trips.filter(isOpen).map(({ destination }) => destination));
  const unread = own.notes.filter(({ isUnread }) => isUnread);
  const known = new Set(own.trips.map(nameOfTrip));
  const anchors: Trip[] = [];
  for (const trip of job.trips) {
    if (trip.id < FIRST_JOB_TRIP || isOpen(trip) || trip.state === "abandoned" || known.has(nameOfTrip(trip))) continue;
    const anchor = anchorOnLog(trip, log);
    if (anchor && !unread.some(isAt(addressOf(anchor)))) anchors.push(anchor);
    else inDoubt.add(trip.destination);
  }
  return anchors.filter(({ destination }) => !inDoubt.has(destination));
}

/** A folder with no settings gets the mode of its old anchors, and the owner may have given it up for their ciphertext. */
function revived(note: PlaceNote, { settings }: PlaceNote): PlaceNote {
  const publish = settings?.publish === "receipts" ? "receipts" : "checkpoint";
  return note.kind === "folder" ? { ...note, settings: { publish, witnesses: [] } } : note;
}

const leastModeSchema = z.object({ publish: z.literal("checkpoint"), witnesses: z.array(text) });

/** The job can make the owner reveal less. Its `receipts` does not, since that is also what it makes of `ciphertext`. */
function withLesserMode(note: PlaceNote, given: PlaceNote): PlaceNote {
  const { data: least } = leastModeSchema.safeParse(given.settings);
  if (least && note.settings) return { ...note, settings: { ...note.settings, publish: least.publish } };
  return least && note.kind === "folder" ? { ...note, settings: least } : note;
}

function merged(known: PlaceNote, note: PlaceNote, given: PlaceNote): PlaceNote {
  if (note.isForked) return { ...known, size: note.size, isForked: true, isReset: undefined };
  if (known.isReset) return revived(note, given);
  return known.isUnread || known.isForked ? known : { ...known, size: Math.max(known.size, note.size) };
}

/** The owner's notes, with the places that only the job has been to, and how far it has taken the others. */
export function notesForOwner(job: Journalled<JobTrip>, own: StampedNote[], logSize: () => number): PlaceNote[] {
  const notes = own.map(unstamped);
  for (const given of laterNotes(job.notes, own)) {
    const { data: note } = noteSchema.safeParse(given);
    if (!note || (!note.isForked && note.size > logSize())) continue;
    const place = notes.findIndex(isAt(note));
    const known = notes[place];
    // An authority has no log to fork, and the job does not choose whom the owner asks.
    if (note.kind === "tsa" && (!known || known.isReset || note.isForked)) continue;
    if (known) notes[place] = withLesserMode(merged(known, note, given), given);
    else notes.push(withLesserMode(note, given));
  }
  return notes;
}

const timestampSchema = z.object({
  size: z.int().min(1),
  logRoot: digest,
  time: z.number().min(0).lt(YEAR_10000_SECONDS),
  authority: z.string().refine(isAuthorityName),
  signer: digest,
  token: z.base64().max(Math.ceil(LIMITS.tokenBytes / 3) * 4),
});

/** The job's tokens over heads of this log. They are not opened here: the owner's next run does that. */
export function timestampsForOwner({ timestamps }: Job, log: Log): Timestamp[] {
  return timestamps.flatMap((given) => {
    const { data } = timestampSchema.safeParse(given);
    return data && attempt(() => log.root(data.size)) === data.logRoot ? { ...data, byCredential: true } : [];
  });
}
