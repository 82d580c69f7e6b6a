// The store as anchoring sees it. Each call is its own short transaction, so a slow network holds up no purge.

import type { Journal } from "../../anchor/journal.js";
import type { LogSource } from "../../anchor/source.js";
import { dayOf } from "../ledger/entry.js";
import { custodyOf, partsOf } from "./parts.js";
import type { Reader } from "./reader.js";
import type { Store } from "./store.js";

const fromBase64 = (hash: string) => Buffer.from(hash, "base64");

type ReadLog = <Result>(work: (log: Reader["log"]) => Result) => Result;

/** What needs only the log and its signed checkpoint. */
export const signedPartOf = (read: ReadLog) =>
  ({
    latestCheckpoint: () => read((log) => log.checkpoint()),
    checkpointAt: (size) => read((log) => log.checkpoint(size)),
    rootAt: (size) => read((log) => Buffer.from(log.root(size), "hex")),
    consistencyProof: (from, to) => read((log) => log.consistencyProof(from, to).map(fromBase64)),
    inclusionProof: (seq, size) => read((log) => log.inclusionProof(seq, size).map(fromBase64)),
    entries: (from, to) => read((log) => [...log.texts(from, to)]),
  }) satisfies Partial<LogSource>;

export const logSourceOf = (store: Store): LogSource => ({
  ...signedPartOf((work) => store.read(({ log }) => work(log))),
  verifierKey: store.verifierKey,
  today: () => store.read((reader) => dayOf(reader.now())),
  clock: () => store.clock(),
  beganAt: () => store.read(({ catalog }) => catalog.timeOf(0)),
  size: () => store.read(({ size }) => size),
  seqOf: (id) => store.read(({ catalog }) => catalog.seqOf(id)),
  publishableBodies: () => store.read(({ catalog }) => catalog.publishable()),
  body: (seq) => store.read(({ bodies }) => bodies.sealed(seq)?.data),
  signBundle: (statement) => custodyOf(store).signBundle(statement),
  signWithAnchorKey: (message) => custodyOf(store).anchorKey.sign(message),
});

export function journalOf(store: Store): Journal {
  const notes = () => store.read(({ outside }) => outside.journal.notes());
  async function afterTheJob<Result>(work: () => Promise<Result>): Promise<Result> {
    // No epoch begins under the lease, so no read of the run has to wait for a key.
    await store.followKeys();
    const isDue = store.read(({ outside }) => outside.journal.isJobAhead() && !outside.journal.retirement());
    if (isDue && !partsOf(store).sql.refusal) await store.write(({ outside }) => outside.journal.takeOverJob());
    return work();
  }
  return {
    exclusively: (work) => store.leases.exclusively("l3", () => afterTheJob(work)),
    trips: (destination) => store.read(({ outside }) => outside.journal.trips(destination)),
    bodiesOf: (trip) => store.read(({ outside }) => outside.journal.bodiesOf(trip)),
    parcelOf: (trip) => store.read(({ outside }) => outside.journal.parcelOf(trip)),
    wasRecovered: () => store.read(({ outside }) => outside.journal.wasRecovered()),
    announcements: () => store.read(({ outside }) => outside.journal.announcements()),
    retirement: () => store.read(({ outside }) => outside.journal.retirement()),
    notes,
    timestamps: () => store.read(({ outside }) => outside.journal.timestamps()),
    async keepTimestamps(timestamps, inPlaceOf) {
      // The job's can wait, so that a run with nothing new works on a store that can only be read.
      if (inPlaceOf && partsOf(store).sql.refusal) return;
      await store.write(({ outside }) => outside.journal.keepTimestamps(timestamps, inPlaceOf));
    },
    begin: (trip, bodies, bundle) =>
      store.write(({ outside, catalog }) =>
        bodies.every((seq) => catalog.hasBody(seq))
          ? outside.journal.adopt({ ...trip, state: "prepared" }, bodies, { bundle })
          : undefined,
      ),
    adopt: (trip, bodies) => store.write(({ outside }) => void outside.journal.adopt(trip, bodies)),
    advance: (trip, progress, parcel) => store.write(({ outside }) => outside.journal.advance(trip, progress, parcel)),
    withdraw: (trip) => store.write(({ outside }) => outside.journal.withdraw(trip)),
    async note(note, isNamed) {
      const mayOverruleJob = isNamed && store.read(({ catalog }) => catalog.lastEvent("credential") !== undefined);
      // A run with nothing new needs no write, and so works on a store that can only be read.
      if (!mayOverruleJob && notes().some((known) => JSON.stringify(known) === JSON.stringify(note))) return;
      await store.write(({ outside }) => outside.journal.note(note));
    },
  };
}
