// The journal as a credential's run sees it: the owner's finished trips and notes, under those of the job's own row.
import { isOpen, type Journal, type Parcel, type PlaceNote, type Trip } from "../../../anchor/journal.js";
import { isAnchor, isAt } from "../../../anchor/places.js";
import { attempt } from "../../../base/attempt.js";
import { seqsIn } from "../lost.js";
import { FIRST_JOB_TRIP, type JobTrip, laterNotes, nameOfTrip, unstamped } from "../outside/job-row.js";
import { advanced, type SignedJournal } from "../outside/journal.js";
import { digestOfParcel, storedParcel, storeParcel } from "../outside/parcels.js";
import { credentialRequired, type KeylessStore } from "./keyless-store.js";

const newestAt = (trips: Trip[], destination: string) =>
  trips.findLast((trip) => trip.destination === destination && isAnchor(trip))?.digest;

const asTrip = ({ parcel: _, follows: __, ...trip }: JobTrip): Trip => trip;

export function jobJournalOf(store: KeylessStore): Journal {
  const { sql, job } = store;

  function parcelIn({ id, parcel }: JobTrip): Parcel | undefined {
    const stored = attempt(() => storedParcel(sql, id));
    return stored && digestOfParcel(stored) === parcel ? stored : undefined;
  }

  /** An open trip is the owner's to finish. If it has arrived, the job finds it at its destination. */
  function tripsIn(owner: SignedJournal): JobTrip[] {
    const owners = owner.trips.map(({ trip }) => trip).filter((trip) => !isOpen(trip));
    const known = new Set(owners.map(nameOfTrip));
    const foundLost = new Set(job.read().trips.map(({ id }) => id));
    const jobs = job.read().trips.filter(({ id }) => id >= FIRST_JOB_TRIP);
    const seen = owners.map((trip): Trip => (foundLost.has(trip.id) ? { ...trip, state: "lost" } : trip));
    for (const trip of owners) if (foundLost.has(trip.id)) known.delete(nameOfTrip(trip));
    const finished = [...seen, ...jobs.filter((trip) => !isOpen(trip) && !known.has(nameOfTrip(trip)))];
    // One that the owner has overtaken would take its destination back.
    const canGoOn = (trip: JobTrip) => trip.follows === newestAt(finished, trip.destination) && parcelIn(trip);
    return [...finished, ...jobs.filter((trip) => isOpen(trip) && canGoOn(trip))];
  }

  function notesIn(owner: SignedJournal): PlaceNote[] {
    const notes = laterNotes(job.read().notes, owner.notes);
    return structuredClone([...owner.notes.filter((note) => !notes.some(isAt(note))), ...notes]).map(unstamped);
  }

  /** It takes the place of the trip with its id, and of any that was left open at its destination. */
  function keep(trip: JobTrip, parcel?: Parcel): Trip {
    const { trips, notes } = job.read();
    const isLeft = (other: Trip) => other.id !== trip.id && other.destination === trip.destination && isOpen(other);
    const left = trip.state === "lost" ? [] : trips.filter(isLeft);
    for (const { id } of left) storeParcel(sql, id, undefined);
    if (trip.id >= FIRST_JOB_TRIP) storeParcel(sql, trip.id, parcel);
    const kept = isOpen(trip) ? { ...trip, parcel: digestOfParcel(parcel ?? {}) } : asTrip(trip);
    const others = trips.filter((other) => other.id !== trip.id && !left.includes(other));
    job.write({ notes, trips: [...others, kept].sort((a, b) => a.id - b.id) });
    return asTrip(trip);
  }

  function add(trip: Omit<JobTrip, "id">, parcel?: Parcel): Trip {
    const id = Math.max(FIRST_JOB_TRIP, (job.read().trips.at(-1)?.id ?? 0) + 1);
    return keep({ ...trip, id, byCredential: true }, parcel);
  }

  const find = (owner: SignedJournal, { id }: Trip) => tripsIn(owner).find((trip) => trip.id === id);

  return {
    exclusively: (work) => (store.signers ? store.leases.exclusively("l3", work) : credentialRequired()),
    trips: (destination) =>
      store.read((owner) =>
        tripsIn(owner).flatMap((trip) => ((destination ?? trip.destination) === trip.destination ? asTrip(trip) : [])),
      ),
    bodiesOf: ({ id }) => store.read((owner) => seqsIn(owner.trips.find(({ trip }) => trip.id === id)?.seqs ?? [])),
    parcelOf: (trip) =>
      store.read((owner) => {
        const kept = find(owner, trip);
        return (kept && parcelIn(kept)) ?? {};
      }),
    wasRecovered: () => store.read((owner) => owner.wasRecovered),
    announcements: () => store.read((owner) => owner.announcements),
    retirement: () => store.read((owner) => owner.retirement),
    notes: () => store.read(notesIn),
    timestamps: () => store.read((owner) => [...owner.timestamps, ...job.read().timestamps]),
    keepTimestamps: (fresh) => store.write(() => job.write({ timestamps: [...job.read().timestamps, ...fresh] })),
    begin: (trip, _bodies, bundle) =>
      store.write((owner) => {
        const follows = newestAt(tripsIn(owner), trip.destination);
        return add({ ...trip, state: "prepared", bodies: 0, follows }, { bundle });
      }),
    adopt: (trip, bodies) => store.write(() => void add({ ...trip, bodies: bodies.length })),
    advance: (trip, progress, parcel) =>
      store.write((owner) => {
        const kept = find(owner, trip);
        return kept?.state === trip.state ? keep(advanced(kept, progress), parcel) : undefined;
      }),
    withdraw: (trip) =>
      store.write((owner) => {
        const kept = find(owner, trip);
        if (kept && isOpen(kept)) keep({ ...kept, state: "abandoned" });
      }),
    async note(note) {
      if (store.read(notesIn).some((known) => JSON.stringify(known) === JSON.stringify(note))) return;
      await store.write((owner) => {
        const { trips, notes } = job.read();
        const stamp = owner.notes.find(isAt(note))?.stamp;
        job.write({ trips, notes: [...notes.filter((known) => !isAt(note)(known)), { ...note, stamp }] });
      });
    },
  };
}
